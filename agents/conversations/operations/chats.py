"""Test conversations: a member or a key talks to an agent."""

import asyncio
from datetime import datetime
from typing import Self
from uuid import UUID

from django.db.models import Q
from pydantic import Field

from agents.audience import Listener
from agents.config import AGENT
from agents.conversations import feed, services
from agents.conversations.feed import Said, ShownCall
from agents.conversations.models import Conversation, Message
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Conflict, Forbidden, Invalid
from sayso.registry.operation import Does, Surface, operation
from sayso.registry.paging import Page, PageRequest, SearchedPage, having_words, paginate
from sayso.registry.searching import Searched, search
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject
from sayso.runs.history import RunError
from sayso.runs.models import Run
from sayso.runs.services import access_run
from sayso.runs.watch import until
from sayso.spend.services import require_budget

_WORKBENCH = (Surface.WORKBENCH,)


class ChatMessage(Request):
    agent_id: Slug
    message: str = Field(min_length=1, max_length=services.MAX_MESSAGE_LENGTH)
    conversation_id: UUID | None = Field(None, description="To go on with a chat of yours.")
    draft: bool = Field(False, description="Open the chat with the draft, which has no tools.")
    about_run_id: UUID | None = Field(None, description="For an owner: a run to talk about.")
    may_activate: bool = Field(False, description="For an owner: a builder may turn things on.")
    wait_seconds: float = Field(120, ge=0, le=300)


class ChatReply(Result):
    conversation_id: UUID
    message_number: int
    status: str = Field(description="answered, failed, or pending: then read it with `get_chat`.")
    reply: str | None = None
    tool_calls: list[ShownCall] = []
    error: RunError | None = None


class ChatId(Request):
    conversation_id: UUID


class ChatQuery(SearchedPage):
    agent_id: Slug | None = None


class MessageQuery(ChatId, PageRequest):
    pass


class ChatSummary(Result):
    conversation_id: UUID
    agent_id: str
    title: str
    last_message_at: datetime

    @classmethod
    def of(cls, chat: Conversation) -> Self:
        return cls.from_row(chat, conversation_id=chat.id, agent_id=chat.agent.slug)


class Following(ChatId):
    cursor: str = Field("0", description="The last one that you got, or a message's number.")
    wait_seconds: float = Field(0, ge=0, le=300, description="For something new.")


async def _await_reply(grant: Grant, request: ChatMessage, posted: ChatReply) -> ChatReply:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + request.wait_seconds
    while loop.time() < deadline:
        posted, run_id = await in_thread(_look, posted)
        if run_id is None:
            break
        await until(run_id, lambda mark: mark.status not in Run.UNFINISHED, deadline - loop.time())
    return posted


def _look(posted: ChatReply) -> tuple[ChatReply, UUID | None]:
    """The answer, or else the turn to wait for. The turn is read first, so neither is missed."""
    chat = Conversation.objects.filter(id=posted.conversation_id)
    run_id = chat.values_list("run_id", flat=True).first()
    later = Message.objects.filter(
        conversation=posted.conversation_id, number__gt=posted.message_number
    )
    answer = later.filter(answers__gte=posted.message_number).order_by("number").first()
    if answer is None:
        return posted, run_id
    found: dict[str, object] = {
        "status": "failed" if answer.author else "answered",
        "reply": answer.text,
        "tool_calls": feed.present([answer], with_tools=True)[0].tool_calls,
    }
    if answer.author and answer.run_id:
        found["error"] = RunError.of(Run.objects.get(id=answer.run_id).error, with_detail=False)
    return posted.model_copy(update=found), None


