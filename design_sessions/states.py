"""What has become of each item, worked out afresh from the agent as it is now."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from agents.config import live_config
from agents.guidance.artifacts import by_key
from agents.guidance.models import Artifact
from agents.guidance.shapes import QA, SHAPES, Shape, ToolRequirement
from design_sessions.checking.evidence import Grounds
from design_sessions.models import Item


class Status(StrEnum):
    PROPOSED = "proposed"
    NEEDS_OWNER_INPUT = "needs_owner_input"
    STALE = "stale"
    REJECTED = "rejected"
    ROLLED_BACK = "rolled_back"
    LIVE = "live"
    DISABLED = "disabled"
    DRAFT = "draft"
    NEEDS_SETUP = "needs_setup"
    HUMAN_REVIEW = "human_review"
    REMOVED = "removed"
    SUPERSEDED = "superseded"


_DETAILS = {
    Status.PROPOSED: "It waits for an owner.",
    Status.NEEDS_OWNER_INPUT: "It stays a gap until an owner fills in the answer.",
    Status.REJECTED: "An owner turned it down.",
    Status.ROLLED_BACK: "It was applied, and then rolled back.",
    Status.LIVE: "The agent uses it.",
    Status.DISABLED: "It exists, but does nothing until an owner enables it.",
    Status.DRAFT: "It is a draft until an owner approves it.",
    Status.NEEDS_SETUP: "It stays a gap until an owner binds a tool to it.",
    Status.HUMAN_REVIEW: "It is left to a person until an owner binds a tool to it.",
    Status.REMOVED: "The agent no longer has it.",
    Status.SUPERSEDED: "It was applied, and has been changed since.",
}
_AT_ONCE = (
    "It waits for an owner. The agent has this one enabled, so applying takes effect at once."
)


@dataclass(frozen=True)
class State:
    item: Item
    shape: Shape
    artifact: Artifact | None
    status: Status
    detail: str
    changes_what_is_on: bool = False
    """It would change a procedure, workflow or alert that is enabled, with no second approval."""

    @property
    def can_be_applied(self) -> bool:
        return self.status in (Status.PROPOSED, Status.ROLLED_BACK)

    @property
    def is_untouched(self) -> bool:
        """It was applied, and nothing has taken its place."""
        if self.item.is_removal:
            return self.status == Status.REMOVED
        return self.status not in (Status.REMOVED, Status.SUPERSEDED)


def states_of(grounds: Grounds, items: Collection[Item]) -> list[State]:
    artifacts = by_key(grounds.agent, [item.key for item in items])
    return [_state_of(grounds, item, artifacts.get(item.key)) for item in items]


def _state_of(grounds: Grounds, item: Item, artifact: Artifact | None) -> State:
    shape = item.shape
    if item.version_id and artifact:
        status = _applied(grounds, item, shape, artifact)
    elif item.rejected:
        status = Status.REJECTED
    elif isinstance(shape, QA) and not shape.is_usable and not item.is_removal:
        status = Status.NEEDS_OWNER_INPUT
    elif moved := _what_moved(grounds, item, shape, artifact):
        return State(item, shape, artifact, Status.STALE, moved)
    else:
        status = Status.ROLLED_BACK if item.rolled_back else Status.PROPOSED
        live = artifact.in_force if artifact and artifact.enabled else None
        if live and SHAPES[live.kind].starts_disabled:
            return State(item, shape, artifact, status, _AT_ONCE, changes_what_is_on=True)
    return State(item, shape, artifact, status, _DETAILS[status])


def _applied(grounds: Grounds, item: Item, shape: Shape, artifact: Artifact) -> Status:
    live = artifact.in_force
    if item.is_removal:
        return Status.SUPERSEDED if live else Status.REMOVED
    # By its words, since rolling a later change back brings them back as a new version.
    if live is None or (live.kind, live.content) != (item.kind, item.content):
        if artifact.draft_id == item.version_id:
            return Status.DRAFT
        return Status.REMOVED if live is None and artifact.latest.removed else Status.SUPERSEDED
    if not artifact.enabled:
        return Status.DISABLED
    if isinstance(shape, ToolRequirement):
        config = live_config(grounds.agent)
        return Status.LIVE if config and artifact.tool in config.tools else Status(shape.status)
    return Status.LIVE


def _what_moved(grounds: Grounds, item: Item, shape: Shape, artifact: Artifact | None) -> str:
    live = artifact.in_force if artifact else None
    if (live.id if live else None) != item.replaces_id:
        return "What the agent has under this key has changed since this was proposed."
    for evidence in () if item.is_removal else shape.evidence:
        slug = evidence.ref
        is_revised = evidence.kind == "source" and grounds.sources.get(slug) != item.sources[slug]
        if is_revised and not grounds.in_source(evidence):
            return f'Its quote no longer stands in an approved source "{slug}" of this agent.'
    return ""
