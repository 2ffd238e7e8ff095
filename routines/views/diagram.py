"""A routine as a flow of boxes, which reviews mark with changes and runs with progress."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from routines import language
from routines.language import Routine, Step, Template, walk
from routines.language.wording import (
    Piece,
    condition_in_words,
    counted,
    length_in_words,
    name_of,
    pieces_of,
    reference_in_words,
    selector_in_words,
    shortened,
    spaced,
    tool_in_words,
)

ICONS = {
    "agent": "bot",
    "ask": "user",
    "condition": "git-branch",
    "foreach": "layers",
    "loop": "repeat",
    "notify": "bell",
    "parallel": "git-fork",
    "poll": "refresh-cw",
    "router": "split",
    "routine": "workflow",
    "script": "code",
    "sequence": "list-ordered",
    "tool": "wrench",
    "value": "braces",
    "wait": "clock",
}
MANY_STEPS = 24
"""Past this many, a diagram says less about each step."""
_FORKS = (language.ConditionStep, language.RouterStep, language.ParallelStep)
_WIDEST = 4


@dataclass
class Lane:
    key: str
    """What tells it from the other lanes of its step, in any revision."""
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
    differences: list[Any] = field(default_factory=list)
    acts: list[str] = field(default_factory=list)
    """Whether it "Changes" or "Sends" anything, on the pages that work that out."""
    progress: Any = field(default=None)

    @property
    def icon(self) -> str:
        return ICONS.get(self.step.kind, "circle")

    @property
    def name(self) -> str:
        return name_of(self.step)

    @property
    def shape(self) -> str:
        return "fork" if isinstance(self.step, _FORKS) else "frame" if self.lanes else "leaf"

    @property
    def span(self) -> int:
        return sum(lane.span for lane in self.lanes) or 1

    @property
    def policy(self) -> list[str]:
        step = self.step
        parts = [
            *_limits(step),
            step.retries and f"up to {step.retries + 1} attempts",
            step.timeout and f"stops after {length_in_words(step.timeout)}",
            step.continue_on_error and "the run goes on if it fails",
        ]
        return [part for part in parts if isinstance(part, str)]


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
        summary, excerpt = _describe(step)
        lanes = [
            Lane(key, label, _nodes(inner, f"{prefix}{step.id}/", room), note)
            for key, label, inner, note in _lanes(step)
        ]
        nodes.append(Node(step, prefix + step.id, summary, shortened(excerpt, room), lanes))
    return nodes


def _lanes(step: Step) -> list[tuple[str, str, Iterable[Step], str]]:
    match step:
        case language.ParallelStep():
            return [(branch.id, "", [branch], "") for branch in step.branches]
        case language.ConditionStep():
            return [("yes", "Yes", step.steps, ""), ("no", "No", step.otherwise, "")]
        case language.RouterStep():
            return [
                (name, name + ", or anything else" * (name == step.default), r.steps, r.description)
                for name, r in step.routes.items()
            ]
    return [("", "", step.children, "")] if step.children else []


def _describe(step: Step) -> tuple[str, list[Piece]]:
    """What it does, in words, and the text that it does it with."""
    match step:
        case language.AgentStep():
            return f"Asks the agent “{step.agent}”", _text(step.task)
        case language.ToolStep():
            return f"Uses {tool_in_words(step.tool)}", _text(step.arguments)
        case language.ValueStep():
            return "Puts a result together", _text(step.value)
        case language.ScriptStep():
            return "Works something out with a script", []
        case language.RoutineStep():
            return f"Runs the routine “{step.routine}”", _text(step.input)
        case language.NotifyStep():
            return "Notifies you", _text(step.title)
        case language.AskStep():
            return "Waits for a person to answer", _text(step.question)
        case language.WaitStep():
            return f"Waits for {length_in_words(step.seconds)}", []
        case language.ParallelStep():
            return "Does these at the same time", []
        case language.ConditionStep():
            return _tested("Checks whether", step.test, "this holds")
        case language.RouterStep(selector=language.Expression() as selector):
            if said := selector_in_words(selector.source):
                return f"Takes one route, by {said}", []
            return "Takes one route, by this formula", [Piece(selector.source, "code")]
        case language.RouterStep():
            chooser = f"The agent “{step.agent}”" if step.agent else "A person"
            return f"{chooser} chooses one route", _text(step.task)
        case language.LoopStep(until=language.Expression() as until):
            return _tested("Repeats until", until, "this holds")
        case language.LoopStep():
            return f"Repeats {counted(step.max_iterations, 'time')}", []
        case language.ForeachStep() if step.items.is_one_reference:
            items = reference_in_words(step.items.references[0].text)
            return f"For each {spaced(step.alias)} in {items}", []
        case language.ForeachStep():
            return f"For each {spaced(step.alias)} of these", _text(step.items)
        case language.PollStep():
            found = f"For each new {spaced(step.alias)} from {tool_in_words(step.tool)}"
            return found, _text(step.arguments)
    return "Does these in order", []


def _text(template: Template | None) -> list[Piece]:
    return pieces_of(template.source) if template else []


def _tested(start: str, test: language.Expression, otherwise: str) -> tuple[str, list[Piece]]:
    said = condition_in_words(test.source)
    return f"{start} {said or otherwise}", [] if said else [Piece(test.source, "code")]


def _limits(step: Step) -> Iterator[str]:
    match step:
        case language.BatchStep():
            if step.max_items is not None:
                yield f"at most {step.max_items:,}"
            yield f"{step.concurrency} at a time"
            if step.once == language.FOREVER:
                yield "never the same one twice"
            elif step.once:
                yield f"not the same one again within {length_in_words(step.once)}"
        case language.LoopStep(until=language.Expression()):
            yield f"at most {counted(step.max_iterations, 'time')}"
        case language.AskStep():
            if step.choices:
                yield " / ".join(step.choices)
            if step.expires:
                then = f"“{language.as_text(step.default)}”" if step.has_default else "it fails"
                yield f"{then} after {length_in_words(step.expires)} with no answer"
        case language.AgentStep(model=str(alias)) | language.RouterStep(model=str(alias)):
            yield f"on the model “{alias}”"
        case language.ToolStep(pages=language.Pages(max_items=int(most))):
            yield f"at most {counted(most, 'item')}"
