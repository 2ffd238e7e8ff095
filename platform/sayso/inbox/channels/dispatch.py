"""The sweep that queues new inbox entries on channels, and sends what is due.

A channel sends one message at a time, for all that waits. It then stays quiet for a while, which
grows as long as entries keep coming. Posting an entry costs nothing more for any of this.
"""

import asyncio
import logging
import time
from collections import defaultdict
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction

from sayso.database import Sql
from sayso.inbox.channels.message import Item, Message
from sayso.inbox.channels.services import transport_of
from sayso.inbox.channels.transport import SEND_SECONDS, Undelivered
from sayso.inbox.models import Delivery, InboxEntry, NotificationChannel
from sayso.inbox.services import entries as inbox
from sayso.outbound.retrying import backoff
from sayso.outbound.secrets import UnreadableSecret

logger = logging.getLogger(__name__)

SHORTEST_QUIET_S, LONGEST_QUIET_S = 5, 600
FIRST_RETRY_S, LONGEST_RETRY_S = 3, 3600
_CALM_AFTER_S = 120
_FAILURES_BEFORE_TELLING = 3
_CLAIM_S = SEND_SECONDS + 30
_ENTRIES_PER_SWEEP = 500
_ENTRIES_PER_MESSAGE = 100
_SENDING_AT_ONCE = 50
_WORK = Sql(
    "SELECT EXISTS (SELECT 1 FROM inbox_inboxentry WHERE NOT announced),"
    " EXISTS (SELECT 1 FROM inbox_notificationchannel WHERE due_at <= %s)"
)
_sending: set[asyncio.Task[None]] = set()


def sweep() -> None:
    has_news, is_due = _WORK.rows(time.time())[0]
    if has_news:
        queue_news()
    if has_news or is_due:
        free = NotificationChannel.objects.filter(account__hold=None)
        due = free.filter(due_at__lte=time.time()).order_by("due_at")
        for channel_id in due.values_list("id", flat=True)[: _SENDING_AT_ONCE - len(_sending)]:
            if claimed := claim(channel_id):
                task = asyncio.create_task(_send(*claimed))
                _sending.add(task)
                task.add_done_callback(_sending.discard)


@transaction.atomic
def queue_news() -> None:
    news = InboxEntry.objects.filter(announced=False).select_for_update(skip_locked=True)
    brief = news.only("account_id", "kind", "about", "created_at").order_by("created_at")
    entries = list(brief[:_ENTRIES_PER_SWEEP])
    by_account = defaultdict(list)
    for entry in entries:
        by_account[entry.account_id].append(entry)
    channels = NotificationChannel.objects.filter(account_id__in=by_account, enabled=True)
    for channel in channels.select_for_update(no_key=True).order_by("id"):
        wanted = [
            Delivery(channel=channel, entry=entry)
            for entry in by_account[channel.account_id]
            if entry.kind not in channel.muted_kinds
            and entry.about != channel.about
            and entry.created_at >= channel.created_at
        ]
        Delivery.objects.bulk_create(wanted)
        if wanted and channel.due_at is None:
            channel.due_at = channel.sent_at + channel.quiet_for
            channel.save(update_fields=["due_at"])
    InboxEntry.objects.filter(id__in=[entry.id for entry in entries]).update(announced=True)


@transaction.atomic
def claim(channel_id: UUID) -> tuple[NotificationChannel, Message] | None:
    """Take a due channel, for longer than a send can last. Only one worker gets it."""
    due = NotificationChannel.objects.filter(id=channel_id, due_at__lte=time.time())
    if (channel := due.select_for_update(no_key=True).first()) is None:
        return None
    waiting = channel.deliveries.order_by("id")
    if not channel.enabled or (first := waiting.first()) is None:
        due.update(due_at=None)
        return None
    message_id = first.message_id or uuid4()
    if first.message_id is None:
        waiting.update(message_id=message_id)
    # A claim that is still there belongs to a worker that died while it was sending.
    channel.may_repeat |= channel.claim is not None
    channel.claim, channel.due_at = uuid4(), time.time() + _CLAIM_S
    channel.save(update_fields=["claim", "due_at", "may_repeat"])
    included = waiting.filter(message_id=message_id)
    items = [
        _item(delivery.entry, channel.with_text)
        for delivery in included.select_related("entry")[:_ENTRIES_PER_MESSAGE]
    ]
    return channel, Message(
        message_id, channel.account.name, items, included.count(), channel.may_repeat
    )


def _item(entry: InboxEntry, with_text: bool) -> Item:
    title, body = (entry.title, entry.body) if with_text else (entry.get_kind_display(), "")
    if with_text and entry.passed_by:
        title, body = f"From {entry.passed_by}: {title}", f"{entry.note}\n\n{body}".strip()
    url = settings.PUBLIC_URL + (entry.url or "/inbox/")
    return Item(entry.id, entry.kind, title, body, url, entry.run_id, entry.created_at)


async def _send(channel: NotificationChannel, message: Message) -> None:
    failure = None
    try:
        await transport_of(channel).deliver(message)
    except Undelivered as error:
        failure = error
    except UnreadableSecret as error:
        failure = Undelivered(error.message, lasting=True)
    except Exception as error:
        # The error's own text could quote the message or a secret address.
        logger.error("The notification channel %s raised %s.", channel.id, type(error).__name__)
        failure = Undelivered("Sayso failed while it was sending.", maybe_sent=True)
    _record(channel, message, failure)


@transaction.atomic
def _record(claimed: NotificationChannel, message: Message, failure: Undelivered | None) -> None:
    ours = NotificationChannel.objects.filter(id=claimed.id, claim=claimed.claim)
    if channel := ours.select_for_update(no_key=True).first():
        if failure:
            _back_off(channel, failure)
        else:
            channel.deliveries.filter(message_id=message.id).delete()
            _fall_quiet(channel)
        channel.claim = None
        channel.save()


def _fall_quiet(channel: NotificationChannel) -> None:
    now = time.time()
    is_busy = now - channel.sent_at < channel.quiet_for + _CALM_AFTER_S
    channel.quiet_for = min(2 * channel.quiet_for, LONGEST_QUIET_S) if is_busy else SHORTEST_QUIET_S
    channel.due_at = now + channel.quiet_for if channel.deliveries.exists() else None
    if channel.failures:
        inbox.resolve(channel.account_id, channel.about)
    channel.sent_at, channel.failures, channel.error, channel.may_repeat = now, 0, "", False


def _back_off(channel: NotificationChannel, failure: Undelivered) -> None:
    wait = max(backoff(channel.failures + 1, FIRST_RETRY_S, LONGEST_RETRY_S, 3), failure.wait)
    channel.due_at = time.time() + min(wait, LONGEST_RETRY_S)
    channel.failures += 1
    channel.error = failure.message
    channel.may_repeat |= failure.maybe_sent
    if failure.lasting or channel.failures >= _FAILURES_BEFORE_TELLING:
        inbox.post(
            channel.account_id,
            inbox.Kind.CHANNEL,
            f'Notifications are not reaching "{channel.name}"',
            f"{failure.message} Nothing is lost: Sayso keeps trying, at least once an hour.",
            about=channel.about,
            url=channel.path,
        )
