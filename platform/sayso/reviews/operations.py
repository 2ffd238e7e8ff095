from datetime import datetime
from typing import Annotated, Any, Self
from uuid import UUID

from django.conf import settings
from pydantic import Field, model_validator

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Conflict, Problem
from sayso.registry.operation import Does, SignedIn, Surface, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, reviews
from sayso.reviews.kinds import kind_named
from sayso.reviews.memo import Memo
from sayso.reviews.models import Review, Revision, Subject
from sayso.reviews.report import plan_review
from sayso.reviews.services import decisions, drafts
from sayso.reviews.services.staleness import fresh_plan

Remark = Annotated[str, Field(max_length=10_000)]
RevisionNumber = Annotated[int, Field(ge=0, lt=2**31)]
_WRITERS = (Scope.ROUTINES_WRITE, Scope.AGENTS_WRITE)
_SUBJECT_FIELDS = ("routine_id", "agent_id", "skill_id", "source_id", "channel_id", "rule_id")


class OneSubject(Request):
    routine_id: Slug | None = None
    agent_id: Slug | None = None
    skill_id: Slug | None = None
    source_id: Slug | None = None
    channel_id: Slug | None = None
    rule_id: Slug | None = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if sum(getattr(self, name) is not None for name in _SUBJECT_FIELDS) != 1:
            raise ValueError(f"Give exactly one of {', '.join(_SUBJECT_FIELDS)}")
        return self

    def subject(self, grant: Grant) -> Subject:
        name = next(name for name in _SUBJECT_FIELDS if getattr(self, name))
        return access_subject(grant, name.removesuffix("_id"), getattr(self, name))


class ReviewRequest(OneSubject):
    note: Remark = Field("", description="What the owner should know. It is shown as yours.")


class OneRevision(OneSubject):
    revision: RevisionNumber


class RevisionQuery(OneSubject, PageRequest):
    pass


class ReviewId(Request):
    review_id: UUID


class Rejection(ReviewId):
    comment: Remark = Field("", description="The requester can read it.")


class Approval(Rejection):
    enable: list[UUID] = Field([], description="The schedules and triggers to turn on.")


class ReviewQuery(PageRequest):
    status: Review.Status | None = None


class ReviewSummary(Result):
    review_id: UUID
    url: str = Field(description="Give this link to the owner.")
    status: str = Field(description="pending, approved, rejected or stale")
    kind: str
    subject: str
    note: str
    comments: list[str] = Field(description="The owner's.")
    requested_by: str
    created_at: datetime
    decided_at: datetime | None

    @classmethod
    def of(cls, review: Review, status: str | None = None, **more: Any) -> Self:
        return cls.from_row(
            review,
            review_id=review.id,
            url=settings.PUBLIC_URL + review.path,
            status=status or review.status,
            kind=review.subject.kind,
            subject=review.subject.slug,
            comments=[review.comment] if review.comment else [],
            **more,
        )


class RequestedReview(ReviewSummary):
    blockers: list[Problem] = Field([], description="What would keep it from running if approved.")


class RevisionSummary(Result):
    revision: int
    author: str
    created_at: datetime
    approved_at: datetime | None
    live: bool

    @classmethod
    def of(cls, subject: Subject, revision: Revision) -> Self:
        return cls.from_row(revision, revision=revision.number, live=subject.live_id == revision.id)


class RevisionText(RevisionSummary):
    text: str


class SavedRevision(Result):
    revision: int


async def _plan_request_ahead(grant: Grant, request: ReviewRequest) -> Memo:
    return await in_thread(Memo.of, lambda: plan_review(grant, request.subject(grant), alone=False))


async def _plan_approval_ahead(grant: Grant, request: Approval) -> Memo:
    return await in_thread(
        Memo.of, lambda: fresh_plan(decisions.access_review(grant, request.review_id))
    )


