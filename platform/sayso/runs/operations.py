from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Request, Result, Verbatim
from sayso.runs import services
from sayso.runs.models import Run
from sayso.runs.updates import RunUpdate, update_of
from sayso.runs.watch import Mark, until


class RunId(Request):
    run_id: UUID


class Following(RunId):
    after: int = Field(0, ge=0, lt=2**31, description="The `last` of the update before.")
    status: Run.Status | None = Field(None, description="Wait only while it is in this state.")
    wait_seconds: float = Field(0, ge=0, le=300, description="How long to wait for news.")


class Answer(RunId):
    answer: Annotated[Any, Verbatim]
    question_id: UUID | None = Field(None, description="Needed when several questions wait.")


class Answered(Result):
    question_id: UUID


class Stopped(Result):
    stopped: bool
    cancelled_runs: int


async def _wait_for_news(grant: Grant, request: Following) -> None:
    if request.wait_seconds and request.status in Run.UNFINISHED:
        await in_thread(services.access_run, grant, request.run_id)

        def is_news(mark: Mark) -> bool:
            return mark.status != request.status or mark.number > request.after

        await until(request.run_id, is_news, request.wait_seconds)


@operation(Scope.READ, "runs follow", surfaces=(), before=_wait_for_news)
def follow_run(grant: Grant, request: Following, _waited: None) -> RunUpdate:
    """Follow a run's steps as they end. It shows no customer data.

    A call gives the events after `after`; the command line repeats it until the run has ended.
    """
    return update_of(grant, request.run_id, request.after)


@operation(SignedIn.OPERATOR, "runs answer", Does.SET)
def answer_run(grant: Grant, request: Answer) -> Answered:
    """Answer a question that a run waits on."""
    run = services.access_run(grant, request.run_id, lock=True)
    question = services.answer(grant, run, request.question_id, request.answer)
    return Answered(question_id=question.id)


@operation(SignedIn.OWNER, "account stop", Does.REMOVE)
def stop_everything(grant: Grant, request: Request) -> Stopped:
    """Cancel every run, and start none, by hand or by automation, until `resume_everything`."""
    services.set_stopped(grant.account, True)
    cancelled = services.cancel_all(Run.of(grant), "An owner stopped everything.")
    return Stopped(stopped=True, cancelled_runs=cancelled)


@operation(SignedIn.OWNER, "account resume", Does.SET)
def resume_everything(grant: Grant, request: Request) -> Stopped:
    """Let runs and automation start again. Runs that were cancelled can be retried."""
    services.set_stopped(grant.account, False)
    return Stopped(stopped=False, cancelled_runs=0)
