"""Taking in what a customer sent. Call it inside a transaction."""

from datetime import datetime, timedelta

from django.utils import timezone

from agents.conversations.models import Conversation, Message
from agents.conversations.services import add_message, ask
from sales.contacts import is_email
from sales.messaging.channels.kind import MAX_TEXT, Arrival
from sales.messaging.models import Outgoing, Thread
from sales.messaging.services import opt_outs, silences, takeover
from sales.messaging.services.channels import Configured
from sales.messaging.services.replies import SAYSO
from sales.messaging.services.threads import agent_of, locked, open_thread, thread_at
from sales.services import changes, clients

GATHER_S = 0.8
"""Messages that follow each other within this are answered together."""
_CUT = f"\n[Cut here, at {MAX_TEXT:,} characters.]"
Role = Message.Role


def receive(channel: Configured, arrival: Arrival) -> bool:
    """False for a duplicate."""
    account_id = channel.row.account_id
    changes.lock(account_id)
    began = timezone.now()
    thread = thread_at(channel, arrival.address)
    if thread and thread.receipts.filter(key=arrival.key).exists():
        return False
    if arrival.has_left:
        if thread:
            clients.opt_out(thread.client)
        return True
    text = _storable(arrival.text[:MAX_TEXT]) + _CUT * (len(arrival.text) > MAX_TEXT)
    thread = thread or _first_contact(channel, arrival, text)
    # Before the thread's row, which is the order in which a turn's end takes them.
    conversation = locked(thread.conversation_id)
    if not arrival.is_proven:
        conversation.unproven_through = conversation.last_number + 1
    thread.receipts.create(key=arrival.key)
    thread.context, thread.settled = arrival.context, False
    thread.save(update_fields=["context", "settled"])
    event = changes.CUSTOMER_REPLIED if conversation.last_number else changes.CHAT_STARTED
    if _is_in_doubt(arrival, thread, began):
        event = changes.UNPROVEN_MESSAGE
    silences.end(thread.client)
    _answer(channel, thread, conversation, text)
    more = {"conversation_id": conversation.id, "channel": channel.row.subject.slug, "text": text}
    changes.record_event(account_id, event, changes.about(thread.client) | more)
    return True


def _is_in_doubt(arrival: Arrival, thread: Thread, began: datetime) -> bool:
    """Whether a stranger could be speaking for a client. One who is new has nothing to lose."""
    if arrival.is_proven or thread.client.created_at >= began:
        return False
    return not Outgoing.objects.filter(id__in=arrival.quotes, client=thread.client).exists()


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\x00", "")


def _first_contact(channel: Configured, arrival: Arrival, text: str) -> Thread:
    client = clients.find_or_create(
        channel.row.account_id,
        name=_storable(arrival.name),
        email=arrival.email if is_email(arrival.email) and len(arrival.email) < 255 else "",
        external_id=arrival.external_id,
    )
    return open_thread(channel, client, arrival.address, title=" ".join(text[:80].split()))


def _answer(channel: Configured, thread: Thread, conversation: Conversation, text: str) -> None:
    if opt_outs.says_stop(text):
        add_message(conversation, Role.CUSTOMER, text)
        # Said once, so that a machine which answers STOP to everything starts no loop.
        if not thread.client.opted_out:
            clients.opt_out(thread.client)
            add_message(conversation, Role.AGENT, opt_outs.CONFIRMATION, author=SAYSO)
        return
    recent = timezone.now() - timedelta(hours=1)
    latest = thread.outgoing.filter(number__gt=conversation.last_number - 1000, by_person=False)
    if latest.filter(created_at__gt=recent).count() >= channel.kind.answers_per_hour:
        takeover.call_for_person(conversation, "It has had too many answers in an hour.")
    if conversation.taken_by:
        takeover.remind(conversation)
    if conversation.agent.slug != channel.config.agent_id or conversation.agent.deleted_at:
        conversation.agent = agent_of(channel)
    ask(conversation, text, delay=GATHER_S)
