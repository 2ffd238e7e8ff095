from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from agents.conversations.models import HELD, WAITING, Conversation
from agents.conversations.services import access, conversations, of_client
from sales.messaging.models import Outgoing, Thread
from sales.messaging.operations.outbox import Text
from sales.messaging.services import takeover
from sales.messaging.services.channels import live_channel
from sales.messaging.services.threads import locked
from sales.services import changes
from sales.services.clients import access_client
from sales.services.search import of_matching_clients
from sales.tools import as_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Conflict
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, SearchedPage, paginate
from sayso.registry.shapes import Request, Result

_AREA = on("chats")
State = Literal["agent", "waiting", "person"]
_IN_STATE = {"agent": Q(taken_by=""), "waiting": WAITING, "person": HELD}


class ChatId(Request):
    conversation_id: UUID


class ChatQuery(SearchedPage):
    state: State | None = None
    client_id: UUID | None = None


class ChatWindow(ChatId):
    before: int = Field(2**31 - 1, ge=1, lt=2**31, description="A message's number.")
    limit: int = Field(100, ge=1, le=200)


class Reply(ChatId):
    text: Text


class HandOver(ChatId):
    note: str = Field("", max_length=500, description="For the inbox.")


class ChatView(Result):
    conversation_id: UUID
    client_id: UUID | None
    agent_id: str
    source: str
    state: State = Field(description="Who answers. `waiting` is for a person to take it.")
    taken_by: str | None
    message_count: int
    last_message_at: datetime

    @classmethod
    def of(cls, row: Conversation, **more: object) -> Self:
        state = {"": "agent", Conversation.NOBODY_YET: "waiting"}.get(row.taken_by, "person")
        return cls.from_row(
            row,
            conversation_id=row.id,
            agent_id=row.agent.slug,
            state=state,
            taken_by=row.taken_by if state == "person" else None,
            message_count=row.last_number,
            **more,
        )


class Line(Result):
    number: int
    role: str
    author: str
    text: str
    created_at: datetime
    delivery: str | None = Field(description="Its status in the outbox.")


class LiveChat(ChatView):
    channel_id: str | None
    messages: list[Line]


def customer_chats(grant: Grant) -> QuerySet[Conversation]:
    return conversations(grant).exclude(source=Conversation.TEST)


def _to_change(grant: Grant, request: ChatId) -> tuple[Conversation, Thread]:
    changes.lock(grant.account.id)
    conversation = locked(access(customer_chats(grant), request.conversation_id).id)
    if (thread := Thread.objects.filter(conversation=conversation).first()) is None:
        raise Conflict("This conversation is on no channel. Send the client a message instead.")
    return conversation, thread


@as_tool(for_customers=False)
@operation(Scope.SALES_READ, "customer-chats list", Does.READ_CUSTOMER_DATA, surfaces=_AREA)
def list_customer_chats(grant: Grant, request: ChatQuery) -> Page[ChatView]:
    """List customers' conversations and who answers each, latest first. It has no message text."""
    found = customer_chats(grant)
    if request.state:
        found = found.filter(_IN_STATE[request.state])
    if request.query.strip():
        found = of_matching_clients(found, request.query)
    if request.client_id:
        found = of_client(found, access_client(grant, request.client_id).id)
    found = found.select_related("agent").defer("summary")
    return paginate(found, request, ChatView.of, ["-last_message_at", "-id"])


@operation(SignedIn.OPERATOR, "customer-chats get", Does.READ_CUSTOMER_DATA)
def get_customer_chat(grant: Grant, request: ChatWindow) -> LiveChat:
    """Read a conversation's latest messages, with whether each was delivered."""
    conversation = access(customer_chats(grant), request.conversation_id)
    earlier = conversation.messages.filter(number__lt=request.before).order_by("-number")
    shown = list(earlier[: request.limit])[::-1]
    thread = Thread.objects.filter(conversation=conversation).first()
    ours = Outgoing.objects.filter(
        thread__conversation=conversation, number__in=[m.number for m in shown]
    )
    delivery = dict(ours.values_list("number", "status"))
    lines = [Line.from_row(each, delivery=delivery.get(each.number)) for each in shown]
    return LiveChat.of(
        conversation, messages=lines, channel_id=thread and thread.channel.subject.slug
    )


@operation(SignedIn.OPERATOR, "customer-chats take", Does.SET)
def take_conversation(grant: Grant, request: ChatId) -> ChatView:
    """Take a conversation. The agent is silent, even in mid-turn, until it is handed back."""
    conversation, _ = _to_change(grant, request)
    takeover.take(conversation, grant.actor)
    return ChatView.of(conversation)


@operation(SignedIn.OPERATOR, "customer-chats reply", Does.ADD)
def reply_to_customer(grant: Grant, request: Reply) -> ChatView:
    """Answer the customer yourself, which also takes the conversation."""
    conversation, thread = _to_change(grant, request)
    if live_channel(thread.channel_id) is None:
        raise Conflict(f"The {thread.channel.subject} is not live, so nothing was sent.")
    takeover.reply(conversation, grant.actor, request.text)
    return ChatView.of(conversation)


@operation(SignedIn.OPERATOR, "customer-chats hand-back", Does.SET)
def hand_back_conversation(grant: Grant, request: ChatId) -> ChatView:
    """Let the agent answer again, starting with whatever has had no reply."""
    conversation, _ = _to_change(grant, request)
    takeover.hand_back(conversation)
    return ChatView.of(conversation)


@as_tool(for_customers=False)
@operation(Scope.SALES_WRITE, "customer-chats request-person", Does.SET, surfaces=_AREA)
def request_person(grant: Grant, request: HandOver) -> ChatView:
    """Silence the agent in a conversation, and ask in the inbox for a person to take it."""
    conversation, _ = _to_change(grant, request)
    takeover.call_for_person(conversation, f"{grant.actor} asked for this. {request.note}".strip())
    return ChatView.of(conversation)
