"""Answering a customer's old question again, as a durable program.

It is a rehearsal, so tools with effects and memory are held. Its conversation is never saved and
its outcome is never settled, so no reply, alert or submission reaches anyone.
"""

from agents.audience import Listener
from agents.conversations.history import History
from agents.conversations.models import Conversation, Message
from agents.conversations.turn import Turn, take_turn
from agents.guidance.embedding import PROGRAM as EMBEDDING
from agents.purse import Purse
from sayso.errors import Failure
from sayso.runs.execution import Execution
from sayso.runs.models import Run
from sayso.spend.allowance import Allowance

_EARLIER = 6
_LOOK_EVERY_S = 0.5


def said_before(message: Message) -> list[Message]:
    earlier = Message.objects.filter(
        conversation=message.conversation_id, number__lt=message.number
    )
    return list(earlier.order_by("-number")[:_EARLIER])[::-1]


async def answer_again(execution: Execution) -> str:
    run = execution.run
    # Otherwise the proposed Q&A would be found by its words alone, unlike the live.
    embedding = Run.objects.filter(subject=run.subject_id, program=EMBEDDING, status__in=Run.BUSY)
    while embedding.exists():
        await execution.pause(_LOOK_EVERY_S)
    if (message := Message.objects.filter(id=run.options["message_id"]).first()) is None:
        raise Failure("no_conversation", "The conversation has been deleted.")
    unsaved = Conversation(
        account_id=run.account_id,
        agent_id=run.subject_id,
        source=Conversation.TEST,
        listener=Listener.CUSTOMER,
    )
    allowance = Allowance("a replayed answer", run.options["max_cost"], None, execution.cost)
    purse = Purse(execution, "", (allowance,))
    history = History(purse, unsaved, "", said_before(message), 0)
    output = await take_turn(Turn(purse, unsaved, message.text, message.number, history))
    return str(output["reply"])
