"""Firing the schedules that are due."""

import time
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from routines.automation import trouble
from routines.automation.definitions import ScheduleDefinition, schedule_definition
from routines.automation.starter import Paused, Starter, refusal_in_words, turn_ends
from routines.models import Firing, Schedule
from sayso.errors import SaysoError
from sayso.runs.models import Run

LATE_AFTER = timedelta(seconds=60)
STUCK_AFTER = timedelta(hours=1)
_HICCUP = timedelta(seconds=5)
_AT_ONCE = 10

Outcome = Firing.Outcome


@transaction.atomic
def fire_due() -> None:
    """As many as one turn allows. The row lock keeps other workers off each of them."""
    deadline, starter = turn_ends(), Starter()
    due = Schedule.objects.filter(next_at__lte=timezone.now()).order_by("next_at")
    locked = due.select_related("routine", "account__hold").select_for_update(
        skip_locked=True, of=["self"]
    )
    for schedule in locked[:_AT_ONCE]:
        _fire(schedule, starter)
        if time.monotonic() > deadline:
            break


def _fire(schedule: Schedule, starter: Starter) -> None:
    assert schedule.next_at is not None
    definition, first, now = schedule_definition(schedule.live), schedule.next_at, timezone.now()
    # One catch-up stands for all that were missed. It is the last, so that `since` to `due_at`
    # covers them all.
    due = definition.timing.latest(first, now)
    if not schedule.firings.filter(due_at=due).exists():
        late = now - first > (LATE_AFTER if due == first else _HICCUP)
        firing = Firing(schedule=schedule, due_at=due, late=late, outcome=Outcome.SKIPPED)
        _start(firing, definition, starter)
        if late:
            overdue = (
                f"It was due at {first.astimezone(definition.zone):%Y-%m-%d %H:%M %Z}, when Sayso "
                "was not running or was too busy. One late firing stands for all that were missed."
            )
            firing.reason = f"{firing.reason} {overdue}".strip()
            trouble.tell(schedule, trouble.LATE, "was overdue", overdue)
        elif due != first:
            merged = "It also stands for firings of the last few seconds, when Sayso was busy."
            firing.reason = f"{firing.reason} {merged}".strip()
        firing.save(force_insert=True)
    schedule.next_at = next(definition.timing.after(due), None)
    schedule.enabled = schedule.next_at is not None
    schedule.save(update_fields=["next_at", "enabled", "trouble"])


def _start(firing: Firing, definition: ScheduleDefinition, starter: Starter) -> None:
    schedule = firing.schedule
    started = schedule.firings.filter(run__isnull=False).order_by("-due_at")
    last = started.values_list("run_id", "run__status", "created_at").first()
    if last and not definition.allow_overlap and _is_going(schedule, *last):
        firing.reason = "The last run was still going."
        if timezone.now() - last[2] > STUCK_AFTER:
            stuck = "It is skipped until its last run ends. That run may be waiting for an answer."
            trouble.report(schedule, "is overdue", stuck)
        return
    since = _since(schedule, started) if last else None
    try:
        firing.run = starter.start(
            schedule, definition.input, due_at=firing.due_at, since=since, zone=definition.zone
        )
    except SaysoError as refusal:
        firing.reason = refusal_in_words(refusal)
        if not isinstance(refusal, Paused):
            firing.outcome = Outcome.FAILED
        # An owner who paused things knows, but a schedule's only firing must not pass unseen.
        if firing.outcome == Outcome.FAILED or definition.at:
            trouble.report(schedule, "could not start its run", firing.reason)
    else:
        firing.outcome = Outcome.STARTED
        trouble.clear(schedule)


def _retries(schedule: Schedule, since: datetime) -> QuerySet[Run]:
    later = Run.objects.filter(subject_id=schedule.routine_id, created_at__gte=since)
    return later.filter(predecessor__isnull=False)


def _is_going(schedule: Schedule, run_id: object, status: str, fired_at: datetime) -> bool:
    """The run, or a retry of it."""
    if status in (*Run.UNFINISHED, Run.Status.SUCCEEDED):
        return status != Run.Status.SUCCEEDED
    retries = _retries(schedule, fired_at).filter(status__in=Run.UNFINISHED)
    return any(retry.origin == str(run_id) for retry in retries.only("lineage"))


def _since(schedule: Schedule, started: QuerySet[Firing]) -> datetime | None:
    """When its last successful run was due. One that a retry mended counts."""
    good = started.filter(run__status=Run.Status.SUCCEEDED).first()
    mended = _retries(schedule, good.created_at if good else schedule.created_at)
    origins = [run.origin for run in mended.filter(status=Run.Status.SUCCEEDED).only("lineage")]
    found = [good, started.filter(run_id__in=origins).first() if origins else None]
    return max((firing.due_at for firing in found if firing), default=None)


def runs_looked_back_on(schedule: Schedule) -> set[UUID | None]:
    """Those that its next firing reads: the last, and the one that gives `since`."""
    started = schedule.firings.filter(run__isnull=False).order_by("-due_at")
    ids, since = started.values_list("run_id", flat=True), _since(schedule, started)
    return {ids.first(), ids.filter(due_at=since).first() if since else None}
