"""A review that can no longer be approved says so, and leaves the inbox."""

from collections.abc import Iterable

from sayso.accounts.grants import system_grant
from sayso.accounts.models import Account
from sayso.database import HasKeyIn, listed
from sayso.inbox.services import entries as inbox
from sayso.reviews.models import Review
from sayso.reviews.report import Plan, plan_review


def fresh_plan(review: Review) -> Plan | None:
    """What approving it would do, or None if that is not what it showed."""
    if review.status != Review.Status.PENDING or review.subject.deleted_at:
        return None
    plan = plan_review(system_grant(review.account), review.subject, alone=review.alone)
    return plan if plan.basis == review.basis else None


def retire_stale(account: Account, moved: Iterable[str]) -> None:
    """Call once these subjects or connectors have changed. Approval does not rely on it."""
    pending = Review.objects.filter(account=account, status=Review.Status.PENDING)
    resting = pending.filter(HasKeyIn("basis", listed(moved)))
    for review in resting.select_related("account", "subject").defer("report"):
        if fresh_plan(review) is None and pending.filter(id=review.id).update(
            status=Review.Status.STALE
        ):
            inbox.resolve(account.id, review.about)
