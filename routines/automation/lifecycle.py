"""Saving, approving, enabling and deleting automation. Callers lock the rows that they pass."""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone

from connectors.directory import Directory
from routines.automation import trouble
from routines.automation.access import A, automation_by_routine, automation_of, reached
from routines.automation.addresses import new_address
from routines.automation.checks import checked_definition, require_ahead, template_problems
from routines.automation.definitions import (
    ScheduleDefinition,
    TriggerDefinition,
    schedule_definition,
)
from routines.automation.starter import refusal_in_words
from routines.definitions import routine_of
from routines.language import Routine, prepare_input
from routines.models import WEBHOOK, Automation, Claim, Cursor, Schedule, Trigger
from routines.services.starting import live_pins
from sayso.accounts.grants import Grant, system_grant
from sayso.accounts.scopes import Scope
from sayso.bell import Bell
from sayso.errors import Conflict, Invalid
from sayso.prepared import update_all
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import lock_configuration
from sayso.reviews.services.staleness import retire_stale

MAX_PER_ROUTINE = 2_000
MIN_NOTICE_SECONDS = 60
_ONCE_GRACE = timedelta(minutes=5)
_TIMING = ("cron", "every", "at", "timezone")


def create(
    grant: Grant, kind: type[A], routine: Subject, given: ScheduleDefinition | TriggerDefinition
) -> A:
    definition = checked_definition(grant, routine, given)
    lock_configuration(grant)
    siblings = reached(grant, kind).filter(routine=routine).count()
    automation = unsaved(grant, kind, routine, definition, uuid4(), siblings)
    automation.save(force_insert=True)
    retire_stale(grant.account, [routine.reference])
    return automation


def unsaved(
    grant: Grant,
    kind: type[A],
    routine: Subject,
    definition: dict[str, Any],
    id: UUID,
    siblings: int,
) -> A:
    """`siblings` is how many of its kind the routine has."""
    if siblings >= MAX_PER_ROUTINE:
        raise Conflict(f"A routine may have {MAX_PER_ROUTINE:,} {kind.kind}s. Delete some first.")
    automation = kind(id=id, account=grant.account, routine=routine, draft=definition)
    if isinstance(automation, Trigger):
        new_address(automation)
    return automation


def stage(automation: Automation, definition: dict[str, Any]) -> None:
    automation.draft, automation.revision = definition, automation.revision + 1


def update(
    grant: Grant,
    automation: Automation,
    base_revision: int,
    given: ScheduleDefinition | TriggerDefinition,
) -> None:
    """An owner's change to what is approved applies at once. Anyone else's waits for a review."""
    definition = checked_definition(grant, automation.routine, given)
    _require_revision(automation, base_revision)
    stage(automation, definition)
    if grant.is_owner and automation.live is not None:
        _approve(automation)
    automation.save()
    retire_stale(grant.account, [automation.routine.reference])


def set_enabled(grant: Grant, automation: Automation, enabled: bool, seen: int | None) -> None:
    """`seen` is the revision that an owner read. Without it, a staged change stays staged."""
    if enabled and seen is not None:
        _require_revision(automation, seen)
    if enabled and grant.is_owner and (automation.live is None or seen is not None):
        _approve(automation)
    if enabled:
        _require_ready(automation)
    _switch(automation, enabled)
    automation.save()


def approve_all(grant: Grant, routines: Sequence[Subject], enable: Collection[str]) -> None:
    assert grant.is_owner
    changed: defaultdict[str, list[Automation]] = defaultdict(list)
    for automation in chain(*automation_by_routine(routines, lock=True).values()):
        wanted = str(automation.id) in enable
        if wanted or not automation.approved:
            _approve(automation)
            if wanted:
                _require_ready(automation)
                _switch(automation, True)
            changed[automation.kind].append(automation)
    for of_one_kind in changed.values():
        update_all(of_one_kind)


def reschedule(schedule: Schedule, when: datetime) -> None:
    if not schedule.enabled:
        raise Conflict("Only a schedule that is enabled has a next run to move.")
    require_ahead("when", when, MIN_NOTICE_SECONDS)
    schedule.next_at = when
    schedule.save(update_fields=["next_at"])


def rotate(trigger: Trigger) -> None:
    new_address(trigger)
    _wake(trigger)
    trigger.save()


