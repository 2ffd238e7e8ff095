"""Sending what is due in the outbox. A claim is committed first, so nothing goes out twice."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.conversations.models import Message
from agents.conversations.services import add_message
from sales.messaging.channels.kind import Blocked, Parcel
from sales.messaging.models import Channel, FollowUp, Outgoing
from sales.messaging.services import limits, silences
from sales.messaging.services.channels import Configured, live_channel
from sales.messaging.services.opt_outs import unsubscribe_url
from sales.messaging.services.outbox import mark, waits_for_quiet_hours
from sales.messaging.services.replies import SAYSO
from sales.messaging.services.threads import locked, open_thread, thread_at
from sales.services import changes, clients
from sayso.inbox.channels.transport import SEND_SECONDS, Undelivered
from sayso.inbox.services import entries as inbox
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.retrying import backoff
from sayso.outbound.secrets import UnreadableSecret

logger = logging.getLogger(__name__)
T = TypeVar("T")
Status = Outgoing.Status
MAX_TRIES = 10
_LONGEST_WAIT_S = 3600


@dataclass(frozen=True)
class Claimed:
    message: Outgoing
    channel: Configured
    parcel: Parcel
    is_last_part: bool


def due() -> QuerySet[Outgoing]:
    running = Outgoing.objects.filter(account__stopped=False, account__suspended=False)
    return running.filter(due_at__lte=time.time(), account__hold=None)


@transaction.atomic
def claim(account_id: UUID, message_id: UUID) -> Claimed | None:
    """Only one worker gets it, and only if it may still be sent."""
    changes.lock(account_id)
    if (message := due().select_related("client", "account").filter(id=message_id).first()) is None:
        return None
    channel = live_channel(message.channel_id)
    if message.status == Status.SENDING:
        _give_up(message, Undelivered("Sayso stopped while it was sending.", maybe_sent=True))
    elif channel is None:
        mark(message, Status.SUPPRESSED, "channel_off")
    elif reason := _forbids(message, channel):
        mark(message, Status.SUPPRESSED, reason)
    elif (later := _turn_of(message, channel)) > time.time():
        mark(message, Status.QUEUED, message.reason, later, message.detail)
    elif not waits_for_quiet_hours(message):
        return _begin(message, channel)
    return None


def _forbids(message: Outgoing, channel: Configured) -> str:
    address = message.client.email_key
    if channel.kind.by_email and (
        not address or (message.thread and message.thread.address != address)
    ):
        return "address_changed"
    if message.is_outreach:
        return limits.forbids(message.client, message.id, count_queued=False)
    return ""


def _turn_of(message: Outgoing, channel: Configured) -> float:
    """Replies keep their order, also when an earlier one has to be tried again."""
    if message.thread and not message.is_outreach:
        earlier = message.thread.outgoing.filter(number__lt=message.number or 0)
        if earlier.filter(due_at__isnull=False, is_outreach=False).exists():
            return max(time.time() + 1, channel.row.paused_until)
    return channel.row.paused_until


def _begin(message: Outgoing, channel: Configured) -> Claimed:
    client, address = message.client, message.client.email_key or ""
    thread = message.thread or thread_at(channel, address) or open_thread(channel, client, address)
    message.thread, message.claim, message.sent_at = thread, uuid4(), timezone.now()
    mark(message, Status.SENDING, due_at=time.time() + SEND_SECONDS + 30)
    parts = channel.kind.split(message.text)
    parcel = Parcel(
        message.id,
        thread.address,
        parts[message.parts_sent],
        message.subject,
        thread.context,
        message.by_person,
        unsubscribe_url(client.id) if message.is_outreach else "",
    )
    return Claimed(message, channel, parcel, message.parts_sent + 1 == len(parts))


async def attempt(work: Callable[[], Awaitable[T]], seconds: float) -> T | Undelivered:
    """Talk to a channel's server. Whatever goes wrong comes back in Sayso's own words."""
    try:
        async with asyncio.timeout(seconds):
            return await work()
    except Undelivered as failure:
        return failure
    except (BlockedAddress, UnreadableSecret) as error:
        return Undelivered(error.message, lasting=True)
    except TimeoutError:
        return Undelivered(f"No answer came in {seconds} s.", maybe_sent=True)
    except Exception as error:
        # The error's own text could quote a message or a secret address.
        logger.error("A customers' channel raised %s.", type(error).__name__)
        return Undelivered("Sayso failed while it talked to the server.", maybe_sent=True)


async def send(claimed: Claimed) -> None:
    channel = claimed.channel

    async def deliver() -> None:
        if channel.pushes:
            await channel.kind.send(channel.settings, channel.secret, claimed.parcel)

    _record(claimed, await attempt(deliver, SEND_SECONDS))


@transaction.atomic
def _record(claimed: Claimed, failure: Undelivered | None) -> None:
    changes.lock(claimed.message.account_id)
    ours = Outgoing.objects.filter(id=claimed.message.id, claim=claimed.message.claim)
    if (message := ours.filter(status=Status.SENDING).first()) is None:
        return
    if failure is None and claimed.is_last_part:
        _arrived(message)
    elif failure is None:
        message.parts_sent += 1
        mark(message, Status.QUEUED, due_at=time.time())
    elif isinstance(failure, Blocked):
        mark(message, Status.FAILED, "blocked", detail=failure.message)
        clients.opt_out(message.client)
    elif failure.maybe_sent or failure.lasting or message.failures + 1 >= MAX_TRIES:
        _give_up(message, failure)
    else:
        pause = backoff(message.failures + 1, first=2, longest=_LONGEST_WAIT_S, growth=3)
        again = time.time() + min(failure.wait or pause, _LONGEST_WAIT_S)
        if failure.wait:
            Channel.objects.filter(id=claimed.channel.row.id).update(paused_until=again)
        message.failures += 1
        mark(message, Status.QUEUED, "retrying", again, failure.message)


def _arrived(message: Outgoing) -> None:
    thread = message.thread
    assert thread is not None
    if message.number is None:
        # The agent sees it when the customer answers. With its number, it is not queued again.
        conversation = locked(thread.conversation_id)
        message.number = conversation.last_number + 1
        message.save(update_fields=["number"])
        role = Message.Role.OPERATOR if message.by_person else Message.Role.AGENT
        add_message(conversation, role, message.text, author=message.author)
        thread.settled = False
        thread.context |= {"subject": message.subject, "references": []} if message.subject else {}
        thread.save(update_fields=["settled", "context"])
    elif thread.conversation.asked_through > message.number:
        # The customer has written again while it was on its way, so they are not silent.
        mark(message, Status.SENT)
        return
    mark(message, Status.SENT)
    if message.rule_id is None and message.author != SAYSO:
        silences.begin(thread)


def came_back(channel: Channel, message_ids: list[UUID]) -> None:
    """A server took them, and has since reported that they did not arrive."""
    changes.lock(channel.account_id)
    left = (Status.SENDING, Status.SENT, Status.UNKNOWN)
    for message in Outgoing.objects.filter(id__in=message_ids, channel=channel, status__in=left):
        inbox.resolve(message.account_id, message.about)
        _give_up(message, Undelivered("It bounced. The notice in the mailbox says why."))
        FollowUp.objects.filter(thread=message.thread).delete()


def _give_up(message: Outgoing, failure: Undelivered) -> None:
    status = Status.UNKNOWN if failure.maybe_sent else Status.FAILED
    mark(message, status, status, detail=failure.message)
    title = "may not have arrived" if failure.maybe_sent else "could not be sent"
    inbox.post(
        message.account_id,
        inbox.Kind.OUTBOX,
        f"A message to a customer {title}",
        f"{failure.message} It is not tried again unless you say so.",
        about=message.about,
        url=f"/outbox/?status={status}",
    )
