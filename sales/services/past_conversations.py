"""Keeping a conversation that took place elsewhere. No agent answers, and nothing is triggered."""

from collections.abc import Sequence

from agents.audience import Listener
from agents.conversations.models import Conversation, Message
from sales.models import Client
from sales.services import clients
from sayso.reviews.models import Subject


def keep(
    client: Client,
    agent: Subject,
    messages: Sequence[Message],
    *,
    source: str,
    title: str,
    actor: str,
) -> Conversation:
    """`messages` are unsaved, oldest first. It is on no channel, so nothing can be sent in it."""
    conversation = Conversation.objects.create(
        account_id=client.account_id,
        agent=agent,
        source=source,
        listener=Listener.CUSTOMER,
        title=title,
        actor=actor,
        client_id=client.id,
        created_at=messages[0].created_at,
        last_message_at=messages[-1].created_at,
        last_number=len(messages),
        answered_through=len(messages),
    )
    for number, message in enumerate(messages, 1):
        message.conversation, message.number = conversation, number
    Message.objects.bulk_create(messages)
    clients.touch(client.id, conversation.last_message_at)
    return conversation
