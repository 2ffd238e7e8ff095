"""What differs between two revisions of a routine, marked on the newer one's diagram."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import eq
from typing import Any

from agents.config import AGENT
from routines.definitions import ROUTINE
from routines.language import Routine, Step, as_text
from routines.language.wording import Piece, condition_in_words, spaced
from routines.views.diagram import MANY_STEPS, Node, all_nodes, diagram_of
from sayso.reviews.models import reference

_LABELS = {
    "as": "Name of an item",
    "concurrency": "Items at a time",
    "if": "Test",
    "inputs": "Input",
    "max_calls": "Agent calls, at most",
    "max_failures": "Failed items, at most",
    "max_items": "Items, at most",
    "max_iterations": "Passes, at most",
    "max_turns": "Turns for a task, at most",
    "once": "Not again within",
    "on_error": "If it fails",
    "output": "Form of the reply",
    "timeout": "Time limit",
    "with": "",
}
_INNER_STEPS = ("steps", "else", "sequence", "parallel")
_CONTEXT_WORDS = 8
# Comparing takes time by the square of this. The diff of the whole text has no such limit.
_MOST_WORDS = 400
_SHORTEST_FOLD = 3


@dataclass(frozen=True)
class Difference:
    label: str
    pieces: list[Piece]
    """Of the kinds `added` and `removed`, among a few words that stay."""


@dataclass(frozen=True)
class Fold:
    """Neighbours that are drawn once it is opened."""

    folded: list[Node]
    why: str = "that do not change"
    span = 1

    @property
    def count(self) -> int:
        return sum(1 for _ in all_nodes(self.folded))


def mark_changes(nodes: list[Node], before: Routine, changing: Collection[str] = ()) -> None:
    """Mark what differs from `before`, and put the steps that are gone back where they were.

    `changing` holds references to the agents and child routines that change at the same time.
    """
    old_nodes = diagram_of(before)
    _renumber(old_nodes, nodes)
    old = {node.step.id: node for node in all_nodes(old_nodes)}
    new = {node.step.id: node for node in all_nodes(nodes)}
    old_order, new_order = _places(old_nodes, new), _places(nodes, old)
    for id, node in new.items():
        used = node.step.uses()
        if id not in old:
            node.mark = "new"
        elif found := differences(_settings(old[id].step), _settings(node.step)):
            node.mark, node.differences = "changed", found
        elif old_order[id] != new_order[id]:
            node.mark = "moved"
        elif any(reference(AGENT, agent) in changing for agent in used.agents):
            node.mark = "its agent changes"
        elif any(reference(ROUTINE, child) in changing for child in used.routines):
            node.mark = "its routine changes"
    _put_back(old_nodes, nodes, new)
    for id in (id for id in old if id in new):
        lanes = {lane.key: lane for lane in new[id].lanes}
        for was in old[id].lanes:
            lane = lanes.get(was.key) or replace(was, nodes=[])
            _put_back(was.nodes, lane.nodes, new)
            if was.key not in lanes and lane.nodes:
                new[id].lanes.append(lane)


def folded(nodes: list[Node]) -> list[Node | Fold]:
    """A long diagram with only its marked steps in view, or with none marked, its outline."""
    every = list(all_nodes(nodes))
    if len(every) <= MANY_STEPS:
        return list(nodes)
    return _around_marks(nodes) if any(node.mark for node in every) else [*map(_outlined, nodes)]


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Difference]:
    was, now = dict(_flattened(old)), dict(_flattened(new))
    return [
        Difference(_label(path), reworded(_said(was, path), _said(now, path)))
        for path in {**now, **was}
        if repr(was.get(path, {})) != repr(now.get(path, {}))
    ]


def reworded(before: str, after: str) -> list[Piece]:
    """The words that went and came, with a few on either side."""
    old, new = (re.findall(r"\S+\s*", text.strip() + " ") for text in (before, after))
    # One word more than is shown stays at each end, so that the cut is marked.
    start = max(_shared(old, new) - _CONTEXT_WORDS - 1, 0)
    end = max(_shared(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT_WORDS - 2, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_WORDS:
        return [Piece("Too long to compare here. The whole text shows the difference.")]
    matcher = SequenceMatcher(None, [w.strip() for w in old], [w.strip() for w in new], False)
    pieces = []
    for group in matcher.get_grouped_opcodes(_CONTEXT_WORDS):
        pieces += [Piece("… ")] if group[0][1] else []
        for tag, i, j, k, m in group:
            if tag != "equal":
                pieces.append(Piece("".join(old[i:j]), "removed"))
            pieces.append(Piece("".join(new[k:m]), "" if tag == "equal" else "added"))
        is_cut = group[-1][2] < len(old)
    if not pieces:
        return [Piece("Only in its spacing or its type. The whole text shows the difference.")]
    return [piece for piece in (*pieces, Piece("…" * is_cut)) if piece.text]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, old, new)))


def _settings(step: Step) -> dict[str, Any]:
    """Its canonical form without the steps inside it, which have marks of their own."""
    own = step.canonical()
    del own["id"]
    if step.keys_within:
        own = own.pop(step.kind) | own
    if "routes" in own:
        own["routes"] = {name: r.get("description", name) for name, r in own["routes"].items()}
    return {"kind": step.kind} | {key: v for key, v in own.items() if key not in _INNER_STEPS}


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping) and (not path or (value and path != ("output",))):
        for key, each in value.items():
            yield from _flattened(each, (*path, key))
    else:
        yield path, value


def _label(path: tuple[str, ...]) -> str:
    said = " ".join([_LABELS.get(path[0], spaced(path[0])), *map(spaced, path[1:])]).strip()
    return said[:1].upper() + said[1:] or "Arguments"


def _said(values: Mapping[tuple[str, ...], Any], path: tuple[str, ...]) -> str:
    text = as_text(values[path]) if path in values else ""
    return (path in (("if",), ("until",)) and condition_in_words(text)) or text


def _renumber(old: list[Node], new: list[Node]) -> None:
    """Filled-in ids shift when a step is added, so such steps are recognised by what they say."""
    unclaimed: defaultdict[str, deque[str]] = defaultdict(deque)
    for node in all_nodes(new):
        if not node.name:
            unclaimed[repr(_settings(node.step))].append(node.step.id)
    others = []
    for node in all_nodes(old):
        if not node.name and (same := unclaimed[repr(_settings(node.step))]):
            node.step = replace(node.step, id=same.popleft())
        elif not node.name:
            others.append(node)
    free = {id for ids in unclaimed.values() for id in ids}
    for node in others:
        if node.step.id not in free:
            # No filled-in id has a leading zero, so this one matches none of the new steps.
            node.step = replace(node.step, id=node.step.id.replace("_", "_0"))


def _places(top: list[Node], others: Collection[str]) -> dict[str, tuple[str, ...]]:
    """For each step that both sides have, its lane and the shared step that it comes after."""
    lanes = [("", "", top)] + [
        (node.step.id, "" if node.step.kind == "parallel" else lane.key, lane.nodes)
        for node in all_nodes(top)
        for lane in node.lanes
    ]
    places: dict[str, tuple[str, ...]] = {}
    for parent, key, nodes in lanes:
        ids = [node.step.id for node in nodes if node.step.id in others]
        places.update({id: (parent, key, last) for last, id in zip(["", *ids], ids, strict=False)})
    return places


def _put_back(old: list[Node], lane: list[Node], kept: Collection[str]) -> None:
    positions = {node.step.id: index + 1 for index, node in enumerate(lane)}
    position, gone = 0, []
    for node in old:
        if node.step.id in kept:
            position = positions.get(node.step.id, position)
        else:
            gone.append((position, _removed(node, kept)))
    for earlier, (position, node) in enumerate(sorted(gone, key=lambda each: each[0])):
        lane.insert(position + earlier, node)


def _removed(node: Node, kept: Collection[str]) -> Node:
    lanes = [
        replace(lane, nodes=[_removed(n, kept) for n in lane.nodes if n.step.id not in kept])
        for lane in node.lanes
    ]
    return replace(node, mark="removed", lanes=[lane for lane in lanes if lane.nodes])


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
