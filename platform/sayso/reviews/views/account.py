"""A review in plain words. All of it comes from the pinned definitions, none from the requester."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import Q

from agents.config import AGENT, config_of
from connectors.directory import Directory
from routines import language
from routines.definitions import ROUTINE, routine_of
from routines.language import Step, walk
from routines.views.changes import mark_changes
from routines.views.diagram import Node, all_nodes, diagram_of
from sayso.accounts.grants import Grant
from sayso.dashboard.formats import money
from sayso.reviews.access import reached
from sayso.reviews.models import Review, Revision, reference
from sayso.reviews.report import Part

Pins = Mapping[str, Revision]
_HEADING_OF_EFFECT = {"read": "reads", "write": "changes", "delete": "changes"}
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


def language_of(kind: str) -> str:
    return "yaml" if kind == ROUTINE else "text"


def pins_of(grant: Grant, review: Review) -> Pins:
    """Every revision that the review rests on, by reference."""
    refs = {
        (pinned[2], pinned[0]): ref
        for ref, pinned in review.basis.items()
        if isinstance(pinned, list) and len(pinned) == 3 and isinstance(pinned[0], int)
    }
    wanted = Q(subject__in={subject for subject, _ in refs}, number__in={n for _, n in refs})
    found = {(r.subject_id.hex, r.number): r for r in Revision.of(grant).filter(wanted)}
    return {ref: found[place] for place, ref in refs.items() if place in found}


def pins_under(ref: str, pins: Pins) -> Pins:
    used = {ref, *reached([ref], {name: each.uses for name, each in pins.items()})}
    return {name: each for name, each in pins.items() if name in used}


class Fact(NamedTuple):
    label: str
    before: str | None
    after: str

    @property
    def changes(self) -> bool:
        return self.before not in (None, self.after)


@dataclass
class Section:
    """One subject of the review, ready to show."""

    part: Part
    text: str
    live_text: str | None
    facts: list[Fact]
    nodes: list[Node] = field(default_factory=list)
    news: list[str] = field(default_factory=list)

    @property
    def language(self) -> str:
        return language_of(self.part.kind)


def section_of(part: Part, revisions: Mapping[Any, Revision], changing: set[str]) -> Section:
    live, was = revisions.get(part.live_revision_id), part.live_facts
    facts = [
        Fact(label, _in_words(name, was.get(name)) if was else None, said)
        for name, label in _FACT_LABELS.items()
        if name in part.facts and (said := _in_words(name, part.facts[name]))
    ]
    section = Section(part, revisions[part.revision_id].text, live.text if live else None, facts)
    section.news = [f"{f.label}: {f.before} → {f.after}." for f in facts if f.changes]
    if part.kind == ROUTINE:
        routine = routine_of(part.revision_id)
        section.nodes = diagram_of(routine)
        if live:
            before = routine_of(live.id)
            mark_changes(section.nodes, before, changing)
            marked = defaultdict(list)
            for node in all_nodes(section.nodes):
                marked[node.mark].append(node.step.id)
            section.news += [
                f"{mark.capitalize()} step{'s' * (len(ids) > 1)}: {', '.join(ids)}."
                for mark in ("new", "changed", "moved", "removed")
                if (ids := marked[mark])
            ]
            if routine.inputs != before.inputs:
                section.news.append("Its inputs change.")
    elif part.kind == AGENT and live:
        old, new = config_of(live.id), config_of(part.revision_id)
        if old.instructions != new.instructions:
            section.news.append("Its instructions change.")
    if live and live.text != section.text and not section.news:
        section.news.append("Its text changes, as the diff below shows.")
    return section


def _in_words(name: str, value: Any) -> str:
    if name == "max_cost":
        return money(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | dict):
        return ", ".join(value) or "none"
    return "no bound" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def conduct_of(grant: Grant, part: Part, pins: Pins) -> dict[str, list[str]]:
    """Sentences under `reads`, `changes`, `sends` and `pauses`, child routines included."""
    directory = Directory(grant)
    lines: defaultdict[str, dict[str, None]] = defaultdict(dict)
    named = set()
    for name, user in _tool_uses(part, pins):
        effect = tool.effect.value if (tool := directory.tool(name)) else "unknown effect"
        named.add(effect)
        heading = _HEADING_OF_EFFECT.get(effect, "sends" if tool else "changes")
        lines[heading][f"{name} ({effect}), {user}."] = None
    for effect in sorted(set(part.facts.get("effects", ())) - named):
        heading = _HEADING_OF_EFFECT.get(effect, "sends")
        lines[heading][f"Something that it uses has the effect “{effect}”."] = None
    if part.kind == ROUTINE and (inputs := routine_of(part.revision_id).inputs):
        lines["reads"][f"The input that it is given: {', '.join(inputs)}."] = None
    if part.facts.get("builder"):
        lines["reads"]["The account's setup, with no customer data, in a member's own chat."] = None
        lines["changes"]["Drafts in Sayso, and automation if an owner allows it in a chat."] = None
    for ref in pins:
        kind, _, slug = ref.partition(":")
        if kind == "source":
            lines["reads"][f"The knowledge source “{slug}”."] = None
        elif kind == AGENT and config_of(pins[ref].id).memory:
            folder = f"The folder and memory of the agent “{slug}”"
            lines["reads"][f"{folder}, with what earlier tasks left there."] = None
            lines["changes"][f"{folder}, inside Sayso. No customer's chat can read it."] = None
    for step, place in _steps(part, pins):
        match step:
            case language.NotifyStep():
                lines["sends"][f"A message to your inbox and channels, {place}."] = None
            case language.AskStep() | language.RouterStep(requires_user_input=True):
                lines["pauses"][f"For a person to answer, {place}."] = None
            case language.WaitStep():
                lines["pauses"][f"For {language.format_duration(step.seconds)}, {place}."] = None
    return {heading: list(said) for heading, said in lines.items()}


def _steps(part: Part, pins: Pins) -> Iterator[tuple[Step, str]]:
    for ref, revision in pins.items():
        kind, _, slug = ref.partition(":")
        if kind == ROUTINE:
            owner = "" if (kind, slug) == (part.kind, part.slug) else f" of “{slug}”"
            for step in walk(routine_of(revision.id).steps):
                yield step, f"at the step “{step.id}”{owner}"


def _tool_uses(part: Part, pins: Pins) -> Iterator[tuple[str, str]]:
    for name in part.facts.get("tools", ()):
        yield name, "when the agent decides to"
    for step, place in _steps(part, pins):
        if isinstance(step, language.ToolStep | language.PollStep):
            yield step.tool, place
        elif isinstance(step, language.AgentStep | language.RouterStep) and step.agent:
            subset = step.tools if isinstance(step, language.AgentStep) else None
            agent = pins.get(reference(AGENT, step.agent))
            for name in config_of(agent.id).tools if agent and subset is None else subset or ():
                yield name, f"when the agent “{step.agent}” decides to, {place}"
