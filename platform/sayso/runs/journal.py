"""A run's record of finished work, as its program sees it.

Recording does not wait for the commit. Whatever acts on the world waits for one first, through a
reservation or `transact`, and commits are in order, so nothing acts on a row that is not synced.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple
from uuid import UUID

from pydantic_core import from_json, to_json

from sayso.database import UNSTORABLE, Sql, storable_json
from sayso.errors import Failure
from sayso.runs.commits import Commits
from sayso.runs.models import Entry, Run

RUNNING, WAITING, DONE, FAILED, CONTINUED, RETRIED = (
    Entry.Status[name].value
    for name in ("RUNNING", "WAITING", "DONE", "FAILED", "CONTINUED", "RETRIED")
)
ITEM, WARNING = "item", "warning"
CHILD = ">"
"""In a key, it follows the key of the step that began a child routine or a delegate."""
MAX_VALUE_BYTES = 64 * 2**20
_MAX_WARNINGS = 50
DESCENT = re.compile(rf"[/\[{CHILD}]")
_ROWS = Sql(
    """SELECT number, key, calls, cost, step, kind, status, digest, effect, value, detail
    FROM runs_entry WHERE run_id = %s ORDER BY number"""
)


class Place(NamedTuple):
    """Where in a run something happens."""

    key: str
    step: str

    def within(self, name: str) -> "Place":
        return Place(f"{self.key}/{name}", f"{self.step}/{name}")


class Record(NamedTuple):
    step: str
    kind: str
    status: str
    digest: str
    effect: bool
    value: Any
    detail: Any


def digest_of(*arguments: Any) -> str:
    return blake2b(to_json(arguments), digest_size=12).hexdigest()


def step_ids(step: str) -> list[str]:
    """Of the steps around a place, outermost first, without the positions of items."""
    return [part.partition("[")[0] for part in step.replace(CHILD, "/").split("/")]


class Journal:
    def __init__(self, run: Run, commits: Commits) -> None:
        self._run = run.id.hex
        self._commits = commits
        self._repeat: frozenset[str] = frozenset(run.options.get("repeat", ()))
        self.latest: dict[str, Record] = {}
        self.failures: dict[str, Record] = {}
        """The last failure of each key, which outlasts a later attempt's rows."""
        self.faults: dict[str, Record] = {}
        """What makes the run partial."""
        self._faulted_under: defaultdict[str, list[str]] = defaultdict(list)
        self.warnings: list[str] = []
        self.number = self.calls = self.failed_items = 0
        self.cost_under: Counter[str] = Counter()
        self.calls_under: Counter[str] = Counter()
        for number, key, record, calls, cost in _read(run.id):
            self.number = number
            self._keep(key, record, calls, cost)
        earlier = (row for each in run.lineage for row in _read(UUID(each)))
        self._inherited = {key: record for _, key, record, _, _ in earlier if record.digest}

    def find(self, place: Place, digest: str) -> Record | None:
        """The finished work at this place, unless it has to be done again.

        Work is done again when its arguments have changed, except that an effect stands unless
        the owner asked for it to be repeated.
        """
        own = self.latest.get(place.key)
        found = own if own and own.status == DONE else self._inherited.get(place.key)
        if found is None or found.status != DONE or not found.digest:
            return None
        if found.digest != digest:
            if not found.effect or (found is not own and self.may_repeat(place)):
                return None
            self.warn(
                place, "Its arguments changed, but it had acted already and was not repeated."
            )
        if found is not own:
            detail = {**(found.detail or {}), "reused": True}
            kept: dict[str, Any] = {
                "digest": found.digest,
                "effect": found.effect,
                "detail": detail,
            }
            self.record(place, found.kind, DONE, found.value, **kept)
        return found

    def last(self, place: Place) -> Record | None:
        """The last row at this place, in this run or, if it has a digest, one that it retries."""
        own = self.latest.get(place.key)
        if own is None or (own.status == RUNNING and not own.digest):  # It only shows progress.
            return self._inherited.get(place.key, own)
        return own

    def inherit(self, key: str, record: Record) -> None:
        """Take a row of an unrelated run as if a run that this one retries had it at `key`."""
        self._inherited[key] = record

    def may_repeat(self, place: Place) -> bool:
        return not self._repeat.isdisjoint(step_ids(place.step))

    def record(
        self,
        place: Place,
        kind: str,
        status: str,
        value: Any = None,
        *,
        digest: str = "",
        effect: bool = False,
        detail: dict[str, Any] | None = None,
        calls: int = 0,
        cost: int = 0,
    ) -> None:
        """With a `digest` of its arguments, `find` will give it back, also to a retry."""
        stored = _stored(value, detail)
        self.number += 1
        head = (self._run, self.number, *place, kind, status, digest, effect)
        self._commits.append((*head, calls, cost, time.time(), *stored))
        # A prompt can be far larger than its reply, and only a failure's detail is read back.
        kept = None if status == DONE and kind == "agent" else detail
        self._keep(
            place.key, Record(place.step, kind, status, digest, effect, value, kept), calls, cost
        )

    def note(self, place: Place, kind: str, status: str, value: Any = None, **detail: Any) -> None:
        """Record progress, for people to watch, unless a replay is passing through again."""
        last = self.latest.get(place.key)
        passed = (RUNNING, WAITING, DONE) if status == RUNNING else (status,)
        if last is None or last.status not in passed:
            self.record(place, kind, status, value, detail=detail)

    def warn(self, place: Place, message: str) -> None:
        """`message` is Sayso's own text, with no data in it."""
        here = Place(f"{place.key}?{digest_of(message)[:6]}", place.step)
        self.note(here, WARNING, DONE, message)

    def begin_again(self, place: Place, attempt: Sequence[int]) -> None:
        """What failed inside this step before this attempt no longer counts."""
        for key in self._faulted_under.get(place.key, ()):
            if (fault := self.faults.get(key)) and fault.detail["attempt"] < list(attempt):
                self.record(Place(key, fault.step), fault.kind, RETRIED)

    def _keep(self, key: str, record: Record, calls: int, cost: int) -> None:
        self.latest[key] = record
        self.calls += calls
        if self.faults and (mended := self.faults.pop(key, None)):
            self.failed_items -= mended.kind == ITEM
        if record.status in (FAILED, CONTINUED):
            self.failures[key] = record
            if record.kind == ITEM or record.status == CONTINUED:
                self.faults[key] = record
                self.failed_items += record.kind == ITEM
                for descent in DESCENT.finditer(key):
                    self._faulted_under[key[: descent.start()]].append(key)
        elif record.kind == WARNING and len(self.warnings) < _MAX_WARNINGS:
            self.warnings.append(f"{record.step}: {record.value}")
        while (calls or cost) and (key := key.rpartition(CHILD)[0]):
            self.cost_under[key] += cost
            self.calls_under[key] += calls


def _read(run_id: UUID) -> Iterator[tuple[int, str, Record, int, int]]:
    for number, key, calls, cost, step, kind, status, digest, effect, *stored in _ROWS.rows(
        run_id.hex
    ):
        value, detail = (text and from_json(text) for text in stored)
        yield (
            number,
            key,
            Record(step, kind, status, digest, bool(effect), value, detail),
            calls,
            cost,
        )


def _stored(value: Any, detail: dict[str, Any] | None) -> tuple[str | None, str | None]:
    try:
        text = b"" if value is None else storable_json(value)
        more = storable_json(detail).decode() if detail else None
    except ValueError:
        raise Failure("too_large", UNSTORABLE) from None
    if len(text) > MAX_VALUE_BYTES:
        raise Failure("too_large", f"A value may be at most {MAX_VALUE_BYTES >> 20} MB as JSON.")
    return text.decode() or None, more
