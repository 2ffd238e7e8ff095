"""Deleting what is past an account's retention, but nothing that is still needed.

Each generator yields after one short transaction. The ledger and the audit log are never touched.
"""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.conversations.models import Conversation, Message
from design_sessions.models import Comparison
from routines.automation.definitions import Rule
from routines.automation.firings import runs_looked_back_on
from routines.models import Claim, Firing, Schedule, Trigger, TriggerEvent
from sales.messaging.models import FollowUp, Outgoing
from sales.messaging.services.limits import limits_of
from sales.models import Change
from sales.services import changes
from sayso.inbox.models import InboxEntry
from sayso.installation.models import Retention
from sayso.runs.models import Run

_ROWS_AT_ONCE, _RUNS_AT_ONCE, _CHATS_AT_ONCE = 300, 25, 10


def prune(policy: Retention) -> Iterator[int]:
    for days, pruner in (
        (policy.transcript_days, _transcripts),
        (policy.run_days, _runs),
        (policy.event_days, _events),
    ):
        if days:
            yield from pruner(policy.account_id, timezone.now() - timedelta(days=days))


def _chunks(rows: QuerySet[Any], size: int) -> Iterator[QuerySet[Any]]:
    """In order, so that rows which must be kept are passed only once."""
    rest = rows = rows.order_by("created_at", "id")
    while some := list(rest.values_list("created_at", "id")[:size]):
        yield rows.filter(id__in=[id for _, id in some])
        at, last = some[-1]
        rest = rows.filter(created_at__gte=at).exclude(created_at=at, id__lte=last)


def _runs(account_id: UUID, before: datetime) -> Iterator[int]:
    """A run and its retries share their journals, so they go together, by the last one's age."""
    old = Run.objects.filter(account=account_id, created_at__lt=before, ended_at__lt=before)
    # Whatever comes to be needed later in the pass is newer than `before`.
    needed = _needed_runs(account_id)
    for chunk in _chunks(old, _RUNS_AT_ONCE):
        with transaction.atomic():
            # The lock is the one that a retry takes.
            lines = dict(chunk.select_for_update().values_list("id", "lineage"))
            retries = Run.objects.filter(predecessor__in=lines)
            retried, doomed = set(retries.values_list("predecessor", flat=True)), list[UUID]()
            for last, earlier in lines.items():
                line = [*map(UUID, earlier), last]
                if last not in retried and needed.isdisjoint(line):
                    doomed += line
            Run.objects.filter(id__in=doomed).delete()
        yield len(doomed)
    told = InboxEntry.objects.filter(account=account_id, run_id__isnull=False)
    for chunk in _chunks(told.filter(resolved_at__lt=before), _ROWS_AT_ONCE):
        yield chunk.delete()[0]


def _needed_runs(account_id: UUID) -> set[UUID | None]:
    needed = set[UUID | None]()
    unsettled = Claim.objects.filter(routine__account=account_id).exclude(
        state__in=(Claim.State.DONE, Claim.State.EXISTED)
    )
    for run_id, trail in unsettled.values_list("run_id", "trail").distinct():
        needed |= {run_id, *(UUID(earlier) for earlier, _ in trail)}
    for schedule in Schedule.objects.filter(account=account_id):
        needed |= runs_looked_back_on(schedule)
    unresolved = InboxEntry.objects.filter(account=account_id, resolved_at=None)
    needed.update(unresolved.values_list("run_id", flat=True))
    in_turn = Conversation.objects.filter(account=account_id, run_id__isnull=False)
    needed.update(Message.objects.filter(conversation__in=in_turn).values_list("run_id", flat=True))
    return needed


def _events(account_id: UUID, before: datetime) -> Iterator[int]:
    for trigger in list(Trigger.objects.filter(account=account_id, live__isnull=False)):
        rate = Rule.of(trigger.live).definition.rate
        needed = Q(outcome=TriggerEvent.Outcome.WAITING) | Q(run__status__in=Run.UNFINISHED)
        if rate:
            needed |= Q(started_at__gt=time.time() - rate.seconds)
        old = trigger.events.filter(created_at__lt=before).exclude(needed)
        for chunk in _chunks(old, _ROWS_AT_ONCE):
            yield chunk.delete()[0]
    firings = Firing.objects.filter(schedule__account=account_id, run=None, created_at__lt=before)
    for chunk in _chunks(firings, _ROWS_AT_ONCE):
        yield chunk.delete()[0]


def _transcripts(account_id: UUID, before: datetime) -> Iterator[int]:
    idle = Conversation.objects.filter(account=account_id, last_message_at__lt=before, run_id=None)
    for chunk in _chunks(idle.exclude(taken_by=Conversation.NOBODY_YET), _CHATS_AT_ONCE):
        with transaction.atomic():
            changes.lock(account_id)
            ids = set(chunk.select_for_update().values_list("id", flat=True))
            ids -= _with_outreach(account_id, ids) | _in_replay(ids)
            # A turn's journal holds what was said in it.
            turns = Message.objects.filter(conversation__in=ids).values("run_id")
            Run.objects.filter(id__in=turns, ended_at__isnull=False).delete()
            matters = [f"conversation:{id}" for id in ids]
            InboxEntry.objects.filter(account=account_id, about__in=matters).delete()
            _blank_in_feed(ids)
            Conversation.objects.filter(id__in=ids).delete()
        yield len(ids)


def _blank_in_feed(ids: set[UUID]) -> None:
    """The feed of Sales quotes customers. Its rows stay, for readers that are behind."""
    clients = Conversation.objects.filter(id__in=ids).values("client_id")
    quoting = changes.CHAT_EVENTS
    for change in list(Change.objects.filter(client_id__in=clients, event__in=quoting)):
        if UUID(change.payload["conversation_id"]) in ids:
            change.payload["text"] = ""
            change.save(update_fields=["payload"])


def _in_replay(ids: set[UUID]) -> set[UUID]:
    unfinished = Q(live_run__status__in=Run.UNFINISHED) | Q(proposed_run__status__in=Run.UNFINISHED)
    replayed = Comparison.objects.filter(unfinished, message__conversation__in=ids)
    return set(replayed.values_list("message__conversation", flat=True))


def _with_outreach(account_id: UUID, ids: set[UUID]) -> set[UUID]:
    """Something is yet to be sent in them, or was sent lately and counts toward the cap."""
    lately = timezone.now() - timedelta(days=limits_of(account_id).per_days)
    unsent = Q(status__in=(*Outgoing.UNSENT, *Outgoing.UNDER_WAY))
    messages = Outgoing.objects.filter(unsent | Q(is_outreach=True, sent_at__gt=lately))
    return {
        id
        for rows in (messages, FollowUp.objects.all())
        for id in rows.filter(thread__conversation__in=ids).values_list(
            "thread__conversation", flat=True
        )
    }
