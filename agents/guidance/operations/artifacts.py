"""One artifact at a time. A design session proposes many together, with evidence."""

from typing import Annotated, Any, Literal, Self

from django.db.models import Q
from pydantic import Field

from agents.config import AGENT
from agents.guidance.artifacts import (
    LISTED,
    PENDING,
    access_artifact,
    access_version,
    artifacts_of,
    shape_of,
    state_of,
)
from agents.guidance.models import Artifact, Version
from agents.guidance.services import changes, editing
from agents.guidance.services.drafts import draft_again, save_drafts
from agents.guidance.shapes import SHAPES, Key
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Conflict, NotFound
from sayso.registry.invoke import validated
from sayso.registry.operation import Does, SignedIn, Surface, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject
from sayso.reviews.models import Review
from sayso.reviews.operations import Remark, ReviewId, ReviewSummary, RevisionNumber
from sayso.reviews.services.decisions import access_review
from sayso.reviews.services.drafts import lock_configuration

KindName = Literal["qa", "procedure", "workflow", "alert", "voice", "tool_requirement"]
_BOTH = (Surface.AGENTS, Surface.WORKBENCH)


class ArtifactId(Request):
    agent_id: Slug
    artifact_key: Key

    def find(self, grant: Grant) -> Artifact:
        return access_artifact(access_subject(grant, AGENT, self.agent_id), self.artifact_key)

    def lock(self, grant: Grant) -> Artifact:
        lock_configuration(grant)
        return self.find(grant)


class ArtifactRevision(ArtifactId):
    revision: RevisionNumber


class ArtifactReading(ArtifactId):
    revision: RevisionNumber | None = Field(None, description="To read it in place of the draft.")


class ArtifactQuery(PageRequest):
    agent_id: Slug
    kind: KindName | None = None
    query: str = Field("", max_length=200, description="Part of its key, title or question.")
    pending: bool = Field(False, description="Only those with a draft that is not live.")


class NewDraft(Request):
    agent_id: Slug
    kind: KindName
    artifact: dict[str, Any] = Field(description="With its `artifact_key`: see the page guidance.")
    base_revision: RevisionNumber | None = Field(None, description="To replace one: what you read.")


class ChangeRequest(Request):
    agent_id: Slug
    artifact_keys: Annotated[list[Key], Field(max_length=5000)] | None = Field(
        None, description="By default, all that have a draft."
    )
    note: Remark = ""


class Enabling(ArtifactId):
    enabled: bool


class Binding(ArtifactId):
    tool: str | None = Field(None, max_length=300, description="CONNECTOR.TOOL. Null unbinds.")


class ArtifactSummary(Result):
    artifact_key: str
    kind: str
    label: str
    state: str = Field(description="draft (never live), disabled, live or removed")
    pending: bool = Field(description="Its draft differs from what is live.")
    removing: bool = Field(description="Its draft is a removal.")
    revision: int = Field(description="The draft's.")
    live_revision: int | None
    tool: str | None
    gap: str | None = Field(description="needs_owner_input, needs_setup or human_review")

    @classmethod
    def of(cls, artifact: Artifact, **more: Any) -> Self:
        status = getattr(shape_of(artifact.latest), "status", None)
        return cls(
            artifact_key=artifact.key,
            kind=artifact.latest.kind,
            label=artifact.latest.label,
            state=state_of(artifact),
            pending=artifact.is_pending,
            removing=artifact.latest.removed,
            revision=artifact.latest.number,
            live_revision=artifact.in_force.number if artifact.in_force else None,
            tool=artifact.tool or None,
            gap=None if status == "answered" or artifact.tool else status,
            **more,
        )


class WholeArtifact(ArtifactSummary):
    draft: dict[str, Any]
    live: dict[str, Any] | None


@operation(Scope.READ, "artifacts list", surfaces=_BOTH)
def list_artifacts(grant: Grant, request: ArtifactQuery) -> Page[ArtifactSummary]:
    """List an agent's Q&A, procedures, workflows, alerts, voice and tool requirements."""
    found = artifacts_of(access_subject(grant, AGENT, request.agent_id))
    found = found.filter(PENDING if request.pending else LISTED)
    if request.kind:
        found = found.filter(draft__kind=request.kind)
    if words := request.query.strip():
        found = found.filter(Q(key__icontains=words) | Q(draft__label__icontains=words))
    return paginate(found, request, ArtifactSummary.of, ["key"])


