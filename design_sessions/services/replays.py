"""Putting real customers' questions to the live agent and to the proposed one."""

from collections.abc import Collection, Iterable
from heapq import nlargest
from operator import attrgetter
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from agents.audience import Listener
from agents.config import config_of
from agents.conversations.models import WENT_BADLY, Message
from agents.conversations.turn import MAX_TURN_COST
from agents.guidance.artifacts import artifacts_of, live_shapes
from agents.guidance.embedding import start_embedding
from agents.guidance.retrieval import RETRIEVED
from agents.guidance.services.drafts import save_drafts
from agents.guidance.shapes import QA, Shape
from agents.guidance.transcripts import production
from agents.own_tools import WINDOW
from agents.providers.aliases import alias_blockers, models_for
from design_sessions.checking.evidence import Grounds
from design_sessions.models import DesignSession, KeptCheck, Replay, TranscriptQuote
from design_sessions.replay_turn import said_before
from design_sessions.services.sessions import items_of, sessions
from design_sessions.states import State, Status, states_of
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, NotFound
from sayso.registry.paging import PageRequest
from sayso.registry.searching import Searched, search
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Subject
from sayso.runs.models import Run
from sayso.runs.services import cancel_all, start_run
from sayso.spend.money import in_words, nanos
from sayso.spend.services import require_budget

PROGRAM = "replay"
MAX_QUESTIONS = 50
_OFFERED, _CHATS_SEARCHED = 30, 500
_CALLS_FOR_AN_ANSWER = 3


def questions(grant: Grant, agent: Subject) -> QuerySet[Message]:
    chat = production(grant).filter(agent=agent, id=OuterRef("conversation"))
    return Message.objects.filter(Exists(chat), role=Message.Role.CUSTOMER)


def access_questions(grant: Grant, agent: Subject, ids: Collection[int]) -> list[Message]:
    found = questions(grant, agent).select_related("conversation").in_bulk(ids)
    if unknown := set(ids) - found.keys():
        raise NotFound(f"No customer of the {agent} wrote a message {min(unknown)}.")
    return [found[id] for id in dict.fromkeys(ids)]


def chats_that_mention(
    grant: Grant, agent: Subject, query: str, cursor: str | None
) -> Searched[UUID]:
    chats = production(grant).filter(agent=agent).only("last_message_at")
    said = Message.objects.filter(
        conversation=OuterRef("id"), role=Message.Role.CUSTOMER, text__icontains=query
    )
    # As EXISTS, PostgreSQL would search all messages before it looked at any chat.
    chats = chats.alias(mention=said.values("id")[:1])
    page, order = PageRequest(limit=_OFFERED, cursor=cursor), ["-last_message_at", "-id"]
    return search(chats, Q(mention__isnull=False), page, attrgetter("id"), order, _CHATS_SEARCHED)


def offered(
    grant: Grant, session: DesignSession, query: str, chat_ids: list[UUID]
) -> dict[Message, str]:
    """Questions that are worth replaying, each with the reason. A query looks in the chats."""
    every = questions(grant, session.agent).order_by("-id")
    cited = TranscriptQuote.objects.filter(item__session=session, item__until=None)
    latest = production(grant).filter(agent=session.agent).order_by("-last_message_at")
    groups = {
        "cited": every.filter(conversation__in=cited.values("conversation")),
        "went_badly": every.filter(conversation__in=latest.filter(WENT_BADLY)[:_OFFERED]),
        "recent": every.filter(conversation__in=latest[:_OFFERED]),
    }
    if query:
        groups = {"found": every.filter(conversation__in=chat_ids, text__icontains=query)}
    kept = every.filter(id__in=KeptCheck.objects.filter(agent=session.agent).values("message"))
    found = dict.fromkeys(kept, "check")
    for reason, some in groups.items():
        for message in some if query else some[:_OFFERED]:
            found.setdefault(message, reason)
    return found


def keep(grant: Grant, agent: Subject, message_id: int, kept: bool) -> None:
    [message] = access_questions(grant, agent, [message_id])
    if not kept:
        KeptCheck.objects.filter(message=message).delete()
    elif KeptCheck.objects.filter(agent=agent).exclude(message=message).count() >= MAX_QUESTIONS:
        raise Conflict(f"An agent can have {MAX_QUESTIONS} checks. Drop one first.")
    else:
        KeptCheck.objects.get_or_create(account=grant.account, agent=agent, message=message)


