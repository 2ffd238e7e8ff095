"""A proposal as a client sends it. Its entries are read one by one, so one mistake hides none."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, ValidationError, WithJsonSchema

from agents.guidance.shapes import (
    QA,
    Alert,
    Evidence,
    Procedure,
    Shape,
    ToolRequirement,
    Voice,
    Workflow,
)
from sayso.bounded import first_mistakes
from sayso.errors import Problem, TooLarge
from sayso.registry.invoke import problem_of
from sayso.registry.shapes import Request

MAX_ITEMS = 2000
LISTS: dict[str, type[Shape]] = {
    "qa": QA,
    "procedures": Procedure,
    "workflows": Workflow,
    "alerts": Alert,
    "tool_requirements": ToolRequirement,
}
# Spelt out in full, the nested shapes would crowd a model's context on every call.
Entries = Annotated[list[Any], WithJsonSchema({"type": "array", "items": {"type": "object"}})]


class Proposal(Request):
    qa: Entries = Field(
        [],
        description="Stable facts: {artifact_key, question, answer, status: answered|"
        "needs_owner_input, missing_information, evidence: [{kind: source|owner|conversation, "
        "ref, quote}]}. Any entry of any list may have evidence and a rationale.",
    )
    procedures: Entries = Field(
        [], description="Applied with judgment: {artifact_key, title, when, instructions, steps}"
    )
    workflows: Entries = Field(
        [],
        description="Fixed forms: {artifact_key, title, when, words, fields: [{name, prompt, type: "
        "text|email|phone|number|integer|date|yes_no|choice|message, required, choices, next}], "
        "completion, hand_over}",
    )
    alerts: Entries = Field(
        [],
        description="Call a person: {artifact_key, title, hand_over, and any of words, judgment, "
        "no_answer, form_value: {workflow, field, equals|contains|above|below}}",
    )
    tool_requirements: Entries = Field(
        [], description="{artifact_key, title, description, status: needs_setup|human_review}"
    )
    voice: Annotated[Any, WithJsonSchema({"type": "object"})] = Field(
        None, description="{tone, guidance, avoid}"
    )
    remove: list[str] = Field(
        [], description="Keys to withdraw from the session, or else to take from the live agent."
    )


@dataclass
class Entry:
    path: str
    key: str
    shape: Shape | None
    """None if it is malformed."""
    evidence: dict[int, Evidence]
    """What is well formed of it, by position."""
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    """By source: the revision in which its quotes were found."""

    @classmethod
    def of(cls, path: str, shape: Shape) -> "Entry":
        evidence = dict(enumerate(shape.evidence))
        return cls(path, shape.artifact_key, shape, evidence, list(shape.problems()))


def read_entries(proposal: Proposal) -> list[Entry]:
    given = [
        (f"{name}[{index}]", kind, data)
        for name, kind in LISTS.items()
        for index, data in enumerate(getattr(proposal, name))
    ]
    if proposal.voice:
        given.append(("voice", Voice, proposal.voice))
    require_room(len(given) + len(proposal.remove))
    return [read_entry(*each) for each in given]


def require_room(items: int) -> None:
    if items > MAX_ITEMS:
        raise TooLarge(f"A design session holds at most {MAX_ITEMS:,} items. Split the proposal.")


def read_entry(path: str, kind: type[Shape], data: Any) -> Entry:
    if not isinstance(data, dict) and not kind.bare:
        return Entry(path, "", None, {}, [Problem("", f"Give the {kind.noun} as an object.")])
    try:
        return Entry.of(path, kind.model_validate(data))
    except ValidationError as error:
        problems = [problem_of(kind, each) for each in first_mistakes(error, 50)]
    fields = data if isinstance(data, dict) else {}
    key = str(fields.get("artifact_key", fields.get("artifactKey", ""))).strip().lower()
    return Entry(path, key, None, dict(_well_formed(fields.get("evidence"))), problems)


def _well_formed(evidence: Any) -> Iterator[tuple[int, Evidence]]:
    for position, each in enumerate(evidence[:20] if isinstance(evidence, list) else ()):
        try:
            yield position, Evidence.model_validate(each)
        except ValidationError:
            continue
