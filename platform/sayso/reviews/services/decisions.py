"""Asking for a review and deciding it. This is the only code that moves a live pointer."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.errors import Conflict, Forbidden, Invalid, NotFound
from sayso.inbox.services import entries as inbox
from sayso.reviews.access import reviews
from sayso.reviews.kinds import kind_named
from sayso.reviews.models import Review, Revision, Stamp, Subject
from sayso.reviews.report import Plan, plan_review
from sayso.reviews.services.drafts import lock_configuration
from sayso.reviews.services.staleness import fresh_plan, retire_stale

Status = Review.Status


def access_review(grant: Grant, review_id: UUID) -> Review:
    review = reviews(grant).filter(id=review_id).first()
    if review is None:
        raise NotFound("There is no such review.")
    return review


def request_review(grant: Grant, subject: Subject, note: str, *, alone: bool = False) -> Review:
    """Asking again for the same thing gives the same review."""
    lock_configuration(grant)
    plan = plan_review(grant, subject, alone=alone)
    _require_valid(plan)
    last = subject.reviews.order_by("created_at").last()
    if last and last.status == Status.PENDING and last.basis == plan.basis:
        # What blocks it is not pinned, and may have been put right since.
        last.report = plan.report.model_dump(mode="json")
        return last
    if plan.report.is_empty:
        if last and last.status == Status.APPROVED:
            return last
        raise Conflict(f"The {subject} is live as it stands, so there is nothing to review.")
    subject.reviews.filter(status=Status.PENDING).update(status=Status.STALE)
    review = Review.objects.create(
        account=grant.account,
        subject=subject,
        alone=alone,
        note=note,
        requested_by=grant.actor,
        basis=plan.basis,
        report=plan.report.model_dump(mode="json"),
    )
    about, title = review.about, f"Review the {subject}"
    inbox.resolve(grant.account.id, about)
    body = f"Requested by {grant.actor}."
    inbox.post(grant.account.id, inbox.Kind.REVIEW, title, body, about=about, url=review.path)
    return review


def present_status(review: Review) -> str:
    if review.status == Status.PENDING and fresh_plan(review) is None:
        return Status.STALE
    return review.status


def approve(grant: Grant, review_id: UUID, enable: Collection[str], comment: str) -> Review:
    _require_owner(grant)
    lock_configuration(grant)
    review = access_review(grant, review_id)
    if review.status == Status.APPROVED and not enable:
        return review
    if review.status in (Status.APPROVED, Status.REJECTED):
        raise Conflict(f"This review was {review.status} already. Ask for a new one.")
    plan = fresh_plan(review)
    if plan is None:
        raise Conflict(
            "Something that this review showed has changed since it was requested, so nothing "
            "went live. Ask for a new review of the latest drafts."
        )
    _require_valid(plan)
    if unknown := set(enable) - {staged.id for staged in plan.report.automation}:
        raise Invalid.at("enable", f"This review has no schedule or trigger {min(unknown)}.")
    publish(grant, *plan.changed)
    review.subject.refresh_from_db()
    kind_named(review.subject.kind).approved(grant, review.subject, enable)
    _decide(grant, review, Status.APPROVED, comment)
    retire_stale(grant.account, (subject.reference for subject in (review.subject, *plan.changed)))
    return review


def reject(grant: Grant, review_id: UUID, comment: str) -> Review:
    lock_configuration(grant)
    review = access_review(grant, review_id)
    if review.status == Status.APPROVED:
        raise Conflict("This review was approved already. Roll it back instead.")
    return _decide(grant, review, Status.REJECTED, comment or review.comment)


def publish(grant: Grant, *subjects: Subject) -> None:
    _require_owner(grant)
    for subject in subjects:
        subject.live_id = subject.draft_id
    changed = Subject.objects.filter(id__in=listed((each.id for each in subjects), "uuid"))
    Revision.objects.filter(id__in=changed.values("draft")).update(approved_at=timezone.now())
    changed.update(live=F("draft"))
    Stamp.renew(grant.account.id)


def _require_owner(grant: Grant) -> None:
    if not grant.is_owner:
        raise Forbidden("Only an owner who is signed in can make anything live.")


def _require_valid(plan: Plan) -> None:
    problems = [
        replace(problem, path=f"{part.kind} {part.slug}: {problem.path}")
        for part in plan.report.changes
        for problem in part.problems
    ]
    if problems:
        raise Invalid(f"This cannot go live as it stands. {problems[0]}", problems)


def _decide(grant: Grant, review: Review, status: str, comment: str) -> Review:
    if review.status == Status.PENDING:
        inbox.resolve(grant.account.id, review.about)
    review.status, review.comment = status, comment
    review.decided_by, review.decided_at = grant.actor, timezone.now()
    review.save(update_fields=["status", "comment", "decided_by", "decided_at"])
    return review
