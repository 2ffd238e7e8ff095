from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q
from pydantic import Field

from routines.automation import memory
from routines.automation.cursors import is_held
from routines.definitions import ROUTINE
from routines.language import FOREVER, BatchStep, format_duration
from routines.models import Claim, Cursor
from routines.operations.routines import RoutineId
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import PageRequest
from sayso.registry.searching import Searched, search
from sayso.registry.shapes import Result
from sayso.reviews.access import access_subject
from sayso.reviews.models import Subject

MOST_COUNTED = 10_000


class StepId(RoutineId):
    step_id: str = Field(max_length=64)


class KeyQuery(PageRequest, StepId):
    query: str = Field("", max_length=200, description="Part of a key.")
    state: Claim.State | None = None


class Reset(StepId):
    keys: bool = Field(True, description="Forget its keys, so that items can be processed again.")
    cursor: bool = Field(True, description="Have a poll begin again, as its `start` says.")


class KeyId(StepId):
    claim_id: int = Field(ge=0, lt=2**63)


class CursorState(Result):
    tool: str
    position: Any = Field(description="Shown only to an owner who is signed in.")
    moved_at: datetime | None
    held_by_run: UUID | None


class StepMemory(Result):
    step_id: str
    kind: str | None = Field(description="Null if the routine no longer has the step.")
    once: str | None
    keys: int
    by_state: dict[str, int]
    more: bool = Field(
        description=f"Whether a state has over the {MOST_COUNTED:,} that are counted."
    )
    cursors: list[CursorState]


class RoutineMemory(Result):
    steps: list[StepMemory]


class ClaimedKey(Result):
    claim_id: int
    key: str
    state: Claim.State
    claimed_at: datetime
    attempts: int
    run_id: UUID


class Resumed(Result):
    resumed: int


@operation(Scope.READ, "step-memory get")
def get_routine_memory(grant: Grant, request: RoutineId) -> RoutineMemory:
    """See how many keys each `once` or `poll` step has claimed, and when its cursor last moved."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    steps = memory.remembering_steps(routine)
    return RoutineMemory(steps=[_memory(grant, routine, id, step) for id, step in steps.items()])


def _memory(grant: Grant, routine: Subject, id: str, step: BatchStep | None) -> StepMemory:
    claims = Claim.objects.filter(routine=routine, step=id)
    counts = {s: claims.filter(state=s)[: MOST_COUNTED + 1].count() for s in Claim.State.values}
    by_state = {state: min(count, MOST_COUNTED) for state, count in counts.items() if count}
    once = step.once if step else None
    return StepMemory(
        step_id=id,
        kind=step.kind if step else None,
        once=None if once is None else "forever" if once == FOREVER else format_duration(once),
        keys=sum(by_state.values()),
        by_state=by_state,
        more=max(counts.values()) > MOST_COUNTED,
        cursors=[
            CursorState.from_row(
                cursor,
                position=cursor.position if grant.is_owner else None,
                held_by_run=cursor.run_id if is_held(cursor) else None,
            )
            for cursor in Cursor.objects.filter(routine=routine, step=id, moved_at__isnull=False)
        ],
    )


@operation(SignedIn.OWNER, "step-memory keys", Does.READ_CUSTOMER_DATA)
def list_claimed_keys(grant: Grant, request: KeyQuery) -> Searched[ClaimedKey]:
    """List the keys that a step has claimed, newest first."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    found = memory.claims_of(routine, request.step_id).defer("item", "trail")
    named = Q(key__icontains=words) if (words := request.query.strip()) else Q()
    if request.state:
        found = found.filter(state=request.state)
    order = ["-claimed_at", "-id"]
    return search(
        found, named, request, lambda row: ClaimedKey.from_row(row, claim_id=row.id), order
    )


@operation(SignedIn.OWNER, "step-memory reset", Does.REMOVE)
def reset_routine_memory(grant: Grant, request: Reset) -> Result:
    """Make a step forget its keys, its cursor or both. Later runs may repeat what it has done."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    memory.reset(routine, request.step_id, claims=request.keys, cursor=request.cursor)
    return Result()


@operation(SignedIn.OWNER, "step-memory release", Does.REMOVE)
def release_claimed_key(grant: Grant, request: KeyId) -> Result:
    """Make a step forget one key, so that its item is processed when it is next seen."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    memory.release(routine, request.step_id, request.claim_id)
    return Result()


@operation(SignedIn.OWNER, "step-memory resume", Does.SET)
def resume_given_up_items(grant: Grant, request: StepId) -> Resumed:
    """Have a poll's next run resume the items that it gave up on."""
    routine = access_subject(grant, ROUTINE, request.routine_id)
    return Resumed(resumed=memory.resume_given_up(routine, request.step_id))
