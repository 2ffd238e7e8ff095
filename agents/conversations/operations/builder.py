"""What a signed-in member does to start with the builder, and to say what it may do."""

from uuid import UUID

from agents.builder import services as builder
from agents.conversations import services
from agents.conversations.operations.chats import ChatId
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Request, Result
from sayso.spend.services import require_budget


class Builder(Result):
    agent_id: str


class HandedOver(Builder):
    conversation_id: UUID


class Activation(ChatId):
    enabled: bool


@operation(SignedIn.MEMBER, "builder set-up", Does.SET)
def set_up_builder(grant: Grant, request: Request) -> Builder:
    """Name the account's builder. If there is none, an owner's call makes the library's live."""
    return Builder(agent_id=builder.ensure_builder(grant).slug)


@operation(SignedIn.MEMBER, "builder hand-over", Does.ADD)
def make_chat_a_routine(grant: Grant, request: ChatId) -> HandedOver:
    """Open a conversation in which the builder turns one of your chats into a routine."""
    grant.require(Scope.CHAT, "Talking to the builder")
    chat = services.access_own_chat(grant, request.conversation_id)
    require_budget(grant.account.id, by_key=False)
    agent = builder.ensure_builder(grant)
    opened = services.open_chat(grant, agent, f"Make a routine: {chat.title}")
    services.ask(opened, builder.handover_text(chat))
    return HandedOver(agent_id=agent.slug, conversation_id=opened.id)


@operation(SignedIn.MEMBER, "builder allow-activation", Does.SET)
def set_chat_activation(grant: Grant, request: Activation) -> Result:
    """Say whether the builder may turn approved automation on and off in one of your chats."""
    chat = services.access_own_chat(grant, request.conversation_id, lock=True)
    if request.enabled:
        grant.require(Scope.ACTIVATE, "Letting the builder turn automation on and off")
    chat.may_activate = request.enabled
    chat.save(update_fields=["may_activate"])
    return Result()
