"""Turning the events that wait into runs."""

import asyncio
import sys
import time
from importlib import import_module

from django.db import transaction

from routines.automation import trouble
from routines.automation.definitions import Rate, Rule
from routines.automation.starter import Paused, Starter, refusal_in_words, turn_ends
from routines.models import Trigger, TriggerEvent
from sayso.errors import Conflict, Failure, Invalid

_AT_ONCE = 25
_LOOK_AGAIN_S = 2.0

Outcome = TriggerEvent.Outcome


class _RateReached(Exception):
    pass


async def load_filters() -> None:
    """Importing CEL would hold the loop for a third of a second, so a thread does that first."""
    if "cel" not in sys.modules:
        due = Trigger.objects.filter(wake_at__isnull=False).values_list("live", flat=True)
        if any(live and live["filter"] for live in due.order_by("wake_at")[:_AT_ONCE]):
            await asyncio.to_thread(import_module, "cel.stdlib")


@transaction.atomic
def dispatch_due() -> None:
    """As many as one turn allows. A trigger with more goes to the back of the line."""
    deadline, starter = turn_ends(), Starter()
    due = Trigger.objects.filter(wake_at__lte=time.time()).order_by("wake_at")
    locked = due.select_related("routine", "account__hold").select_for_update(
        skip_locked=True, of=["self"]
    )
    for trigger in locked[:5]:
        _dispatch(trigger, starter, deadline)
        if time.monotonic() > deadline:
            break


def _dispatch(trigger: Trigger, starter: Starter, deadline: float) -> None:
    rule, was_held = Rule.of(trigger.live), trigger.held
    rate = rule.definition.rate
    room = _room(trigger, rate) if rate else _AT_ONCE
    waiting = trigger.events.filter(outcome=Outcome.WAITING).order_by("id")
    trigger.held, trigger.wake_at = "", time.time()
    try:
        for event in waiting.defer("payload")[:_AT_ONCE]:  # Each may be a megabyte.
            _handle(event, rule, starter, may_start=room > 0)
            room -= event.outcome == Outcome.STARTED
            trigger.waiting -= 1
            if time.monotonic() > deadline:
                break
    except _RateReached:
        assert rate is not None
        trigger.held = f"The rate limit is {rate.words}."
        trigger.wake_at = _room_at(trigger, rate)
    except Conflict as refusal:
        trigger.held, trigger.wake_at = refusal.message, time.time() + _LOOK_AGAIN_S
        if trigger.held != was_held and not isinstance(refusal, Paused):
            body = f"{trigger.held} Its events wait, and none is lost."
            trouble.tell(trigger, trouble.HELD, "cannot start its runs", body)
    else:
        if not waiting.exists():
            trigger.waiting, trigger.wake_at = 0, None
    if was_held and not trigger.held:
        trouble.resolve(trigger, trouble.HELD)
    trigger.save(update_fields=["waiting", "held", "wake_at"])


def _room(trigger: Trigger, rate: Rate) -> int:
    return rate.runs - trigger.events.filter(started_at__gt=time.time() - rate.seconds).count()


def _room_at(trigger: Trigger, rate: Rate) -> float:
    starts = trigger.events.filter(started_at__isnull=False).order_by("-started_at")
    oldest = starts.values_list("started_at", flat=True)[rate.runs - 1]
    return (oldest or 0) + rate.seconds


def _handle(event: TriggerEvent, rule: Rule, starter: Starter, *, may_start: bool) -> None:
    names = {"event": event.payload}
    try:
        if rule.filter and not rule.filter.holds(names):
            event.outcome, event.reason = Outcome.FILTERED, "It did not match the filter."
        elif not may_start:
            raise _RateReached
        else:
            event.run = starter.start(event.trigger, rule.input.render(names), depth=event.depth)
            event.outcome, event.started_at = Outcome.STARTED, time.time()
    except Failure as failure:
        _fail(event, failure.message, failure.detail)
    except Invalid as refusal:
        _fail(event, "The routine refused the input.", refusal_in_words(refusal))
    event.save(update_fields=["outcome", "reason", "detail", "run", "started_at"])


def _fail(event: TriggerEvent, reason: str, detail: str) -> None:
    event.outcome, event.reason, event.detail = Outcome.FAILED, reason, detail
    body = f"{reason} Its log has each such event, which can be tried again after a fix."
    trouble.tell(event.trigger, trouble.EVENTS, "could not use an event", body)
