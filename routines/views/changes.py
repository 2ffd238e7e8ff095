"""What differs between two revisions of a routine, marked on the newer one's diagram."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from agents.config import AGENT
from routines.definitions import ROUTINE
from routines.language import Routine, Step
from routines.views.diagram import Node, all_nodes, diagram_of
from routines.views.differences import differences
from sayso.reviews.models import reference

_INNER_STEPS = ("steps", "else", "sequence", "parallel")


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


def _settings(step: Step) -> dict[str, Any]:
    """Its canonical form without the steps inside it, which have marks of their own."""
    own = step.canonical()
    del own["id"]
    if step.keys_within:
        own = own.pop(step.kind) | own
    if "routes" in own:
        own["routes"] = {name: r.get("description", name) for name, r in own["routes"].items()}
    return {"kind": step.kind} | {key: v for key, v in own.items() if key not in _INNER_STEPS}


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