@operation(
    _WRITERS,
    "reviews request",
    Does.SET,
    before=_plan_request_ahead,
    examples=["--routine-id weekly-report --note 'Adds the top clients'"],
)
def request_review(grant: Grant, request: ReviewRequest, memo: Memo) -> RequestedReview:
    """Ask the owner to approve a draft, and get the link to hand over. Nothing goes live yet.

    The review takes in the drafts that the subject depends on, and a routine's staged schedules
    and triggers. Saving any of them again makes it stale.
    """
    with memo.in_use():
        review = decisions.request_review(grant, request.subject(grant), request.note)
    parts = review.report["changes"] if review.status == Review.Status.PENDING else ()
    blockers = {str(each): each for part in parts for each in part["blockers"]}
    return RequestedReview.of(review, blockers=list(blockers.values()))


@operation(Scope.READ, "reviews get", surfaces=(Surface.AGENTS, Surface.WORKBENCH))
def get_review(grant: Grant, request: ReviewId) -> ReviewSummary:
    """See whether the owner has decided a review, and read their comments."""
    review = decisions.access_review(grant, request.review_id)
    return ReviewSummary.of(review, decisions.present_status(review))


@operation(Scope.READ, "reviews list", surfaces=(Surface.AGENTS, Surface.WORKBENCH))
def list_reviews(grant: Grant, request: ReviewQuery) -> Page[ReviewSummary]:
    """List reviews, newest first."""
    found = reviews(grant).defer("basis", "report")
    if request.status:
        found = found.filter(status=request.status)
    return paginate(found, request, ReviewSummary.of)


@operation(SignedIn.OWNER, "reviews approve", Does.SET, before=_plan_approval_ahead)
def approve_review(grant: Grant, request: Approval, memo: Memo) -> ReviewSummary:
    """Make exactly what the review showed live. It is refused if any of that has moved since."""
    enable = list(map(str, request.enable))
    with memo.in_use():
        review = decisions.approve(grant, request.review_id, enable, request.comment)
    return ReviewSummary.of(review)


@operation(SignedIn.OWNER, "reviews reject", Does.SET)
def reject_review(grant: Grant, request: Rejection) -> ReviewSummary:
    """Turn a review down. The drafts stay as they are."""
    return ReviewSummary.of(decisions.reject(grant, request.review_id, request.comment))


@operation(Scope.READ, "revisions list")
def list_revisions(grant: Grant, request: RevisionQuery) -> Page[RevisionSummary]:
    """List the saved revisions of a routine, agent, skill or knowledge source, newest first."""
    subject = request.subject(grant)
    history = subject.revisions.defer("text")
    return paginate(history, request, lambda r: RevisionSummary.of(subject, r), ["-number"])


@operation(Scope.READ, "revisions get")
def get_revision(grant: Grant, request: OneRevision) -> RevisionText:
    """Read one revision's whole text."""
    subject = request.subject(grant)
    return RevisionText.of(subject, drafts.access_revision(grant, subject, request.revision))


@operation(_WRITERS, "revisions restore", Does.ADD)
def restore_revision(grant: Grant, request: OneRevision) -> SavedRevision:
    """Save an earlier revision again as the draft. What is live does not change."""
    subject = request.subject(grant)
    grant.require(kind_named(subject.kind).write_scope, f"Drafting the {subject}")
    restored = drafts.restore_as_draft(grant, subject, request.revision)
    return SavedRevision(revision=restored.latest.number)


@operation(SignedIn.OWNER, "revisions roll-back", Does.ADD)
def request_rollback(grant: Grant, request: OneRevision) -> ReviewSummary:
    """Open a review that brings back a revision that was live before, and changes nothing else."""
    subject = request.subject(grant)
    old = drafts.access_revision(grant, subject, request.revision)
    if old.approved_at is None or old.id == subject.live_id:
        raise Conflict(f"Revision {old.number} is not one that was live before. Choose another.")
    subject = drafts.restore_as_draft(grant, subject, old.number)
    note = f"Roll back to revision {old.number}."
    return ReviewSummary.of(decisions.request_review(grant, subject, note, alone=True))
