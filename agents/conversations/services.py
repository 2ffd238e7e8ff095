"""Adding messages, and taking turns: one at a time, each answering all that was said before it."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from agents.audience import Listener
from agents.conversations.models import Conversation, Message
from agents.guidance.chat.outcomes import settle
from sayso.accounts.grants import Grant, system_grant
from sayso.bell import Bell
from sayso.database import Sql
from sayso.errors import Conflict, Failure, NotFound, SaysoError
from sayso.inbox.services import entries as inbox
from sayso.prepared import Prepared, update_all
from sayso.reviews.access import Reach
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Revision, Subject
from sayso.runs.endings import CANCELLED
from sayso.runs.models import Run
from sayso.runs.services import cancel_all, start_run
from sayso.spend.tokens import OUT_OF_TOKENS

TURN = "turn"
MAX_MESSAGE_LENGTH = 100_000
Role = Message.Role

message_added = Signal()
"""Sent with `conversation` and `message`, in the transaction that adds it."""

_APOLOGY = "Sorry, I cannot answer right now. I have passed your message on to a person."
_TIRED = "Sorry, I have reached my limit for today. Please write again tomorrow."
_LOCKED = Prepared(lambda id: Conversation.objects.filter(id=id).select_for_update())
_SET_TURN = Sql("UPDATE conversations_conversation SET run_id = %s WHERE id = %s")


def conversations(grant: Grant) -> QuerySet[Conversation]:
    found = Conversation.of(grant)
    if grant.client_id:
        found = found.filter(client_id=grant.client_id)
    return found if grant.agent_ids is None else found.filter(agent__in=Reach.of(grant).agents)


def of_client(among: QuerySet[Conversation], client_id: UUID) -> QuerySet[Conversation]:
    """As a plain filter, SQLite would read through all of the account's to find them."""
    return Conversation.objects.filter(Exists(among.filter(id=OuterRef("id"))), client_id=client_id)


def own_chats(grant: Grant) -> QuerySet[Conversation]:
    """A test chat is only its caller's: an owner's may hold what their agents' tools read."""
    return conversations(grant).filter(source=Conversation.TEST, caller_id=_caller_id(grant))


def access(among: QuerySet[Conversation], conversation_id: UUID) -> Conversation:
    if (found := among.filter(id=conversation_id).first()) is None:
        raise NotFound("There is no such conversation.")
    return found


def access_own_chat(grant: Grant, conversation_id: UUID, *, lock: bool = False) -> Conversation:
    chats = own_chats(grant)
    return access(chats.select_for_update() if lock else chats, conversation_id)


def open_chat(grant: Grant, agent: Subject, title: str, **fields: Any) -> Conversation:
    return Conversation.objects.create(
        account=grant.account,
        agent=agent,
        source=Conversation.TEST,
        listener=Listener.OWNER if grant.is_owner else Listener.TESTER,
        title=" ".join(title[:80].split()),
        actor=grant.actor,
        caller_id=_caller_id(grant),
        by_key=not grant.signed_in,
        **fields,
    )


def _caller_id(grant: Grant) -> UUID:
    return grant.credential_id or (grant.user.id if grant.user else grant.account.id)


def add_message(conversation: Conversation, role: str, text: str, **fields: Any) -> Message:
    """For a conversation whose row is locked. It starts no turn."""
    conversation.last_number += 1
    conversation.last_message_at = timezone.now()
    message = conversation.messages.create(
        number=conversation.last_number, role=role, text=text, **fields
    )
    update_all([conversation])
    Bell.STATUS.ring(conversation.id)
    message_added.send(Conversation, conversation=conversation, message=message)
    return message


def ask(conversation: Conversation, text: str, *, delay: float = 0) -> Message:
    """Add a message that the agent is to answer, to a conversation whose row is locked.

    Further messages that come within `delay` seconds are answered along with it.
    """
    conversation.asked_through = conversation.last_number + 1
    message = add_message(conversation, Role.CUSTOMER, text)
    if conversation.source == Conversation.TEST:
        _start_turn(conversation, delay)
    else:
        answer_what_waits(conversation, delay)
    return message