def follow_connector(account_id: UUID, source: str, parting: str) -> None:
    """Hears that a connector was confirmed or disconnected."""
    triggers = Trigger.objects.filter(account=account_id, source=source)
    for trigger in triggers.select_for_update().order_by("id"):
        # One that is leased may be subscribing at this moment.
        if (trigger.subscription or trigger.leased_until) and not trigger.parting:
            trigger.parting = parting
        trigger.failures = 0
        _wake(trigger)
        trigger.save()


def delete(grant: Grant, automation: Automation) -> None:
    if automation.enabled:
        grant.require(Scope.ACTIVATE, f"Deleting a {automation.kind} that is enabled")
    elif isinstance(automation, Trigger) and automation.waiting:
        grant.require(Scope.ACTIVATE, "Deleting a trigger whose events still wait")
    _remove(automation)
    retire_stale(grant.account, [automation.routine.reference])


def remove_all(routine: Subject) -> None:
    for automation in automation_of(routine, lock=True):
        _remove(automation)
    for memory in (Claim, Cursor):
        memory.objects.filter(routine=routine).delete()


def misfit(routine: Routine, automation: Automation, definition: dict[str, Any]) -> str:
    """Why the routine would refuse the definition's input, if it would."""
    if isinstance(automation, Trigger):
        return " ".join(map(str, template_problems(routine, definition["input"])[:3]))
    try:
        prepare_input(routine, definition["input"])
    except Invalid as refusal:
        return refusal_in_words(refusal)
    return ""


def _require_revision(automation: Automation, revision: int) -> None:
    if revision != automation.revision:
        raise Conflict(
            f"The {automation.kind} is at revision {automation.revision}, not {revision}, so "
            "nothing was changed. Read it again first."
        )


def _require_ready(automation: Automation) -> None:
    if automation.live is None:
        raise Conflict(
            f"No owner has approved this {automation.kind} yet. Ask with `request_review` for "
            "its routine; the owner can enable it there."
        )
    grant, routine = system_grant(automation.account), automation.routine
    live = routine_of(live_pins(grant, routine)[routine.reference].id)
    if reason := misfit(live, automation, automation.live):
        raise Conflict(f"The live routine would refuse this {automation.kind}'s input. {reason}")
    if isinstance(automation, Trigger) and automation.source != WEBHOOK:
        blockers = Directory(grant).event_blockers(automation.source, automation.event)
        if blockers:
            raise Conflict(f"{blockers[0].message} {blockers[0].hint or ''}".strip(), blockers)


def _approve(automation: Automation) -> None:
    before, automation.live = automation.live, automation.draft
    if isinstance(automation, Trigger):
        automation.source = automation.live["source"]
        automation.event = automation.live["event"] or ""
        _wake(automation)
    elif automation.enabled and any(before[name] != automation.live[name] for name in _TIMING):
        assert isinstance(automation, Schedule)
        _plan(automation)


def _switch(automation: Automation, enabled: bool) -> None:
    if automation.enabled == enabled:
        return
    automation.enabled = enabled
    trouble.clear(automation)
    if isinstance(automation, Trigger):
        automation.failures = 0
        if not enabled and automation.live["poll_every"] and not automation.subscription:
            # It forgets its place at once, and a poll that is under way no longer counts.
            automation.listening, automation.poll_state, automation.leased_until = None, None, 0
        _wake(automation)
    elif isinstance(automation, Schedule):
        _plan(automation)


def _plan(schedule: Schedule) -> None:
    definition, now = schedule_definition(schedule.live), timezone.now()
    if not schedule.enabled:
        schedule.next_at = None
    elif not definition.at:
        schedule.next_at = next(definition.timing.after(now))
    elif definition.at < now - _ONCE_GRACE or (
        schedule.firings.filter(due_at__gte=definition.at).exists()
    ):
        raise Conflict(f"The one time of the {schedule} has passed. Give it a new time first.")
    else:
        schedule.next_at = definition.at
    Bell.AUTOMATION.ring()


def _wake(trigger: Trigger) -> None:
    """Have a worker bring its queue and its source into line with what it now says."""
    now = time.time()
    trigger.held, trigger.wake_at = "", now if trigger.enabled and trigger.waiting else None
    trouble.resolve(trigger, trouble.HELD)
    is_needed = trigger.enabled and trigger.source != WEBHOOK
    if is_needed or trigger.listening or trigger.contact_at:
        trigger.contact_at = max(now, trigger.leased_until)
    Bell.AUTOMATION.ring()


def _remove(automation: Automation) -> None:
    trouble.forget(automation)
    if isinstance(automation, Trigger):
        _switch(automation, False)
        automation.deleted = True
        automation.save()
    else:
        automation.delete()
