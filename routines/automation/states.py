"""Schedules and triggers as callers see them. Nothing here is secret, or customer data."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain, islice
from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from pydantic import Field

from routines.automation.access import automation_of
from routines.automation.definitions import Rule, TriggerDefinition, schedule_definition
from routines.automation.firings import LATE_AFTER
from routines.automation.starter import why_paused
from routines.automation.timing import MONTH
from routines.definitions import routine_of
from routines.language import uses
from routines.models import WEBHOOK, Automation, Schedule, Trigger
from routines.services.costs import average_costs
from sayso.accounts.grants import Grant
from sayso.registry.shapes import Result
from sayso.reviews.catalog import load_revisions
from sayso.reviews.memo import kept
from sayso.reviews.models import Subject

NEXT_FIRINGS = 5


class MonthlyCost(Result):
    """In US dollars. The account's spending limits apply whatever this says."""

    runs: float | None = Field(description="For a trigger, the most that its rate limit allows.")
    expected: float | None = Field(description="From recent live runs. Null until there are some.")
    at_most: float | None = Field(description="If every run reached the routine's `max_cost`.")
    per_run: float | None
    max_per_run: float


class AutomationState(Result):
    routine_id: str
    enabled: bool
    approved: bool = Field(description="False while this definition waits for an owner.")
    revision: int
    description: str
    live: dict[str, Any] | None = Field(
        description="The approved definition, given when it differs. It is the one that fires."
    )
    paused: str | None = Field(description="Why it starts no run although it is enabled.")
    trouble: str | None
    monthly_cost: MonthlyCost
    page: str = Field(description="Its page in the dashboard.")
    input: Any


class ScheduleState(AutomationState):
    kind: Literal["schedule"] = "schedule"
    schedule_id: UUID
    cron: str | None
    every: str | None
    at: str | None
    timezone: str
    allow_overlap: bool
    next_run_at: datetime | None
    overdue: bool = Field(description="It is due, and no worker has fired it.")
    next_firings: list[str] = Field(description="Of this definition, were it enabled.")

    @property
    def id(self) -> UUID:
        return self.schedule_id


class TriggerState(AutomationState):
    kind: Literal["trigger"] = "trigger"
    trigger_id: UUID
    source: str
    event: str | None
    parameters: dict[str, Any]
    filter: str | None
    rate_limit: str | None
    signature: str | None
    wait_seconds: int
    poll_every: str | None
    listening: bool = Field(description="It is enabled, and has reached its source if it must.")
    waiting: int = Field(description="How many events wait.")
    held: str | None = Field(description="Why they wait.")

    @property
    def id(self) -> UUID:
        return self.trigger_id


class Presenter:
    """Works out each routine's cost once, however many of its schedules are shown."""

    def __init__(self, grant: Grant, routines: Sequence[Subject] = ()) -> None:
        """The `routines` that will be asked about are read together."""
        self._grant = grant
        self._per_run: dict[UUID, tuple[float | None, float]] = {}
        self._read_costs(routines)

    def state(self, automation: Automation) -> ScheduleState | TriggerState:
        if isinstance(automation, Schedule):
            return self.schedule(automation)
        assert isinstance(automation, Trigger)
        return self.trigger(automation)

    def schedule(self, schedule: Schedule) -> ScheduleState:
        definition, now, due = schedule_definition(schedule.draft), timezone.now(), schedule.next_at
        timing = definition.timing
        if due and schedule.approved:
            coming = chain([due], timing.after(due))
        else:
            ahead = [definition.at] if definition.at and definition.at > now else []
            coming = chain(ahead, timing.after(now))
        return ScheduleState(
            **self._shared(schedule),
            schedule_id=schedule.id,
            description=timing.words,
            monthly_cost=self._monthly_cost(schedule, timing.per_month),
            next_run_at=due,
            overdue=due is not None and now - due > LATE_AFTER,
            next_firings=[
                at.astimezone(definition.zone).isoformat(timespec="seconds")
                for at in islice(coming, NEXT_FIRINGS)
            ],
        )

    def trigger(self, trigger: Trigger) -> TriggerState:
        definition = Rule.of(trigger.draft).definition
        most = (rate := definition.rate) and rate.runs * MONTH.total_seconds() / rate.seconds
        held = trigger.held if trigger.enabled else "The trigger is not enabled."
        return TriggerState(
            **self._shared(trigger),
            trigger_id=trigger.id,
            description=source_in_words(definition),
            monthly_cost=self._monthly_cost(trigger, most or None, is_bound=True),
            listening=trigger.enabled and trigger.listening == trigger.wanted,
            waiting=trigger.waiting,
            held=held if held and trigger.waiting else None,
        )

    def _read_costs(self, routines: Sequence[Subject]) -> None:
        """What one run of each one's draft usually costs, and may cost."""
        load_revisions(each.draft_id for each in routines)
        limits = {each.id: _max_cost(each.draft_id) for each in routines if each.draft_id}
        usual = average_costs(self._grant, [each for each in routines if limits[each.id]])
        self._per_run |= {id: (usual.get(id) if most else 0, most) for id, most in limits.items()}

    def _monthly_cost(
        self, automation: Automation, runs: float | None, *, is_bound: bool = False
    ) -> MonthlyCost:
        if automation.routine_id not in self._per_run:
            self._read_costs([automation.routine])
        usual, most = self._per_run[automation.routine_id]
        return MonthlyCost(
            runs=runs and round(runs, 1),
            expected=None if is_bound or runs is None or usual is None else round(runs * usual, 6),
            at_most=None if runs is None else round(runs * most, 2),
            per_run=usual,
            max_per_run=most,
        )

    def _shared(self, automation: Automation) -> dict[str, Any]:
        return {
            **automation.draft,
            "routine_id": automation.routine.slug,
            "enabled": automation.enabled,
            "approved": automation.approved,
            "revision": automation.revision,
            "live": None if automation.approved else automation.live,
            "paused": (automation.enabled and why_paused(automation)) or None,
            "trouble": automation.trouble or None,
            "page": settings.PUBLIC_URL + automation.path,
        }


@kept(4096)
def _max_cost(revision_id: UUID) -> float:
    routine = routine_of(revision_id)
    used = uses(routine)
    return routine.limits.max_cost if used.agents or used.routines else 0


def source_in_words(definition: TriggerDefinition) -> str:
    if definition.source == WEBHOOK:
        return "When an event is posted to its secret URL"
    return f'When "{definition.source}" reports "{definition.event}"'


def live_in_words(automation: Automation) -> str | None:
    if automation.live is None:
        return None
    if isinstance(automation, Schedule):
        return schedule_definition(automation.live).timing.words
    return source_in_words(Rule.of(automation.live).definition)


def states_of(grant: Grant, routine: Subject) -> list[ScheduleState | TriggerState]:
    return list(map(Presenter(grant).state, automation_of(routine)))