@operation(Scope.CHAT, "agents chat", Does.ADD, surfaces=_WORKBENCH, after=_await_reply)
def chat_with_agent(grant: Grant, request: ChatMessage) -> ChatReply:
    """Talk to a live agent in a test conversation, which costs money.

    For a key it has its knowledge and skills, but no connector, routine or memory.
    """
    agent = access_subject(grant, AGENT, request.agent_id)
    if not request.message.strip():
        raise Invalid.at("message", "The message is blank.")
    require_budget(grant.account.id, by_key=not grant.signed_in)
    if request.conversation_id:
        chat = services.access_own_chat(grant, request.conversation_id, lock=True)
        if chat.agent_id != agent.id:
            raise Conflict(f"That conversation is with the {chat.agent}.")
        if request.draft and not chat.uses_drafts:
            raise Conflict("That conversation is with the live agent. Start one with the draft.")
        chat.agent, chat.account = agent, grant.account
        if chat.listener == Listener.OWNER and not grant.is_owner:
            raise Forbidden("That conversation was opened as an owner. Start a new one.")
    else:
        if request.about_run_id and not grant.is_owner:
            raise Forbidden("Only an owner who is signed in may talk about a run.")
        if request.may_activate and not grant.is_owner:
            raise Forbidden("Only an owner who is signed in may let a builder turn automation on.")
        about = request.about_run_id and access_run(grant, request.about_run_id).id
        chat = services.open_chat(
            grant,
            agent,
            request.message,
            uses_drafts=request.draft,
            about_run_id=about,
            may_activate=request.may_activate,
        )
    message = services.ask(chat, request.message)
    return ChatReply(conversation_id=chat.id, message_number=message.number, status="pending")


@operation(Scope.CHAT, "chats list", surfaces=_WORKBENCH)
def list_chats(grant: Grant, request: ChatQuery) -> Searched[ChatSummary]:
    """List your own test conversations, latest first."""
    chats = services.own_chats(grant).select_related("agent").defer("summary")
    if request.agent_id:
        # As a negation, so that SQLite does not read through all of its customers' chats.
        chats = chats.exclude(~Q(agent=access_subject(grant, AGENT, request.agent_id)))
    named = having_words(request.query, ["title", "agent__slug"])
    return search(chats, named, request, ChatSummary.of, ["-last_message_at", "-id"])


@operation(Scope.CHAT, "chats get", surfaces=_WORKBENCH)
def get_chat(grant: Grant, request: MessageQuery) -> Page[Said]:
    """Read one of your own test conversations, latest message first."""
    chat = services.access_own_chat(grant, request.conversation_id)
    page = paginate(chat.messages.all(), request, lambda message: message, ["-number"])
    return Page(items=feed.present(page.items, with_tools=True), next_cursor=page.next_cursor)


async def _await_news(grant: Grant, request: Following) -> None:
    if request.wait_seconds:
        await in_thread(services.access_own_chat, grant, request.conversation_id)
        await feed.changed(request.conversation_id, request.cursor, request.wait_seconds)


@operation(Scope.CHAT, "chats follow", surfaces=_WORKBENCH, before=_await_news)
def follow_chat(grant: Grant, request: Following, _waited: None) -> feed.Update:
    """Read what is new in one of your own chats, with the reply that is being written."""
    chat = services.access_own_chat(grant, request.conversation_id)
    return feed.read(chat.id, request.cursor, with_tools=True)


@operation(Scope.CHAT, "chats stop", Does.REMOVE, surfaces=_WORKBENCH)
def stop_chat_turn(grant: Grant, request: ChatId) -> Result:
    """Stop the reply that an agent is working on, in one of your own test conversations."""
    chat = services.access_own_chat(grant, request.conversation_id)
    services.silence(chat, "The turn was stopped.")
    return Result()


@operation(Scope.CHAT, "chats delete", Does.REMOVE, surfaces=_WORKBENCH)
def delete_chat(grant: Grant, request: ChatId) -> Result:
    """Delete one of your own test conversations."""
    chat = services.access_own_chat(grant, request.conversation_id)
    services.silence(chat, "The conversation was deleted.")
    chat.delete()
    return Result()