def answer_what_waits(conversation: Conversation, delay: float = 0) -> None:
    """Start a turn if one is owed. If none can start, the conversation is told so."""
    try:
        with transaction.atomic():
            _start_turn(conversation, delay)
    except SaysoError as refusal:
        _give_up(conversation, conversation.asked_through, Failure(refusal.code, refusal.message))


def silence(conversation: Conversation, reason: str) -> None:
    """Cancel the turn in progress, if there is one. Reload the conversation afterwards."""
    cancel_all(Run.objects.filter(id=conversation.run_id or UUID(int=0)), reason)


def _start_turn(conversation: Conversation, delay: float) -> None:
    is_owed = conversation.asked_through > conversation.answered_through
    if conversation.run_id or conversation.taken_by or not is_owed:
        return
    grant = system_grant(conversation.account, conversation.actor)
    audience = {
        "listener": conversation.listener,
        "conversation_id": str(conversation.id),
        "client_id": conversation.client_id and str(conversation.client_id),
    }
    about = {"about_run_id": str(conversation.about_run_id)} if conversation.about_run_id else {}
    run = start_run(
        grant,
        conversation.agent,
        _pins(grant, conversation),
        program=TURN,
        mode=Run.Mode.PREVIEW if conversation.uses_drafts else Run.Mode.LIVE,
        input=None,
        options={"audience": audience, **about},
        by_key=conversation.by_key,
        delay=delay,
    )
    conversation.run_id = run.id
    _SET_TURN.run_many([[run.id.hex, conversation.id.hex]])


def _pins(grant: Grant, conversation: Conversation) -> dict[str, Revision]:
    """A routine that is turned off is left out, so the agent is not offered it."""
    agent, catalog = conversation.agent, Catalog(grant, drafts=conversation.uses_drafts)
    pins = catalog.closure([agent.reference])
    if agent.deleted_at or agent.reference not in pins:
        state = "has been deleted" if agent.deleted_at else "is only a draft"
        raise Conflict(f"The {agent} {state}. Talk to a live agent, or to a draft with `draft`.")
    return catalog.turned_on(pins)


def turn_ended(run: Run, output: Any, failure: Failure | None) -> None:
    """In the transaction that ends the run, so that a reply is added exactly once."""
    conversation = _LOCKED.first(UUID(run.options["audience"]["conversation_id"]))
    if conversation is None or conversation.run_id != run.id:
        return
    conversation.run_id = None
    if conversation.taken_by:
        conversation.save(update_fields=["run_id"])
        return
    if failure:
        _give_up(conversation, conversation.asked_through, failure, run.id)
        return
    conversation.answered_through = max(conversation.answered_through, output["through"])
    settle(conversation, run, output)
    add_message(conversation, Role.AGENT, output["reply"], run_id=run.id, answers=output["through"])
    answer_what_waits(conversation)


def _give_up(
    conversation: Conversation, through: int, failure: Failure, run_id: UUID | None = None
) -> None:
    is_test = conversation.source == Conversation.TEST
    conversation.answered_through, conversation.unanswered = through, True
    if is_test and failure.code != OUT_OF_TOKENS:
        text = "Stopped." if failure.code == CANCELLED else f"I could not answer. {failure.message}"
    else:
        text = _TIRED if is_test else _APOLOGY
    add_message(conversation, Role.AGENT, text, run_id=run_id, answers=through, author="Sayso")
    if not is_test:
        inbox.post(
            conversation.account_id,
            inbox.Kind.CONVERSATION,
            f"A customer got no answer from the {conversation.agent}",
            failure.message,
            about=f"conversation:{conversation.id}",
            url=conversation.path,
        )
