"""Each subject of a review, with what is new in it since its live revision."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from agents.config import AGENT, config_of
from routines.definitions import ROUTINE, routine_of
from routines.language import Routine
from routines.language.wording import Piece, listed
from routines.views.changes import mark_changes
from routines.views.diagram import Node, all_nodes, diagram_of
from routines.views.differences import Difference, differences
from routines.views.folding import Fold, folded
from sayso.dashboard.formats import money
from sayso.reviews.models import Revision
from sayso.reviews.report import Part

_FACT_LABELS = {
    "effects": "Effects",
    "max_agent_calls": "Agent calls in a run, at most",
    "max_concurrency": "Agent calls at once, at most",
    "max_cost": "Limit for a run",
    "model": "Model alias",
    "tools": "Tools",
    "delegates": "Agents that it can reach",
    "routines": "Routines that it can run",
    "daily_tokens": "Tokens in a day, at most",
    "builder": "Drafts for members",
    "skills": "Skills",
    "knowledge": "Knowledge",
    "memory": "Folder and memory",
    "files": "Files",
    "scripts": "Scripts, which can call their agent's tools",
    "characters": "Characters",
    "passages": "Passages",
}
_TOLD_AS_CONDUCT = ("effects", "tools")


def language_of(kind: str) -> str:
    return "yaml" if kind == ROUTINE else "text"


class Fact(NamedTuple):
    name: str
    before: str | None
    after: str

    @property
    def label(self) -> str:
        return _FACT_LABELS[self.name]

    @property
    def changes(self) -> bool:
        return self.before not in (None, self.after)


@dataclass
class Section:
    part: Part
    text: str
    live_text: str | None
    facts: list[Fact]
    nodes: list[Node] = field(default_factory=list)
    news: list[Difference] = field(default_factory=list)

    @property
    def language(self) -> str:
        return language_of(self.part.kind)

    @property
    def drawn(self) -> list[Node | Fold]:
        return folded(self.nodes)


def section_of(
    part: Part, revisions: Mapping[Any, Revision], changing: set[str], *, is_root: bool = False
) -> Section:
    """The root's tools and effects are told by the review's conduct, so are not in its news."""
    live, was = revisions.get(part.live_revision_id), part.live_facts
    facts = [
        Fact(name, _in_words(name, was.get(name)) if was else None, said)
        for name in _FACT_LABELS
        if name in part.facts and (said := _in_words(name, part.facts[name]))
    ]
    facts = [f for f in facts if f.changes or f.name == "effects" or f.after not in ("none", "no")]
    section = Section(part, revisions[part.revision_id].text, live.text if live else None, facts)
    section.news = [
        Difference(
            f.label, [Piece(f"{f.before}", "removed"), Piece(" → "), Piece(f.after, "added")]
        )
        for f in facts
        if f.changes and not (is_root and f.name in _TOLD_AS_CONDUCT)
    ]
    if part.kind == ROUTINE:
        routine = routine_of(part.revision_id)
        section.nodes = diagram_of(routine)
        if live:
            before = routine_of(live.id)
            mark_changes(section.nodes, before, changing)
            section.news += differences(_settings(before), _settings(routine))
            section.news += _marked_steps(section.nodes)
    elif part.kind == AGENT and live:
        old, new = (
            config_of(id).model_dump(exclude=set(_FACT_LABELS))
            for id in (live.id, part.revision_id)
        )
        section.news += differences(old, new)
    if live and live.text != section.text and not section.news:
        section.news.append(Difference("Its text", [Piece("changes, as the diff below shows.")]))
    return section


def _settings(routine: Routine) -> dict[str, Any]:
    """All but its steps, and its limit on cost, which is among the facts."""
    limits = routine.limits.canonical()
    settings = routine.canonical() | limits
    return {key: v for key, v in settings.items() if key not in ("steps", "limits", "max_cost")}


def _marked_steps(nodes: list[Node]) -> list[Difference]:
    marked = defaultdict(list)
    for node in all_nodes(nodes):
        marked[node.mark].append(node.name and f"“{node.name}”")
    said = []
    for mark in ("new", "changed", "moved", "removed"):
        if names := marked[mark]:
            named = [name for name in names if name]
            label = f"{mark.capitalize()} step{'s' * (len(names) > 1)}"
            said.append(
                Difference(
                    label, [Piece(listed(named, 6, len(names)) if named else f"{len(names):,}")]
                )
            )
    return said


def _in_words(name: str, value: Any) -> str:
    if name == "max_cost":
        return money(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(value) or "none"
    return "no bound" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
