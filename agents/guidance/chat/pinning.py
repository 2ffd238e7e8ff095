"""Choosing, once for a turn, the versions that it uses: the Q&A that fits, and all the rest."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.utils import timezone

from agents.audience import Listener
from agents.config import config_of
from agents.conversations.models import Conversation, Message
from agents.guidance.chat.kit import Kit, in_use, kit_of
from agents.guidance.embedding import NotEmbedded, start_embedding, vectors_of
from agents.guidance.models import Progress
from agents.guidance.retrieval import MAX_QUERY_LENGTH, RETRIEVED
from agents.guidance.shapes import QA
from agents.knowledge.embedding import ALIAS, embed_query, embedding_model, name_of
from sayso.database import in_thread
from sayso.errors import Failure
from sayso.runs.journal import DONE, Place

if TYPE_CHECKING:
    from agents.conversations.turn import Turn

PLACE = Place("guidance", "guidance")
_CARRIED_OVER = 2
_LAPSE = timedelta(days=1)


async def pin(turn: "Turn") -> dict[str, Any] | None:
    """None if the agent has nothing to be guided by."""
    execution, conversation = turn.purse.execution, turn.conversation
    if PLACE.key not in execution.journal.latest:
        if any(key.startswith("reply") for key in execution.journal.latest):
            return None  # It began unguided, and is being resumed.
        config = config_of(UUID(execution.run.pins[conversation.agent.reference]))
        chosen = execution.run.options.get("artifacts")  # To try a proposal.
        rows = dict(in_use(conversation) if chosen is None else chosen)
        # An agent with only knowledge is guided too, so that what it cannot answer is noted.
        if not rows and not (config.knowledge and conversation.listener == Listener.CUSTOMER):
            return None
        progress = _progress(conversation)
        kit = await in_thread(kit_of, tuple(rows))
        others = [id for id, shape in kit.shapes.items() if not isinstance(shape, QA)]
        has_tools = conversation.listener != Listener.TESTER and not conversation.uses_drafts
        recent = conversation.submissions.filter(created_at__gt=timezone.now() - _LAPSE)
        pinned = {
            "versions": others + ([] if progress else await _retrieve(turn, kit)),
            "tools": [
                (id, tool) for id, tool in rows.items() if has_tools and tool in config.tools
            ],
            "progress": progress,
            "completed": list(recent.values_list("version__artifact__key", flat=True)),
        }
        execution.journal.record(PLACE, PLACE.key, DONE, pinned)
    found: dict[str, Any] = execution.journal.latest[PLACE.key].value
    return found


def _progress(conversation: Conversation) -> dict[str, Any] | None:
    """A workflow lapses after a day, once a person has written, and when it is disabled."""
    rows = Progress.objects.filter(
        pk=conversation.id,
        asked_at__gt=timezone.now() - _LAPSE,
        version__artifact__agent=conversation.agent_id,
    )
    if not conversation.uses_drafts:
        rows = rows.filter(version__artifact__enabled=True)
    if (row := rows.first()) is None:
        return None
    if conversation.messages.filter(role=Message.Role.OPERATOR, created_at__gt=row.asked_at):
        return None
    return {"version": row.version_id, "position": row.position}


async def _retrieve(turn: "Turn", kit: Kit) -> list[int]:
    if len(kit.answers) <= RETRIEVED:
        return list(kit.answers)
    places = kit.index.best(turn.text, RETRIEVED, await _likeness(turn, kit))
    # "And how much is that?" is about what was asked before.
    earlier = turn.conversation.messages.filter(
        role=Message.Role.CUSTOMER, number__lte=turn.conversation.answered_through
    )
    if last := earlier.order_by("number").last():
        places += kit.index.best(f"{last.text[:500]}\n{turn.text}", _CARRIED_OVER)
    return [kit.answers[at] for at in dict.fromkeys(places)]


async def _likeness(turn: "Turn", kit: Kit) -> Sequence[float]:
    """Empty when only words can count. If that is not as set up, the run's warnings say so."""
    execution, place = turn.purse.execution, PLACE.within(ALIAS)
    if (model := embedding_model(execution.run.account_id)) is None:
        return ()
    try:
        vectors = await in_thread(vectors_of, kit.answers, name_of(model))
    except NotEmbedded:
        await execution.transact(partial(start_embedding, turn.conversation.agent, kit.answers))
        execution.journal.warn(place, "The Q&A is not embedded yet, so only its words counted.")
        return ()
    agent_id, query = execution.run.slug, turn.text[:MAX_QUERY_LENGTH]
    try:
        return vectors.likeness(await embed_query(turn.purse, agent_id, model, PLACE, query))
    except Failure as failure:
        execution.journal.warn(place, f"Only the Q&A's words counted. {failure.message}")
        return ()
