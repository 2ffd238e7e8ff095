"""What a routine or an agent reads, changes and sends, worked out from its pinned revisions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any

from agents.config import AGENT, AgentConfig, config_of
from agents.providers.aliases import models_of
from agents.providers.model import Model
from connectors.directory import Directory
from routines import language
from routines.definitions import ROUTINE, routine_of
from routines.language import Step, limits
from routines.language.wording import (
    counted,
    length_in_words,
    listed,
    spaced,
    tool_in_words,
)
from routines.views.diagram import Node, all_nodes
from sayso.reviews.access import reached
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Revision, Subject, reference

Pins = Mapping[str, Revision]
READS, CHANGES, SENDS, PAUSES = "reads", "changes", "sends", "pauses"
_EFFECTS = {
    "read": (READS, "Data in other systems"),
    "write": (CHANGES, "Data in other systems"),
    "delete": (CHANGES, "Deletes data"),
    "message": (SENDS, "Messages to people outside Sayso"),
    "call": (SENDS, "Places calls"),
    "publish": (SENDS, "Publishes"),
}
_GRAVE = ("delete", "call", "publish")


@dataclass
class Line:
    """One thing that it does, from however many places."""

    heading: str
    what: str
    tool: str = ""
    caution: str = ""
    places: list[str] = field(default_factory=list)
    times: float = 0
    """The most in one run: infinite if nothing bounds it, and 0 if it is not counted."""
    is_new: bool = False
    times_before: float = 0

    @property
    def acts(self) -> bool:
        return self.heading != READS and bool(self.tool or self.caution)

    @property
    def where(self) -> str:
        named = [place for place in dict.fromkeys(self.places) if place]
        return listed(named + ["elsewhere"] * bool(named and "" in self.places), 3)

    @property
    def how_often(self) -> str:
        if self.heading == READS or not self.times:
            return ""
        if self.times > limits.MAX_BOUND:
            return "with no fixed limit"
        said = "at most once a run"
        if self.times > 1:
            said = f"up to {counted(int(self.times), 'time')} a run"
        return f"{said} (was {int(self.times_before):,})" if self.is_more else said

    @property
    def is_more(self) -> bool:
        return self.acts and 0 < self.times_before < self.times


class Conduct:
    def __init__(self, directory: Directory, models: Mapping[str, Model]) -> None:
        self._directory, self._models = directory, models
        self._lines: dict[tuple[str, str, str], Line] = {}
        self._effects: set[str] = set()
        self._leads: dict[str, list[str]] = {}
        self.gone: list[Line] = []

    @property
    def lines(self) -> dict[str, list[Line]]:
        """By heading, with what reaches other systems first."""
        ordered = sorted(self._lines.values(), key=lambda line: not (line.tool or line.caution))
        headings = (READS, CHANGES, SENDS, PAUSES)
        return {each: [line for line in ordered if line.heading == each] for each in headings}

    @property
    def gained(self) -> list[Line]:
        """What it can do in other systems that it could not, or not so often."""
        lines = self._lines.values()
        return [
            each for each in lines if each.is_more or (each.is_new and (each.tool or each.acts))
        ]

    @property
    def gist(self) -> str:
        """All of it in one sentence."""
        said = []
        verbs = {READS: "reads from", CHANGES: "changes data in", SENDS: "sends through"}
        for heading, verb in verbs.items():
            lines = self.lines[heading]
            if systems := sorted({line.tool.partition(".")[0] for line in lines if line.tool}):
                said.append(f"{verb} {listed(systems)}")
            elif any(line.acts for line in lines):
                said.append(f"{heading} things outside Sayso")
        if not any(line.acts for line in self._lines.values()):
            said.append("changes nothing in any other system")
        return f"It {', '.join(said[:-1])}{', and ' * (len(said) > 1)}{said[-1]}."

    def add(self, root: str, pins: Pins, facts: Mapping[str, Any], whose: str = "") -> None:
        """Take in the subject `root`. `pins` is it and all that it uses."""
        agents = {slug: config_of(id) for slug, id in _of_kind(AGENT, pins)}
        routines = {slug: routine_of(id) for slug, id in _of_kind(ROUTINE, pins)}
        runs = _runs_of_each(root, routines, agents.values())
        for slug, routine in routines.items():
            is_root = reference(ROUTINE, slug) == root
            if is_root and routine.inputs:
                self._note(READS, f"Its input: {listed([*map(spaced, routine.inputs)], 8)}", whose)
            for step, times in _with_times(routine.steps, runs[slug]):
                place = _place(step, "" if is_root and not whose else slug)
                self._leads[f"{slug}/{step.id}"] = self._step(step, place, times, agents)
            steps = language.walk(routine.steps)
            self._leads[reference(ROUTINE, slug)] = [f"{slug}/{step.id}" for step in steps]
        delegates = {slug for config in agents.values() for slug in config.delegates}
        # A channel does whatever the agent that answers on it can.
        leading = pins[root].uses if root.startswith("channel:") else [root]
        for slug, config in agents.items():
            if slug in delegates or reference(AGENT, slug) in leading:
                self._leads[reference(AGENT, slug)] = self._agent(slug, config, None, None)
            if config.memory:
                self._note(READS, f"The folder and memory of the agent “{slug}”")
                self._note(CHANGES, f"The folder and memory of the agent “{slug}”, inside Sayso")
        for slug, _ in _of_kind("source", pins):
            self._note(READS, f"The knowledge source “{slug}”")
        if facts.get("builder"):
            self._note(READS, "The account's setup, with no customer data, in a member's own chat")
            self._note(CHANGES, "Drafts in Sayso, and automation if an owner allows it in a chat")
        for effect in sorted(set(facts.get("effects", ())) - self._effects):
            heading, what = _EFFECTS[effect]
            self._note(heading, what, whose).caution = "" if heading == READS else effect

    def compare_with(self, before: "Conduct") -> None:
        for key, line in self._lines.items():
            was = before._lines.get(key)
            line.is_new, line.times_before = was is None, was.times if was else 0
        self.gone = [
            line
            for key, line in before._lines.items()
            if key not in self._lines and (line.tool or line.heading == PAUSES)
        ]

    def mark_acts(self, slug: str, nodes: list[Node]) -> None:
        """Flag the steps of this routine that change or send something, however indirectly."""
        for node in all_nodes(nodes):
            found = reached([f"{slug}/{node.step.id}"], self._leads) & {CHANGES, SENDS}
            node.acts = [] if node.mark == "removed" else sorted(map(str.capitalize, found))

    def _step(
        self, step: Step, place: str, times: float, agents: Mapping[str, AgentConfig]
    ) -> list[str]:
        """Gives what it leads to: headings, and references to agents and routines."""
        match step:
            case language.ToolStep() | language.PollStep():
                return [self._tool(step.tool, place, inf if step.pages else times)]
            case language.RoutineStep():
                return [reference(ROUTINE, step.routine)]
            case language.NotifyStep():
                self._note(SENDS, "A message to your inbox and channels", place, times)
            case language.AskStep() | language.RouterStep(requires_user_input=True):
                self._note(PAUSES, "For a person to answer", place, times)
            case language.WaitStep():
                self._note(PAUSES, f"For {length_in_words(step.seconds)}", place)
            case language.AgentStep() | language.RouterStep() if step.agent in agents:
                chosen = step.tools if isinstance(step, language.AgentStep) else None
                return self._agent(str(step.agent), agents[str(step.agent)], chosen, step.model)
        return []

    def _agent(
        self, slug: str, config: AgentConfig, chosen: Iterable[str] | None, alias: str | None
    ) -> list[str]:
        if model := self._models.get(alias or config.model):
            to = f"the model {model.name} at “{model.provider_id}”"
            self._note(SENDS, f"Its tasks, with the data in them, to {to}")
        place = f"when the agent “{slug}” decides to"
        leads = [
            self._tool(name, place, inf) for name in (config.tools if chosen is None else chosen)
        ]
        return leads + config.uses() if chosen is None else leads

    def _tool(self, name: str, place: str, times: float) -> str:
        tool = self._directory.tool(name)
        heading, _ = _EFFECTS[tool.effect] if tool else (CHANGES, "")
        line = self._note(heading, tool_in_words(name), place, times, name)
        if tool is None:
            line.caution = "unknown effect"
        else:
            self._effects.add(tool.effect)
            line.caution = _EFFECTS[tool.effect][1].lower() if tool.effect in _GRAVE else ""
        return heading

    def _note(
        self, heading: str, what: str, place: str = "", times: float = 0, tool: str = ""
    ) -> Line:
        line = self._lines.setdefault((heading, what, tool), Line(heading, what, tool))
        line.places.append(place)
        line.times += times
        return line


def conduct_in(catalog: Catalog, subject: Subject) -> Conduct:
    """Of the revisions that this catalog chooses."""
    conduct = Conduct(catalog.once(Directory), catalog.once(models_of))
    conduct.add(subject.reference, catalog.closure([subject.reference]), {})
    return conduct


def _place(step: Step, routine: str) -> str:
    if name := step.name:
        return f"at the step “{name}”" + (routine and f" of “{routine}”")
    return routine and f"in the routine “{routine}”"


def _of_kind(kind: str, pins: Pins) -> Iterator[tuple[str, Any]]:
    prefix = reference(kind, "")
    return ((r.removeprefix(prefix), pin.id) for r, pin in pins.items() if r.startswith(prefix))


def _with_times(steps: Iterable[Step], outer: float) -> Iterator[tuple[Step, float]]:
    """Each step, with the most times that one run can reach it."""
    for step in steps:
        times = outer * (step.retries + 1)
        yield step, times
        yield from _with_times(step.children, times * step.most_passes)


def _runs_of_each(
    root: str, routines: Mapping[str, language.Routine], agents: Iterable[AgentConfig]
) -> dict[str, float]:
    """How often one run of the root can start each routine. An agent decides for itself."""
    callers: defaultdict[str, list[tuple[str, float]]] = defaultdict(list)
    for slug, routine in routines.items():
        for step, times in _with_times(routine.steps, 1.0):
            if isinstance(step, language.RoutineStep):
                callers[step.routine].append((slug, times))
    known = {slug: inf for config in agents for slug in config.routines}

    def runs(slug: str) -> float:
        if slug not in known:
            known[slug] = inf  # What a cycle comes to.
            own = float(reference(ROUTINE, slug) == root)
            known[slug] = own + sum(runs(caller) * times for caller, times in callers[slug])
        return known[slug]

    return {slug: runs(slug) for slug in routines}
