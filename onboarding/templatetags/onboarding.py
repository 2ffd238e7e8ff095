from django import template

from onboarding import checklist
from onboarding.samples import records
from routines.definitions import ROUTINE, routine_of
from sayso.accounts.grants import Grant
from sayso.reviews.models import Review
from sayso.runs.models import Run

register = template.Library()
register.simple_tag(checklist.checklist_for)
register.simple_tag(records.has_samples)


@register.simple_tag
def awaits_first_run(grant: Grant, review: Review) -> bool:
    """Whether an owner could start the routine that this review made live, with nothing to type."""
    routine = review.subject
    if not (grant.is_owner and review.status == Review.Status.APPROVED and routine.kind == ROUTINE):
        return False
    if routine.deleted_at or not routine.enabled or routine.live_id is None:
        return False
    inputs = routine_of(routine.live_id).inputs
    has_run = Run.of(grant).filter(subject=routine, mode=Run.Mode.LIVE).exists()
    return not has_run and all("default" in schema for schema in inputs.values())
