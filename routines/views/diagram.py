"""A routine as a flow of boxes, which reviews mark with changes and runs with progress."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from routines.language import Routine, Step, walk
from routines.language.wording import (
    Piece,
    length_in_words,
    shortened,
)
from routines.views.differences import Difference

MANY_STEPS = 24
"""Past this many, a diagram says less about each step."""
_WIDEST = 4


@dataclass
class Lane:
    """A step's `Branch`, as it is drawn."""

    key: str
    label: str
    nodes: list["Node"]
    note: str = ""

    @property
    def span(self) -> int:
        """Its share of the width: how many boxes it has side by side."""
        return min(max((node.span for node in self.nodes), default=0), _WIDEST)


@dataclass
class Node:
    step: Step
    path: str
    """The ids of the steps around it and its own, as in a journal but without item positions."""
    summary: str
    excerpt: list[Piece]
    lanes: list[Lane]
    mark: str = ""
    differences: list[Difference] = field(default_factory=list)
    acts: list[str] = field(default_factory=list)
    """Whether it "Changes" or "Sends" anything, on the pages that work that out."""
    progress: Any = field(default=None)

    @property
    def icon(self) -> str:
        return self.step.icon

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def shape(self) -> str:
        return "fork" if self.step.forks else "frame" if self.lanes else "leaf"

    @property
    def span(self) -> int:
        return sum(lane.span for lane in self.lanes) or 1

    @property
    def policy(self) -> list[str]:
        step = self.step
        said = list(step.terms())
        if step.retries:
            said.append(f"up to {step.retries + 1} attempts")
        if step.timeout:
            said.append(f"stops after {length_in_words(step.timeout)}")
        if step.continue_on_error:
            said.append("the run goes on if it fails")
        return said


def diagram_of(routine: Routine) -> list[Node]:
    is_long = sum(1 for _ in walk(routine.steps)) > MANY_STEPS
    return _nodes(routine.steps, "", 48 if is_long else 170)


def all_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for lane in node.lanes:
            yield from all_nodes(lane.nodes)


def _nodes(steps: Iterable[Step], prefix: str, room: int) -> list[Node]:
    nodes = []
    for step in steps:
        summary, excerpt = step.in_words()
        lanes = [
            Lane(key, label, _nodes(inner, f"{prefix}{step.id}/", room), note)
            for inner, key, label, note in step.as_branches()
        ]
        nodes.append(Node(step, prefix + step.id, summary, shortened(excerpt, room), lanes))
    return nodes
