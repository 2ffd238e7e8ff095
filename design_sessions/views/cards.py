"""One item as the review page shows it: beside its evidence and what it replaces."""

from dataclasses import dataclass

from agents.guidance.artifacts import shape_of
from agents.guidance.quotes import Excerpt
from agents.guidance.shapes import QA, Evidence, Shape
from design_sessions.checking.evidence import Grounds, conversation_of
from design_sessions.services.sessions import with_quotes
from design_sessions.states import State
from sayso.yaml_text import as_yaml

_NOT_CONTENT = {"artifact_key", "evidence", "rationale"}


@dataclass(frozen=True)
class Cited:
    evidence: Evidence
    stands: bool | None = None
    """None if it cannot be checked."""
    excerpt: Excerpt | None = None


@dataclass(frozen=True)
class Card:
    state: State
    cited: list[Cited]
    before: str
    after: str

    @property
    def needs_confirming(self) -> bool:
        return any(each.evidence.kind == "owner" and not each.stands for each in self.cited)

    @property
    def displaces_draft(self) -> bool:
        artifact = self.state.artifact
        return self.state.can_be_applied and artifact is not None and artifact.is_pending


def cards_of(grounds: Grounds, states: list[State]) -> list[Card]:
    items = [state.item for state in states]
    quoted = with_quotes(grounds, items) if grounds.reads_transcripts else {}
    cards = []
    for state in states:
        item, shape = state.item, quoted.get(state.item.key, state.shape)
        # Once it is applied, it is compared with what it did replace.
        now = state.artifact.in_force if state.artifact else None
        replaced = item.replaces if item.version_id else now
        before = _content(shape_of(replaced)) if replaced else ""
        if item.is_removal:
            cards.append(Card(state, [], before, ""))
        else:
            cited = [_cited(grounds, state, each) for each in shape.evidence]
            cards.append(Card(state, cited, before, _content(shape)))
    grounds.audit_reads()
    return cards


def _cited(grounds: Grounds, state: State, evidence: Evidence) -> Cited:
    if evidence.kind == "owner":
        is_answer = isinstance(state.shape, QA) and evidence.quote == state.shape.answer
        return Cited(evidence, bool(state.item.version_id) or (state.item.by_owner and is_answer))
    if evidence.kind == "source":
        excerpt = grounds.in_source(evidence)
        return Cited(evidence, excerpt is not None, excerpt)
    if evidence.quote and (conversation_id := conversation_of(evidence)):
        return Cited(evidence, grounds.in_transcript(conversation_id, evidence.quote))
    return Cited(evidence)


def _content(shape: Shape) -> str:
    return as_yaml(shape.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_CONTENT))
