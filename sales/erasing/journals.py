"""Tombstones in runs' journals. Rows keep their keys, digests and effects, and lose their data."""

import re
from collections.abc import Collection
from typing import Any
from uuid import UUID

from sales.erasing.eraser import Eraser, blanked
from sayso.runs import tombstones
from sayso.runs.models import Entry, Run

_ITEM = re.compile(r"\[([0-9a-f]{16})#\d+\]")
_DATA_IN_DETAIL = ("name", "task", "arguments", "question", "state")
_MODEL_REPLY = "turn"
"""The kind of row whose value the agent loop reads back, and whose form must therefore stay."""


def runs_that_mention(eraser: Eraser, entries: Any) -> set[UUID]:
    found = set()
    for entry in eraser.among(entries, ("value", "detail")).iterator(chunk_size=100):
        if entry.run_id not in found and eraser.clean_row(entry, ("value", "detail")):
            found.add(entry.run_id)
    return found


def bury(eraser: Eraser, run: Run, own_turns: Collection[UUID]) -> None:
    """For a run that is locked, and that no worker holds."""
    entries = Entry.objects.filter(run=run)
    is_theirs = run.id in own_turns
    # First those that name the client, which also teaches the eraser the keys of their items.
    for entry in eraser.among(entries, ("value", "detail")):
        if entry.number == 0 and eraser.is_about_them(entry.value):
            is_theirs = True
        _save(entry, _cleaned_value(eraser, entry), _cleaned_detail(eraser, entry.detail))
    for number, key in list(entries.values_list("number", "key")):
        is_their_item = not eraser.item_keys.isdisjoint(_ITEM.findall(key))
        # A run that was started for them goes on from what it has, unless it has ended.
        if is_their_item or (is_theirs and run.has_ended):
            entry = entries.get(number=number)
            if entry.kind != "warning":
                _save(entry, _blanked_value(entry), _blanked_detail(entry.detail))
    if run.error:
        detail = run.error.get("detail", "")
        run.error["detail"] = blanked(detail) if is_theirs else eraser.clean(detail)
    run.started_by = eraser.clean(run.started_by)
    run.options[tombstones.OPTION] = True
    run.save(update_fields=["error", "options", "started_by"])


def _save(entry: Entry, value: Any, detail: Any) -> None:
    if (value, detail) != (entry.value, entry.detail):
        Entry.objects.filter(run=entry.run_id, number=entry.number).update(
            value=value, detail=detail
        )


def _cleaned_value(eraser: Eraser, entry: Entry) -> Any:
    if entry.kind == _MODEL_REPLY and isinstance(entry.value, dict):
        return {name: eraser.clean(each) for name, each in entry.value.items()}
    return eraser.clean(entry.value)


def _blanked_value(entry: Entry) -> Any:
    value = blanked(entry.value)
    if entry.kind == _MODEL_REPLY and isinstance(value, dict) and "stop" in value:
        value["stop"] = entry.value["stop"]
    return value


def _cleaned_detail(eraser: Eraser, detail: Any) -> Any:
    return _with_data(detail, eraser.clean, _DATA_IN_DETAIL)


def _blanked_detail(detail: Any) -> Any:
    return _with_data(detail, blanked, ("task", "arguments", "question", "name"))


def _with_data(detail: Any, change: Any, names: Collection[str]) -> Any:
    """The rest of a detail is the engine's own, such as an attempt's number or a call's key."""
    if not detail:
        return detail
    changed = {name: change(each) if name in names else each for name, each in detail.items()}
    if error := detail.get("error"):
        changed["error"] = error | {"detail": change(error.get("detail", ""))}
    return changed