@operation(Scope.READ, "artifacts get", surfaces=_BOTH)
def get_artifact(grant: Grant, request: ArtifactReading) -> WholeArtifact:
    """Read one of an agent's artifacts, as drafted and as live, without quotes from customers."""
    artifact, number = request.find(grant), request.revision
    draft = artifact.latest if number is None else access_version(artifact, number)
    live = artifact.in_force
    return WholeArtifact.of(artifact, draft=_fields(draft), live=live and _fields(live))


def _fields(version: Version) -> dict[str, Any]:
    return shape_of(version).without_transcripts().model_dump(mode="json")


@operation(Scope.AGENTS_WRITE, "artifacts save", Does.ADD)
def save_artifact(grant: Grant, request: NewDraft) -> ArtifactSummary:
    """Save the whole draft of one artifact. To propose many, use a design session."""
    agent = access_subject(grant, AGENT, request.agent_id)
    shape = validated(SHAPES[request.kind], request.artifact)
    return ArtifactSummary.of(editing.save_one(grant, agent, shape, request.base_revision))


@operation(Scope.AGENTS_WRITE, "artifacts remove", Does.REMOVE)
def remove_artifact(grant: Grant, request: ArtifactId) -> ArtifactSummary:
    """Draft an artifact's removal. One that is live stays so until an owner approves that."""
    artifact = request.lock(grant)
    return ArtifactSummary.of(save_drafts(grant, artifact.agent, (), [artifact.key])[artifact.key])


@operation(Scope.AGENTS_WRITE, "artifacts restore", Does.ADD)
def restore_artifact(grant: Grant, request: ArtifactRevision) -> ArtifactSummary:
    """Save an earlier revision of an artifact as its draft. What is live does not change."""
    return ArtifactSummary.of(editing.restore(grant, request.lock(grant), request.revision))


@operation(Scope.AGENTS_WRITE, "artifacts request-review", Does.SET)
def request_artifact_review(grant: Grant, request: ChangeRequest) -> ReviewSummary:
    """Ask the owner to approve drafts of artifacts. No other draft goes live with them."""
    agent = access_subject(grant, AGENT, request.agent_id)
    return _summary(changes.request_change(grant, agent, request.artifact_keys, request.note))


@operation(SignedIn.OWNER, "artifacts approve", Does.SET)
def approve_artifact(grant: Grant, request: ArtifactRevision) -> ReviewSummary:
    """Make the draft that you have read live, through a review of it alone."""
    artifact = request.lock(grant)
    if request.revision != artifact.latest.number:
        raise Conflict(f'"{artifact.key}" has a newer draft, so nothing went live. Read it first.')
    return _summary(changes.approve_now(grant, artifact.agent, [artifact.key]))


@operation(SignedIn.OWNER, "artifacts roll-back", Does.ADD)
def request_artifact_rollback(grant: Grant, request: ArtifactRevision) -> ReviewSummary:
    """Open a review that brings back a revision of an artifact that was live before."""
    artifact, number = request.lock(grant), request.revision
    old = access_version(artifact, number)
    if old.approved_at is None or old.id == artifact.live_id:
        raise Conflict(f"Revision {number} is not one that was live before. Choose another.")
    earlier, remove = ([], [artifact.key]) if old.removed else ([old], [])
    draft_again(grant, artifact.agent, earlier, remove)
    note = f"Roll back to revision {number}."
    return _summary(changes.request_change(grant, artifact.agent, [artifact.key], note))


@operation(SignedIn.OWNER, "artifacts roll-back-change", Does.ADD)
def request_change_rollback(grant: Grant, request: ReviewId) -> ReviewSummary:
    """Open a review that undoes all that an approved review of artifacts changed."""
    subject = access_review(grant, request.review_id).subject
    if subject.kind != changes.CHANGE:
        raise NotFound("That review is not of an agent's artifacts.")
    return _summary(changes.request_undo(grant, subject.change))


@operation(SignedIn.OWNER, "artifacts set-enabled", Does.SET)
def set_artifact_enabled(grant: Grant, request: Enabling) -> ArtifactSummary:
    """Have chats use a live artifact, or stop them. Procedures, workflows and alerts start off."""
    changes.set_enabled(grant, artifact := request.lock(grant), request.enabled)
    return ArtifactSummary.of(artifact)


@operation(SignedIn.OWNER, "artifacts bind-tool", Does.SET)
def bind_required_tool(grant: Grant, request: Binding) -> ArtifactSummary:
    """Say which of the live agent's tools meets a tool requirement."""
    editing.bind(artifact := request.lock(grant), request.tool)
    return ArtifactSummary.of(artifact)


def _summary(review: Review | None) -> ReviewSummary:
    if review is None:
        raise Conflict("That is live as it stands, so there is nothing to review.")
    return ReviewSummary.of(review)
