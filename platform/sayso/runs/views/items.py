"""The items of a run's batches, as a table."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from django.http import HttpRequest

from routines.places import in_words
from sayso.dashboard.tables import Table, table_of
from sayso.runs.history import RunError
from sayso.runs.journal import DONE, FAILED, RUNNING, WAITING
from sayso.runs.models import Entry, Run
from sayso.runs.views.tally import Item, Tally
from sayso.runs.views.timeline import state_of
from sayso.runs.views.values import AT_ONCE, entries_at, glance, questions_at
from sayso.runs.views.windows import window_of
from sayso.spend.money import dollars

_OUTCOMES = (DONE, FAILED, WAITING, RUNNING)


@dataclass
class ItemRow:
    place: str
    label: str
    state: str
    cost: int
    name: str = ""
    began: float = 0
    seconds: float | None = None
    error: RunError | None = None
    result: str = ""


def row_of(run: Run, item: Item, ending: Entry | None, *, readable: bool) -> ItemRow:
    label = in_words(item.place) if item.batch.within else f"#{item.index + 1:,}"
    row = ItemRow(item.place, label, state_of(item.status, run.status), item.cost)
    row.began = item.first_at
    if ending:
        detail = ending.detail or {}
        # An item that waited was begun again, so its first row may be the earlier.
        row.began = min(detail.get("began", row.began), row.began)
        row.seconds = ending.at - row.began
        row.error = RunError.of(detail.get("error"), with_detail=readable)
        if readable and (name := detail.get("name")) is not None:
            row.name = str(name)
    return row


def items_tab(request: HttpRequest, run: Run, tally: Tally, *, readable: bool) -> dict[str, Any]:
    path, items = chosen_items(request, tally)
    window = window_of(request, len(items))
    items = items[window.part]
    numbers = [item.ending for item in items] + [item.result for item in items if readable]
    entries = entries_at(run, filter(None, numbers))
    asking = [item.numbers[-1] for item in items if item.status == WAITING and item.numbers]
    questions = questions_at(run, asking) if readable else {}
    rows = []
    for item in items:
        rows.append(row := row_of(run, item, entries.get(item.ending), readable=readable))
        if item.numbers and (question := questions.get(item.numbers[-1])):
            row.result = glance(question)
        elif readable and item.status != FAILED and item.result:
            row.result = glance(entries[item.result].value)
    counts = tally.item_counts[path]
    return {
        "items": rows,
        "window": window,
        "batch": path,
        "batches": [(each, in_words(each)) for each in tally.totals],
        "outcomes": [
            (status, state_of(status, run.status), counts[status])
            for status in _OUTCOMES
            if counts[status] or status in (DONE, FAILED)
        ],
        "begun": counts.total(),
        "others": tally.totals[path] - counts.total(),
    }


def items_table(run: Run, items: list[Item]) -> Table:
    """Each with its whole result or, if it failed, the item itself."""
    records = []
    for start in range(0, len(items), AT_ONCE):
        some = items[start : start + AT_ONCE]
        numbers = [number for item in some for number in (item.ending, item.result) if number]
        found = run.entries.filter(number__in=numbers)
        # Tuples, since making a model of each row would take most of the time.
        rows: Any = found.values_list("number", "at", "value", "detail", named=True)
        entries = {entry.number: entry for entry in rows}
        for item in some:
            row = row_of(run, item, entries.get(item.ending), readable=True)
            record = {
                "number": in_words(item.place) if item.batch.within else item.index + 1,
                "name": row.name,
                "outcome": row.state,
                "error": row.error and row.error.message,
                "seconds": row.seconds and round(row.seconds, 3),
                "cost": dollars(row.cost),
            }
            heading, number = ("item", item.ending) if row.error else ("result", item.result)
            records.append(record | {heading: entries[number].value if number else None})
    # Objects that have little in common stay whole, or the table would be mostly empty.
    return table_of(list(map(_spread, records))) or table_of(records) or Table(["number"], [])


def _spread(record: dict[str, Any]) -> dict[str, Any]:
    """With a column for each field of its last value, if that is an object."""
    *own, (heading, value) = record.items()
    if not isinstance(value, dict):
        return record
    return dict(own) | {f"{heading}.{name}": each for name, each in value.items()}


def chosen_items(request: HttpRequest, tally: Tally) -> tuple[str, list[Item]]:
    """The path of a batch, and those of its items that have the outcome asked for."""
    path, status = request.GET.get("of", ""), request.GET.get("status")
    if path not in tally.totals:
        failing = (each for each in tally.totals if tally.item_counts[each][FAILED])
        path = next(failing, next(iter(tally.totals), ""))
    return path, [
        item
        for batch in tally.batches.values()
        if batch.path == path
        for item in sorted(batch.items, key=attrgetter("index"))
        if not status or item.status == status
    ]
