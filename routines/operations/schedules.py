from datetime import datetime
from itertools import islice
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from routines.automation import lifecycle
from routines.automation.access import access, reached
from routines.automation.checks import checked_timing
from routines.automation.definitions import Moment, ScheduleDefinition, Timed, schedule_definition
from routines.automation.states import Presenter, ScheduleState
from routines.automation.timing import instant
from routines.definitions import ROUTINE
from routines.models import Firing, Schedule
from routines.operations.automation import AutomationQuery, Revising, Switch, page_of_states
from routines.operations.routines import RoutineId
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result
from sayso.reviews.access import access_subject


class ScheduleId(Request):
    schedule_id: UUID


class TimingQuery(Timed):
    after: Moment | None = Field(None, description="In ISO 8601. By default, now.")
    count: int = Field(5, ge=1, le=1000)


class NewSchedule(ScheduleDefinition, RoutineId):
    pass


class ScheduleUpdate(ScheduleDefinition, Revising, ScheduleId):
    pass


class ScheduleSwitch(Switch, ScheduleId):
    pass


class NextRun(ScheduleId):
    when: Moment = Field(description="ISO 8601 or Unix time, 60 seconds or more ahead.")


class FiringQuery(PageRequest, ScheduleId):
    pass


class Instants(Result):
    instants: list[str]
    description: str
    runs_per_month: float


class FiringLine(Result):
    due_at: datetime
    created_at: datetime
    outcome: str = Field(description="started, skipped or failed")
    late: bool
    reason: str
    run_id: UUID | None
    run_status: str | None


@operation(Scope.READ, "schedules preview", examples=["--cron '0 9 * * 1-5' --count 3"])
def preview_schedule(grant: Grant, request: TimingQuery) -> Instants:
    """See a timing in words, and the instants at which it would fire. It saves nothing."""
    timed = checked_timing(grant, request)
    after = instant(timed.after or timezone.now().replace(microsecond=0), timed.zone)
    coming = [timed.at] if timed.at and timed.at > after else timed.timing.after(after)
    return Instants(
        instants=[at.astimezone(timed.zone).isoformat() for at in islice(coming, timed.count)],
        description=timed.timing.words,
        runs_per_month=round(timed.timing.per_month, 1),
    )


@operation(
    Scope.ROUTINES_WRITE,
    "schedules create",
    Does.ADD,
    examples=["weekly-report --cron '0 9 * * 1' --timezone Europe/Lisbon"],
)
def create_routine_schedule(grant: Grant, request: NewSchedule) -> ScheduleState:
    """Stage a schedule for a routine. It is disabled, and fires only once an owner approves it.

    Give one of `cron`, `every` and `at`. `request_review` of the routine takes it in.
    """
    routine = access_subject(grant, ROUTINE, request.routine_id)
    return Presenter(grant).schedule(lifecycle.create(grant, Schedule, routine, request))


@operation(Scope.ROUTINES_WRITE, "schedules update", Does.REMOVE)
def update_routine_schedule(grant: Grant, request: ScheduleUpdate) -> ScheduleState:
    """Replace a schedule's whole definition. The approved one goes on firing until a review."""
    schedule = access(grant, Schedule, request.schedule_id, lock=True)
    lifecycle.update(grant, schedule, request.base_revision, request)
    return Presenter(grant).schedule(schedule)


@operation(Scope.READ, "schedules get")
def get_routine_schedule(grant: Grant, request: ScheduleId) -> ScheduleState:
    """Read a schedule, with its next firings and what it should cost each month."""
    return Presenter(grant).schedule(access(grant, Schedule, request.schedule_id))


@operation(Scope.READ, "schedules list")
def list_routine_schedules(grant: Grant, request: AutomationQuery) -> Page[ScheduleState]:
    """List schedules, newest first."""
    return page_of_states(grant, reached(grant, Schedule), request, Presenter.schedule)


@operation(Scope.ACTIVATE, "schedules set-enabled", Does.REMOVE)
def set_routine_schedule_enabled(grant: Grant, request: ScheduleSwitch) -> ScheduleState:
    """Turn an approved schedule on, so that it starts live runs, or off. Ask the owner first."""
    schedule = access(grant, Schedule, request.schedule_id, lock=True)
    lifecycle.set_enabled(grant, schedule, request.enabled, request.revision)
    return Presenter(grant).schedule(schedule)


@operation(Scope.ACTIVATE, "schedules reschedule", Does.REMOVE)
def reschedule_next_run(grant: Grant, request: NextRun) -> ScheduleState:
    """Move an enabled schedule's next run. Its usual timing goes on from then."""
    schedule = access(grant, Schedule, request.schedule_id, lock=True)
    zone = schedule_definition(schedule.live or schedule.draft).zone
    lifecycle.reschedule(schedule, instant(request.when, zone))
    return Presenter(grant).schedule(schedule)


@operation(Scope.ROUTINES_WRITE, "schedules delete", Does.REMOVE)
def delete_routine_schedule(grant: Grant, request: ScheduleId) -> Result:
    """Delete a schedule. One that is enabled needs `activate` too. Its runs stay."""
    lifecycle.delete(grant, access(grant, Schedule, request.schedule_id, lock=True))
    return Result()


@operation(Scope.READ, "schedules firings")
def list_schedule_firings(grant: Grant, request: FiringQuery) -> Page[FiringLine]:
    """List a schedule's firings, newest first, each with its run or why it started none."""

    def line(firing: Firing) -> FiringLine:
        return FiringLine.from_row(firing, run_status=firing.run and firing.run.status)

    firings = access(grant, Schedule, request.schedule_id).firings.select_related("run")
    return paginate(firings, request, line, ["-due_at"])
