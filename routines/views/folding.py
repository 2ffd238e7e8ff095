"""Folding away the parts of a long diagram that need no look."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from routines.views.diagram import MANY_STEPS, Node, all_nodes

_SHORTEST_FOLD = 3


@dataclass(frozen=True)
class Fold:
    """Neighbours that are drawn once it is opened."""

    folded: list[Node]
    why: str = "that do not change"
    span = 1

    @property
    def count(self) -> int:
        return sum(1 for _ in all_nodes(self.folded))


def folded(nodes: list[Node]) -> list[Node | Fold]:
    """A long diagram with only its marked steps in view, or with none marked, its outline."""
    every = list(all_nodes(nodes))
    if len(every) <= MANY_STEPS:
        return list(nodes)
    return _around_marks(nodes) if any(node.mark for node in every) else [*map(_outlined, nodes)]


def _outlined(node: Node) -> Node:
    """A frame is closed, unless it is most of the routine or a step in it changes or sends."""
    lanes = []
    for lane in node.lanes:
        fold = Fold(lane.nodes, "inside")
        fits = node.shape == "frame" and _SHORTEST_FOLD <= fold.count <= MANY_STEPS
        closed = fits and not any(each.acts for each in all_nodes(lane.nodes))
        shown: list[Any] = [fold] if closed else [*map(_outlined, lane.nodes)]
        lanes.append(replace(lane, nodes=shown))
    return replace(node, lanes=lanes)


def _around_marks(nodes: list[Node]) -> list[Any]:
    shown: list[Node | Fold] = []
    for is_marked, some in groupby(nodes, lambda node: any(n.mark for n in all_nodes([node]))):
        fold = Fold(list(some))
        if is_marked:
            for node in fold.folded:
                lanes = [replace(lane, nodes=_around_marks(lane.nodes)) for lane in node.lanes]
                shown.append(replace(node, lanes=lanes))
        else:
            shown += [fold] if fold.count >= _SHORTEST_FOLD else fold.folded
    return shown
