"""Bringing in a conversation that took place elsewhere."""

from typing import Literal
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from agents.config import AGENT
from agents.conversations.models import Message
from agents.conversations.services import MAX_MESSAGE_LENGTH
from sales.details import ClientDetails, Moment
from sales.services import past_conversations
from sales.services.upserting import in_zone, upsert
from sales.tools import not_a_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, operation
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject


class PastMessage(Request):
    role: Literal["customer", "agent"]
    text: str = Field(max_length=MAX_MESSAGE_LENGTH)
    at: Moment | None = Field(None, description="By default that of the message before, or now.")


class PastConversation(Request):
    agent_id: Slug
    client: ClientDetails
    messages: list[PastMessage] = Field(min_length=1, max_length=5000)


class ImportedConversation(Result):
    conversation_id: UUID
    client_id: UUID


@not_a_tool
@operation(Scope.SALES_WRITE, "conversations import", Does.ADD, surfaces=on("chats"))
def import_conversation(grant: Grant, request: PastConversation) -> ImportedConversation:
    """Keep a conversation that took place elsewhere. No agent answers, and nothing is triggered."""
    agent = access_subject(grant, AGENT, request.agent_id)
    client, _ = upsert(grant, request.client, quietly=True)
    at = next((each.at for each in request.messages if each.at), timezone.now())
    messages = [
        Message(role=each.role, text=each.text, created_at=(at := in_zone(grant, each.at or at)))
        for each in request.messages
    ]
    messages.sort(key=lambda message: message.created_at)
    title = " ".join(messages[0].text[:80].split())
    conversation = past_conversations.keep(
        client, agent, messages, source="import", title=title, actor=grant.actor
    )
    return ImportedConversation(conversation_id=conversation.id, client_id=client.id)
