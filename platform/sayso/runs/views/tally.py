"""How far each step and item of a run has got. It reads no data.

A journal only grows, so a large run's tally is kept, and a later look reads only the new rows.
"""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from uuid import UUID

from pydantic_core import from_json

from routines.places import path_of
from sayso.database import Sql
from sayso.runs.journal import DONE, FAILED, ITEM, RETRIED, RUNNING, WAITING, WARNING
from sayso.runs.models import Run
from sayso.runs.views.timeline import Row, Timeline, step_of

ROWS_PER_LOOK = 12_000
"""So that the first look at a long journal is quick too. The page asks again for the rest."""
_KEPT_FROM_ROWS = 500
_RUNS_KEPT = 6
_RESULTS = frozenset(("agent", "tool", "value", "script", "ask"))
_ROWS = Sql(
    """SELECT number, step, kind, status, cost, at, CASE WHEN kind = 'count' THEN detail END
    FROM runs_entry WHERE run_id = %s AND number > %s AND number <= %s ORDER BY number"""
)
_LAST = Sql("SELECT MAX(number) FROM runs_entry WHERE run_id = %s")


@dataclass(slots=True)
class Item:
    place: str
    index: int
    batch: "Batch"
    first_at: float
    status: str = RUNNING
    cost: int = 0
    ending: int = 0
    """The number of its own row, once it has ended."""
    result: int = 0
    """The number of the last row that computed something."""
    numbers: list[int] = field(default_factory=list)
    """Of its steps' rows, but not those of the items inside it."""


@dataclass(slots=True)
class Batch:
    place: str
    path: str
    within: Item | None
    total: int = 0
    cost: int = 0
    items: list[Item] = field(default_factory=list)


class Tally:
    def __init__(self) -> None:
        self.last = 0
        self.is_behind = False
        self.timeline = Timeline()
        """Of the steps that are in no item."""
        self.batches: dict[str, Batch] = {}
        self.items: dict[str, Item] = {}
        self.totals: Counter[str] = Counter()
        self.step_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.item_counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """These three are by path, and the last two then by status."""
        self._statuses: dict[str, str] = {}

    def read(self, run_id: UUID, last: int) -> None:
        until = min(last, self.last + ROWS_PER_LOOK)
        for number, place, kind, status, cost, at, detail in _ROWS.rows(
            run_id.hex, self.last, until
        ):
            item = self.item_at(place, at)
            if kind == "count":
                self._count(place.removesuffix("/$items"), item, from_json(detail)["total"])
            elif kind != WARNING:
                self._add(item, number, place, kind, status)
                if item is None:
                    self.timeline.add(Row(number, place, kind, status, cost, at))
                while item and cost:
                    item.cost += cost
                    item.batch.cost += cost
                    item = item.batch.within
            self.last = number
        self.is_behind = until < last

    def item_at(self, place: str, at: float | None = None) -> Item | None:
        """The innermost item that this is, or is in. With `at`, a new one is added."""
        end = len(place)
        while (end := place.rfind("]", 0, end)) > 0:
            if item := self.items.get(own := place[: end + 1]):
                return item
            around, _, index = own[:-1].rpartition("[")
            if at is not None and (batch := self.batches.get(around)):
                item = self.items[own] = Item(own, int(index), batch, at)
                batch.items.append(item)
                self.item_counts[batch.path][RUNNING] += 1
                return item
        return None

    def _count(self, place: str, within: Item | None, total: int) -> None:
        batch = self.batches.setdefault(place, Batch(place, path_of(place), within))
        self.totals[batch.path] += total - batch.total
        batch.total = total

    def _add(self, item: Item | None, number: int, place: str, kind: str, status: str) -> None:
        if item and kind == ITEM:
            item.ending = 0 if status == RETRIED else number
            self._move(item, RUNNING if status == RETRIED else status)
            return
        tail = place[len(item.place) :] if item else place
        path = _path_if_step(item.batch.path if item else "", tail, kind)
        if path:
            counts = self.step_counts[path]
            if before := self._statuses.get(place):
                counts[before] -= 1
            counts[status] += 1
            self._statuses[place] = status
        if item:
            item.numbers.append(number)
            if path and status == DONE and kind in _RESULTS:
                item.result = number
            if status == WAITING or item.status == WAITING:
                self._wait(item, WAITING if status == WAITING else RUNNING)

    def _wait(self, item: Item | None, status: str) -> None:
        while item and item.status not in (DONE, FAILED):
            self._move(item, status)
            item = item.batch.within

    def _move(self, item: Item, status: str) -> None:
        counts = self.item_counts[item.batch.path]
        counts[item.status] -= 1
        counts[status] += 1
        item.status = status


@lru_cache(maxsize=1024)
def _path_if_step(batch_path: str, tail: str, kind: str) -> str:
    """Every item has the same few tails."""
    return batch_path + path_of(tail) if step_of(tail, kind) == tail else ""


@lru_cache(maxsize=_RUNS_KEPT)
def _kept(run_id: UUID) -> tuple[Tally, threading.Lock]:
    return Tally(), threading.Lock()


@contextmanager
def tally_of(run: Run, *, whole: bool = False) -> Iterator[Tally]:
    """Other requests share it, so it may be read only inside the block."""
    last = _LAST.rows(run.id.hex)[0][0] or 0
    tally, lock = _kept(run.id) if last >= _KEPT_FROM_ROWS else (Tally(), threading.Lock())
    with lock:
        tally.read(run.id, last)
        while whole and tally.is_behind:
            tally.read(run.id, last)
        yield tally