def limits(grant: Grant, session: DesignSession, messages: list[Message]) -> list[int]:
    """For each question, what one answer may cost. Its run is stopped rather than pass that."""
    agent = session.agent
    if agent.live_id is None or not agent.enabled:
        raise Conflict(f"The {agent} is not live, so there is nothing to compare with.")
    config = config_of(agent.live_id)
    if blockers := alias_blockers(grant.account.id, [config.model]):
        raise Conflict(f"The agent cannot answer. {blockers[0]}", blockers)
    model = models_for(grant.account.id)[config.model]
    shapes = [*live_shapes(agent).values(), *(state.shape for state in _tried(grant, session))]
    prompt = _size([config.instructions]) + _room_for(shapes) + WINDOW
    sizes = [prompt + _size(m.text for m in (*said_before(each), each)) for each in messages]
    return [min(_CALLS_FOR_AN_ANSWER * model.ceiling(size), nanos(MAX_TURN_COST)) for size in sizes]


def start(grant: Grant, session: DesignSession, messages: list[Message], agreed: int) -> Replay:
    agent, each_limit = session.agent, limits(grant, session, messages)
    if (most := 2 * sum(each_limit)) > agreed:
        raise Conflict(
            f"This replay can cost up to {in_words(most)}, which is more than the "
            f"{in_words(agreed)} agreed to. Nothing was started."
        )
    require_budget(grant.account.id, by_key=False)
    catalog = Catalog(grant, drafts=False)
    pins = catalog.turned_on(catalog.closure([agent.reference]))
    live, proposed = _both_sides(grant, session)
    replay = session.replays.create(account=grant.account, revision=session.revision, max_cost=most)

    def ask(message: Message, limit: int, artifacts: list[tuple[int, str]]) -> Run:
        client_id = message.conversation.client_id
        options = {
            "audience": {"listener": Listener.CUSTOMER, "client_id": client_id and str(client_id)},
            "message_id": message.id,
            "artifacts": artifacts,
            "max_cost": limit,
        }
        mode = Run.Mode.REHEARSAL
        return start_run(
            grant, agent, pins, program=PROGRAM, mode=mode, input=None, options=options
        )

    for message, limit in zip(messages, each_limit, strict=True):
        replay.comparisons.create(
            message=message,
            live_run=ask(message, limit, live),
            proposed_run=ask(message, limit, proposed),
        )
    return replay


def access_replay(grant: Grant, replay_id: UUID) -> Replay:
    replay = Replay.of(grant).filter(id=replay_id, session__in=sessions(grant)).first()
    if replay is None:
        raise NotFound("There is no such replay.")
    return replay


def stop(replay: Replay) -> None:
    ids = [id for pair in replay.comparisons.values_list("live_run", "proposed_run") for id in pair]
    cancel_all(Run.objects.filter(id__in=ids), "The replay was stopped.")


def _tried(grant: Grant, session: DesignSession) -> list[State]:
    """All that the agent would have if each open item were applied and switched on."""
    states = states_of(Grounds(grant, session.agent), list(items_of(session)))
    return [s for s in states if s.can_be_applied or s.status in (Status.DISABLED, Status.DRAFT)]


def _both_sides(grant: Grant, session: DesignSession) -> list[list[tuple[int, str]]]:
    """The versions that each side uses, with the tools bound to them."""
    enabled = artifacts_of(session.agent).filter(enabled=True)
    live = {each.key: (each.in_force, each.tool) for each in enabled if each.in_force}
    tried = _tried(grant, session)
    if session.stand_in is None:
        # Deleted from the start, so that nothing lists it, names it or talks to it.
        session.stand_in = Subject.objects.create(
            account=grant.account, kind=PROGRAM, slug=session.name, deleted_at=timezone.now()
        )
        session.save(update_fields=["stand_in"])
    drafts = save_drafts(grant, session.stand_in, [s.shape for s in tried if not s.item.is_removal])
    removed = {state.item.key for state in tried if state.item.is_removal}
    proposed = {key: pair for key, pair in live.items() if key not in removed} | {
        key: (draft.latest, live[key][1] if key in live else "") for key, draft in drafts.items()
    }
    answers = [version.id for version, _ in proposed.values() if version.kind == QA.kind]
    if len(answers) > RETRIEVED:
        start_embedding(session.agent, answers)
    return [[(side[key][0].id, side[key][1]) for key in sorted(side)] for side in (live, proposed)]


def _size(texts: Iterable[str]) -> int:
    """In bytes, since a token is at least one."""
    return sum(len(text.encode()) for text in texts)


def _room_for(shapes: list[Shape]) -> int:
    answers = [_size([s.question, s.answer]) for s in shapes if isinstance(s, QA)]
    others = (s.model_dump_json(exclude={"evidence"}) for s in shapes if not isinstance(s, QA))
    return sum(nlargest(RETRIEVED, answers)) + _size(others)
