"""Getting customers' messages from the channels that must be asked. One worker asks each."""

import asyncio
import time
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from sales.messaging.channels.kind import Fetched
from sales.messaging.models import Channel
from sales.messaging.services.channels import Configured, live_channel, live_rows
from sales.messaging.services.inbound import receive
from sales.messaging.services.sending import attempt, came_back
from sales.services import changes
from sayso.errors import SaysoError
from sayso.inbox.channels.transport import Undelivered
from sayso.inbox.services import entries as inbox
from sayso.outbound.retrying import backoff

_LEASE_S, _RENEW_S, _LONGEST_FETCH_S = 15, 5, 150
_FAILURES_BEFORE_TELLING = 3


def due() -> QuerySet[Channel]:
    return live_rows().filter(fetch_at__lte=time.time(), account__hold=None)


async def fetch(channel_id: UUID) -> None:
    claim, now = uuid4(), time.time()
    free = Channel.objects.filter(id=channel_id, fetch_at__lte=now)
    if not free.update(claim=claim, fetch_at=now + _LEASE_S):
        return
    if (channel := live_channel(channel_id)) is None:
        return
    ours = Channel.objects.filter(id=channel_id, claim=claim)

    async def ask() -> tuple[str, Fetched]:
        mailbox = channel.kind.mailbox(channel.settings, channel.secret)
        state = channel.row.state if mailbox == channel.row.mailbox else None
        return mailbox, await channel.kind.fetch(channel.settings, channel.secret, state)

    asking = asyncio.create_task(attempt(ask, _LONGEST_FETCH_S))
    try:
        while not (await asyncio.wait([asking], timeout=_RENEW_S))[0]:
            if not ours.update(fetch_at=time.time() + _LEASE_S):
                return
    finally:
        asking.cancel()
    outcome = asking.result()
    if isinstance(outcome, Undelivered):
        _back_off(channel, ours, outcome)
    else:
        await _take_in(channel, ours, *outcome)


async def _take_in(
    channel: Configured, ours: QuerySet[Channel], mailbox: str, fetched: Fetched
) -> None:
    """The state moves last. After a crash all comes again, and is known for a duplicate."""
    row = channel.row
    for arrival in fetched.arrivals:
        with transaction.atomic():
            changes.lock(row.account_id)
            # A long poll may have begun under an earlier revision.
            if not ours.exists() or (present := live_channel(row.id)) is None:
                return
            try:
                with transaction.atomic():
                    receive(present, arrival)
            except (SaysoError, ValueError):
                # Anyone can write in, and one message must not hold up those behind it.
                fetched.notices.append("A message could not be stored. Look for it on the channel.")
        await asyncio.sleep(0.005)
    with transaction.atomic():
        if fetched.bounced:
            came_back(row, fetched.bounced)
        ours.update(
            mailbox=mailbox,
            state=fetched.state,
            checked_at=timezone.now(),
            failures=0,
            error="",
            claim=None,
            fetch_at=time.time() + channel.kind.pause(channel.settings),
        )
        if row.failures:
            inbox.resolve(row.account_id, row.about)
        title = f"The {row.subject} left a message unanswered"
        for notice in fetched.notices:
            if not inbox.is_open(row.account_id, title, notice):
                inbox.post(row.account_id, inbox.Kind.OUTBOX, title, notice, url=row.subject.path)


@transaction.atomic
def _back_off(channel: Configured, ours: QuerySet[Channel], failure: Undelivered) -> None:
    row, failures = channel.row, channel.row.failures + 1
    again = time.time() + max(failure.wait, backoff(failures, first=2, longest=300))
    if not ours.update(claim=None, fetch_at=again, failures=failures, error=failure.message):
        return
    if failure.lasting or failures >= _FAILURES_BEFORE_TELLING:
        title = f"The {row.subject} cannot read customers' messages"
        body = f"{failure.message} Sayso keeps trying."
        inbox.post(
            row.account_id, inbox.Kind.OUTBOX, title, body, about=row.about, url=row.subject.path
        )
