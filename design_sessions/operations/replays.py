"""Replays show what customers wrote and spend money, so they are an owner's alone."""

from typing import Annotated
from uuid import UUID

from pydantic import Field

from agents.config import AGENT
from design_sessions.models import KeptCheck
from design_sessions.operations.shapes import OneDesign, ShownDesign
from design_sessions.services import replays
from design_sessions.services.sessions import access_session, lock_session
from sayso.accounts.grants import Grant
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.searching import Searched
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject
from sayso.runs.models import Run
from sayso.runs.services import output_of
from sayso.spend.money import dollars, nanos

MessageId = Annotated[int, Field(ge=1, lt=2**63)]


class QuestionQuery(OneDesign):
    query: str = Field("", max_length=200, description="Words that the customer wrote.")
    cursor: str | None = Field(None, description="The `next_cursor` of a search's page before.")


class ReplayPlan(OneDesign):
    message_ids: list[MessageId] = Field(min_length=1, max_length=replays.MAX_QUESTIONS)


class ReplayStart(ReplayPlan, ShownDesign):
    max_cost: float = Field(ge=0, le=10**6, description="Dollars: the estimate that you agree to.")


class ReplayId(Request):
    replay_id: UUID


class CheckChoice(Request):
    agent_id: Slug
    message_id: MessageId
    kept: bool = True


class Question(Result):
    message_id: int
    conversation_id: UUID
    text: str
    reason: str = Field(description="check, cited, went_badly, recent or found")


class Estimate(Result):
    max_cost: float


class StartedReplay(Result):
    replay_id: UUID


class Answer(Result):
    run_id: UUID
    status: str
    reply: str | None
    error: str | None
    warnings: list[str]
    cost: float

    @classmethod
    def of(cls, run: Run) -> "Answer":
        return cls(
            run_id=run.id,
            status=run.status,
            reply=output_of(run),
            error=run.error and run.error["message"],
            warnings=run.warnings,
            cost=dollars(run.cost),
        )


class SideBySide(Result):
    message_id: int
    question: str
    is_check: bool
    live: Answer | None
    proposed: Answer | None


class ReplayResult(Result):
    replay_id: UUID
    design_session_id: str
    revision: int
    finished: bool
    cost: float
    max_cost: float
    items: list[SideBySide]


@operation(SignedIn.OWNER, "replays questions", Does.READ_CUSTOMER_DATA)
def list_replay_questions(grant: Grant, request: QuestionQuery) -> Searched[Question]:
    """List customers' questions to replay: checks, those cited, what went badly, the latest."""
    session = access_session(grant, request.design_session_id)
    chats: Searched[UUID] = Searched(items=[], next_cursor=None)
    if request.query:
        chats = replays.chats_that_mention(grant, session.agent, request.query, request.cursor)
    found = replays.offered(grant, session, request.query, chats.items)
    items = [Question.from_row(m, message_id=m.id, reason=why) for m, why in found.items()]
    return Searched(items=items, next_cursor=chats.next_cursor, notice=chats.notice)


@operation(SignedIn.OWNER, "replays estimate")
def estimate_design_replay(grant: Grant, request: ReplayPlan) -> Estimate:
    """See the most that replaying these questions can cost. This calls no model."""
    session = access_session(grant, request.design_session_id)
    messages = replays.access_questions(grant, session.agent, request.message_ids)
    return Estimate(max_cost=dollars(2 * sum(replays.limits(grant, session, messages))))


@operation(SignedIn.OWNER, "replays start", Does.ADD)
def start_design_replay(grant: Grant, request: ReplayStart) -> StartedReplay:
    """Have the live agent and the proposed one answer each question, with every effect held."""
    session = lock_session(grant, request.design_session_id, request.revision)
    messages = replays.access_questions(grant, session.agent, request.message_ids)
    replay = replays.start(grant, session, messages, nanos(request.max_cost))
    return StartedReplay(replay_id=replay.id)


@operation(SignedIn.OWNER, "replays get", Does.READ_CUSTOMER_DATA)
def get_design_replay(grant: Grant, request: ReplayId) -> ReplayResult:
    """Read a replay's answers side by side."""
    replay = replays.access_replay(grant, request.replay_id)
    rows = replay.comparisons.select_related("message", "live_run", "proposed_run").order_by("id")
    runs = [run for row in rows for run in (row.live_run, row.proposed_run) if run]
    checks = KeptCheck.objects.filter(agent=replay.session.agent_id)
    kept = set(checks.values_list("message_id", flat=True))
    items = [
        SideBySide(
            message_id=row.message_id,
            question=row.message.text,
            is_check=row.message_id in kept,
            live=Answer.of(row.live_run) if row.live_run else None,
            proposed=Answer.of(row.proposed_run) if row.proposed_run else None,
        )
        for row in rows
    ]
    return ReplayResult(
        replay_id=replay.id,
        design_session_id=replay.session.name,
        revision=replay.revision,
        finished=all(run.has_ended for run in runs),
        cost=dollars(sum(run.cost for run in runs)),
        max_cost=dollars(replay.max_cost),
        items=items,
    )


@operation(SignedIn.OWNER, "replays stop", Does.REMOVE)
def stop_design_replay(grant: Grant, request: ReplayId) -> Result:
    """Stop a replay. The answers that are finished are kept."""
    replays.stop(replays.access_replay(grant, request.replay_id))
    return Result()


@operation(SignedIn.OWNER, "replays keep-check", Does.SET)
def set_replay_check(grant: Grant, request: CheckChoice) -> Result:
    """Keep a customer's question as a check for this agent's later proposals, or drop it."""
    agent = access_subject(grant, AGENT, request.agent_id)
    replays.keep(grant, agent, request.message_id, request.kept)
    return Result()
