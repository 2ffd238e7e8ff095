"""The steps of a run, or of one of its items, as spans of time. It holds no data."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from routines.language.steps.kinds import KINDS
from sayso.runs.journal import CHILD, DESCENT, RETRIED, RUNNING, WAITING
from sayso.runs.models import Run

_PART = re.compile(rf"/(?:\$|[^/\[{CHILD}]* )")
"""No step's id has a space or a `$`, which the names of a turn, a page and the like all do."""


class Row(NamedTuple):
    number: int
    step: str
    kind: str
    status: str
    cost: int
    at: float


def step_of(place: str, kind: str) -> str:
    """The step that a row is of, or is a part of."""
    if part := _PART.search(place):
        return place[: part.start()]
    return place if kind in KINDS else place.rpartition("/")[0]


def state_of(status: str, run_status: str) -> str:
    """A step that was left open stands as its run does."""
    if status not in (RUNNING, WAITING) or run_status in Run.BUSY:
        return status
    return WAITING if run_status == WAITING else "stopped"


@dataclass(slots=True)
class Span:
    step: str
    began: float
    ended: float
    kind: str = ""
    status: str = RUNNING
    numbers: list[int] = field(default_factory=list)
    """Of its rows and its parts' rows."""


class Timeline:
    def __init__(self, began: float = 0) -> None:
        self.spans: dict[str, Span] = {}
        self.costs: Counter[str] = Counter()
        """By step, with that of the steps inside it."""
        self._latest = began

    def add(self, row: Row) -> None:
        if not (step := step_of(row.step, row.kind)):
            return
        if (span := self.spans.get(step)) is None:
            # Inside an item, a step's start is not journalled: it began when the last one ended.
            began = row.at if row.status == RUNNING and step == row.step else self._latest or row.at
            span = self.spans[step] = Span(step, min(began, row.at), row.at)
        span.numbers.append(row.number)
        span.ended = self._latest = row.at
        if step == row.step:
            span.kind, span.status = row.kind, RUNNING if row.status == RETRIED else row.status
        elif row.kind == "ask":
            span.status = WAITING if row.status == WAITING else RUNNING
        self.charge(step, row.cost)

    def charge(self, step: str, cost: int) -> None:
        if cost:
            self.costs[step] += cost
            for descent in DESCENT.finditer(step):
                self.costs[step[: descent.start()]] += cost

    def in_order(self) -> list[tuple[int, Span]]:
        """Each with its depth, under the step that it is in."""
        inside: dict[str, list[Span]] = {}
        for span in self.spans.values():
            around = (span.step[: descent.start()] for descent in DESCENT.finditer(span.step))
            parents = ["", *(step for step in around if step in self.spans)]
            inside.setdefault(parents[-1], []).append(span)
        ordered, ahead = [], [(0, span) for span in reversed(inside.get("", []))]
        while ahead:
            depth, span = ahead.pop()
            ordered.append((depth, span))
            ahead += ((depth + 1, each) for each in reversed(inside.get(span.step, [])))
        return ordered
