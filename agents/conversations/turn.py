"""One turn of a conversation, as a durable program."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from agents.audience import audience_of
from agents.config import config_of
from agents.conversations.feed import messages_between
from agents.conversations.history import History
from agents.conversations.models import Conversation, Message
from agents.conversations.stream import Stream
from agents.guidance.chat.guide import guided
from agents.loop import Task, call_agent
from agents.purse import Purse
from agents.toolbox import AgentTool
from sayso.errors import Failure
from sayso.prepared import Prepared
from sayso.registry.operation import all_operations
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place
from sayso.spend.allowance import Allowance
from sayso.spend.money import nanos

MAX_TURN_COST = 5
_OPENING, _REPLY = Place("opening", "opening"), Place("reply", "reply")
_CONVERSATION = Prepared(lambda id: Conversation.objects.filter(id=id))


@dataclass
class Turn:
    purse: Purse
    conversation: Conversation
    text: str
    """All that was said since the last answer."""
    through: int
    history: History


async def run_turn(execution: Execution) -> dict[str, Any]:
    turn = await _open(execution)
    output = await take_turn(turn)
    await turn.history.keep()
    return output


async def take_turn(turn: Turn) -> dict[str, Any]:
    execution = turn.purse.execution
    stream = Stream(execution, turn.conversation.id)
    if config_of(execution.run.revision_id).builder:
        await asyncio.to_thread(all_operations)  # Importing them would hold up every other run.

    async def ask(guidance: Sequence[str], tools: Sequence[AgentTool]) -> Any:
        while True:
            try:
                earlier, notes = await turn.history.fitted()
                task = Task(
                    execution.run.slug,
                    turn.text,
                    notes=[*guidance, *notes],
                    own_tools=tools,
                    history=earlier,
                    on_text=stream.add,
                    on_attempt=stream.start_over,
                    on_tool=stream.show_tool,
                )
                return await call_agent(turn.purse, _REPLY, task)
            except Failure as failure:
                if failure.code != "prompt_too_long" or not turn.history.shrink():
                    raise

    try:
        return {**await guided(turn, ask), "through": turn.through}
    finally:
        stream.close()


async def _open(execution: Execution) -> Turn:
    """What this turn answers is journalled, so that a replay ignores what was said since."""
    run, journal = execution.run, execution.journal
    conversation_id = audience_of(run).conversation_id
    assert conversation_id
    if (conversation := _CONVERSATION.first(UUID(conversation_id))) is None:
        raise Failure("no_conversation", "The conversation has been deleted.")
    if _OPENING.key not in journal.latest:
        seen = ("answered_through", "asked_through", "last_number", "summary", "summarized_through")
        journal.record(
            _OPENING, "opening", DONE, {name: getattr(conversation, name) for name in seen}
        )
    then = journal.latest[_OPENING.key].value
    asked: list[Message] = []
    earlier: list[Message] = []
    for message in messages_between(
        conversation.id, then["summarized_through"], then["last_number"]
    ):
        is_new = message.role == Message.Role.CUSTOMER and message.number > then["answered_through"]
        (asked if is_new else earlier).append(message)
    allowance = Allowance("a chat's turn", nanos(MAX_TURN_COST), None, execution.cost)
    purse = Purse(execution, "", (allowance,))
    history = History(purse, conversation, then["summary"], earlier, then["answered_through"])
    text = "\n\n".join(message.text for message in asked)
    return Turn(purse, conversation, text, then["asked_through"], history)
