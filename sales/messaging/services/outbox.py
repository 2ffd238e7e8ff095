"""Putting messages in the outbox, and people's decisions about them. Hold the lock of Sales."""

import time
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.config import AGENT
from sales.messaging.config import CHANNEL, RULE
from sales.messaging.models import Channel, Outgoing, OutreachLimits
from sales.messaging.services import limits
from sales.messaging.services.channels import live_rows
from sales.messaging.services.threads import route
from sales.models import Client
from sayso.accounts.grants import Grant
from sayso.inbox.services import entries as inbox
from sayso.reviews.access import subjects

Status = Outgoing.Status
REASONS = {
    "opted_out": "The client has opted out of outreach.",
    "sample": "The client is sample data, so nothing is ever sent to them.",
    "cap_reached": "The client has had as much outreach as the limits allow.",
    "no_channel": "No live channel reaches the client.",
    "channel_off": "Its channel is turned off.",
    "rule_off": "Its follow-up rule is turned off.",
    "address_changed": "The client's email address has changed since.",
    "no_longer_needed": "The customer replied or ordered first.",
    "quiet_hours": "It waits for the quiet hours to end, and is then sent. Do not send it again.",
    "stopped": "It waits, because an owner has stopped everything.",
    "needs_approval": "It waits for a person to approve it.",
    "discarded": "A person discarded it.",
}
_DRAFTS = "outbox:drafts"


def messages(grant: Grant) -> QuerySet[Outgoing]:
    if grant.agent_ids is None:
        return Outgoing.of(grant)
    return Outgoing.of(grant).filter(
        Q(channel=None) | Q(channel__subject__in=subjects(grant, CHANNEL)),
        Q(thread=None) | Q(thread__conversation__agent__in=subjects(grant, AGENT)),
        Q(rule=None) | Q(thread__isnull=False) | Q(rule__in=subjects(grant, RULE)),
    )


def add_outreach(
    client: Client,
    among: QuerySet[Channel],
    *,
    as_draft: bool,
    any_channel: bool = False,
    **fields: Any,
) -> Outgoing:
    """It is recorded whatever becomes of it, so that the outbox shows what was suppressed."""
    message = Outgoing(account=client.account, client=client, is_outreach=True, **fields)
    if found := route(client, among):
        message.channel, message.thread = found[0].row, found[1]
    if as_draft and (found or any_channel) and not client.opted_out:
        mark(message, Status.DRAFT, "needs_approval")
        title = "Messages to customers wait for approval"
        url = "/outbox/?status=draft"
        inbox.post(client.account_id, inbox.Kind.OUTBOX, title, about=_DRAFTS, url=url)
    else:
        release(message)
    return message


def approve(message: Outgoing) -> None:
    """A draft may be older than any channel that reaches its client."""
    among = live_rows().filter(account=message.account_id)
    if not message.channel_id and (found := route(message.client, among)):
        message.channel, message.thread = found[0].row, found[1]
    release(message)


def release(message: Outgoing) -> None:
    """Queue it, if the limits allow. They are checked again at the moment of sending."""
    message.failures = 0
    reason = limits.forbids(message.client, message.id) if message.is_outreach else ""
    if reason := reason or ("" if message.channel_id else "no_channel"):
        mark(message, Status.SUPPRESSED, reason)
    elif not waits_for_quiet_hours(message):
        mark(message, Status.QUEUED, "stopped" if message.account.stopped else "", time.time())


def waits_for_quiet_hours(message: Outgoing) -> bool:
    if end := message.is_outreach and limits.quiet_until(message.account, timezone.now()):
        mark(message, Status.QUEUED, "quiet_hours", end.timestamp())
    return bool(end)


def mark(
    message: Outgoing, status: str, reason: str = "", due_at: float | None = None, detail: str = ""
) -> None:
    message.status, message.due_at = status, due_at
    message.reason, message.detail = reason, detail or REASONS.get(reason, "")
    message.save()


def close_all(account_id: UUID, unsent: QuerySet[Outgoing], reason: str) -> None:
    if unsent.update(status=Status.SUPPRESSED, reason=reason, detail=REASONS[reason], due_at=None):
        tidy_inbox(account_id)


def set_limits(account_id: UUID, values: dict[str, Any]) -> OutreachLimits:
    saved, _ = OutreachLimits.objects.update_or_create(account_id=account_id, defaults=values)
    held = Outgoing.objects.filter(account=account_id, status=Status.QUEUED, reason="quiet_hours")
    held.update(due_at=time.time())
    return saved


def tidy_inbox(account_id: UUID) -> None:
    if not Outgoing.objects.filter(account=account_id, status=Status.DRAFT).exists():
        inbox.resolve(account_id, _DRAFTS)
