"""Looking at, and resetting, what a routine's steps remember."""

from django.db.models import QuerySet

from routines.automation.claims import about_given_up, lock_memory
from routines.automation.cursors import is_held
from routines.definitions import routine_of
from routines.language import BatchStep, walk
from routines.models import Claim, Cursor
from sayso.errors import Conflict, NotFound
from sayso.inbox.services import entries as inbox
from sayso.reviews.models import Subject
from sayso.runs.models import Run

State = Claim.State


def remembering_steps(routine: Subject) -> dict[str, BatchStep | None]:
    """By id. None is a step that is gone, whose memory is still kept."""
    gone = set(Cursor.objects.filter(routine=routine).values_list("step", flat=True))
    # From each step to the next, since DISTINCT would read every key.
    claimed = Claim.objects.filter(routine=routine).order_by("step").values_list("step", flat=True)
    id: str | None = ""
    while (id := claimed.filter(step__gt=id).first()) is not None:
        gone.add(id)
    return dict.fromkeys(sorted(gone)) | {
        step.id: step
        for revision_id in filter(None, (routine.draft_id, routine.live_id))
        for step in walk(routine_of(revision_id).steps)
        if isinstance(step, BatchStep) and step.keeps_state
    }


def claims_of(routine: Subject, step: str) -> QuerySet[Claim]:
    if step not in remembering_steps(routine):
        raise NotFound(f'The {routine} has no step "{step}" that remembers anything.')
    return Claim.objects.filter(routine=routine, step=step)


def reset(routine: Subject, step: str, *, claims: bool, cursor: bool) -> None:
    lock_memory(routine.id)
    keys, cursors = claims_of(routine, step), Cursor.objects.filter(routine=routine, step=step)
    _require_idle(keys)
    if any(map(is_held, cursors.filter(run_id__isnull=False))):
        raise _in_use()
    if claims:
        keys.delete()
        _resolve(routine, step)
    if cursor:
        cursors.update(position=None, begun=False, moved_at=None)


def release(routine: Subject, step: str, claim_id: int) -> None:
    lock_memory(routine.id)
    claim = claims_of(routine, step).filter(id=claim_id)
    _require_idle(claim)
    if not claim.delete()[0]:
        raise NotFound("The step has no such key.")
    if not claims_of(routine, step).filter(state=State.GIVEN_UP).exists():
        _resolve(routine, step)


def resume_given_up(routine: Subject, step: str) -> int:
    _resolve(routine, step)
    given_up = claims_of(routine, step).filter(state=State.GIVEN_UP)
    return given_up.update(state=State.PENDING, attempts=0)


def _require_idle(claims: QuerySet[Claim]) -> None:
    holders = claims.filter(state=State.HELD).values("run_id")
    if Run.objects.filter(id__in=holders, status__in=Run.UNFINISHED).exists():
        raise _in_use()


def _in_use() -> Conflict:
    return Conflict("A run is using this now. Let it end, or cancel it, and try again.")


def _resolve(routine: Subject, step: str) -> None:
    inbox.resolve(routine.account_id, about_given_up(routine.id, step))
