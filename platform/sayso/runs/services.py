"""Starting, retrying, stopping and answering runs."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import from_json

from sayso.accounts.grants import Grant
from sayso.accounts.models import Account
from sayso.bell import Bell
from sayso.database import HasKeyIn, Sql
from sayso.errors import Conflict, Failure, Invalid, NotFound, Problem
from sayso.inbox.services import entries as inbox
from sayso.prepared import Prepared, insert
from sayso.reviews.access import Reach
from sayso.reviews.models import Revision, Subject
from sayso.runs.endings import CANCELLED, end_unheld
from sayso.runs.models import Entry, Question, Run

_BY_ID = Prepared(lambda account, run_id: Run.objects.filter(account_id=account, id=run_id))
_IS_HALTED = Sql("SELECT stopped OR suspended FROM accounts_account WHERE id = %s", shares=True)


def runs(grant: Grant) -> QuerySet[Run]:
    return _within(grant, Run.of(grant))


def runs_of(grant: Grant, **belonging: Any) -> QuerySet[Run]:
    """By ids from the account's own rows, such as a subject's or a revision's.

    Given the account too, SQLite would read through all of the account's runs.
    """
    return _within(grant, Run.objects.filter(**belonging))


def _within(grant: Grant, found: QuerySet[Run]) -> QuerySet[Run]:
    if grant.agent_ids is None:
        return found
    return found.exclude(HasKeyIn("pins", Reach.of(grant).hidden_subjects))


def access_run(grant: Grant, run_id: UUID, *, program: str = "", lock: bool = False) -> Run:
    if lock or grant.agent_ids is not None:
        found = runs(grant).filter(id=run_id)
        run = (found.select_for_update() if lock else found).first()
    else:
        run = _BY_ID.first(grant.account.id, run_id)
    if run is None or program not in ("", run.program):
        raise NotFound("There is no such run.")
    return run


def start_run(
    grant: Grant,
    subject: Subject,
    pins: Mapping[str, Revision],
    *,
    program: str,
    mode: str,
    input: Any,
    options: dict[str, Any],
    by_key: bool = False,
    delay: float = 0,
) -> Run:
    """Queue a run of the pinned revisions, the subject's own among them."""
    run = Run(
        account=grant.account,
        subject=subject,
        slug=subject.slug,
        revision_id=pins[subject.reference].id,
        program=program,
        mode=mode,
        pins={reference: revision.id.hex for reference, revision in pins.items()},
        options=options,
        started_by=grant.actor,
        by_key=by_key or grant.credential_id is not None,
    )
    return _queue(grant.account, run, input, delay)


def retry_run(grant: Grant, failed: Run, repeat: Collection[str]) -> Run:
    """The run's one successor. `repeat` names steps whose effects may be made again."""
    if failed.status not in Run.RETRIABLE:
        raise Conflict(f"This run is {failed.status}, so there is nothing to retry.")
    if successor := Run.objects.filter(predecessor=failed).first():
        raise Conflict(f"This run was retried already, as run {successor.id}. Go on from that one.")
    same = ("subject_id", "slug", "revision_id", "program", "mode", "pins")
    run = Run(
        **{name: getattr(failed, name) for name in same},
        account=grant.account,
        options={**failed.options, "repeat": sorted(repeat)},
        started_by=grant.actor,
        by_key=False,
        predecessor=failed,
        lineage=[*failed.lineage, str(failed.id)],
    )
    inbox.resolve(grant.account.id, f"run:{failed.id}")
    return _queue(grant.account, run, input_of(failed))


def set_stopped(account: Account, stopped: bool) -> None:
    account.stopped = stopped
    account.save(update_fields=["stopped"])


def require_running(account: Account) -> None:
    """Read afresh and locked, so that no run slips in while everything is being stopped."""
    if _IS_HALTED.rows(account.id.hex)[0][0]:
        raise Conflict("Everything in this account is stopped. An owner can resume it under Spend.")


def _queue(account: Account, run: Run, input: Any, delay: float = 0) -> Run:
    require_running(account)
    run.wake_at = time.time() + delay
    insert(run)
    first = Entry(
        run=run,
        number=0,
        key=Entry.INPUT,
        kind="input",
        status=Entry.Status.DONE,
        effect=False,
        calls=0,
        cost=0,
        at=time.time(),
        value=input,
    )
    insert(first)
    Bell.WORK.ring()
    return run


def input_of(run: Run) -> Any:
    return run.entries.values_list("value", flat=True).get(number=0)


def output_of(run: Run) -> Any:
    if not run.has_output:
        return None
    return run.entries.values_list("value", flat=True).order_by("-number").first()


def cancel(run: Run, reason: str) -> None:
    """For a run whose row is locked. No call starts after this commits; finished work is kept."""
    if run.has_ended:
        return
    failure = Failure(CANCELLED, reason)
    if run.worker_id is None:
        end_unheld(run, failure)
    else:
        _signal(run, stop=failure.as_json())


def _signal(run: Run, **news: Any) -> None:
    """Tell the worker that holds it. If it was resting there, it no longer waits."""
    Run.objects.filter(id=run.id).update(**news, signalled=True, status=Run.Status.RUNNING)
    Bell.WORK.ring(run.worker_id)


def cancel_all(some: QuerySet[Run], reason: str) -> int:
    unfinished = list(some.filter(status__in=Run.UNFINISHED).select_for_update())
    for run in unfinished:
        cancel(run, reason)
    return len(unfinished)


def open_questions(run: Run) -> QuerySet[Question]:
    unanswered = run.questions.filter(state=Question.State.OPEN)
    return unanswered.exclude(expires_at__lte=timezone.now()).order_by("created_at")


def answer(grant: Grant, run: Run, question_id: UUID | None, given: Any) -> Question:
    """For a run whose row is locked."""
    waiting = open_questions(run).select_for_update()
    found = list((waiting.filter(id=question_id) if question_id else waiting)[:2])
    if len(found) > 1:
        hint = "`get_routine_run` lists them."
        raise Invalid.at("question_id", "Several questions wait, so say which this answers.", hint)
    if not found:
        if question_id and not run.questions.filter(id=question_id).exists():
            raise NotFound("This run asked no such question.")
        raise Conflict("No such question waits. It may have been answered, or have expired.")
    question = found[0]
    question.answer = _fitted(question, given)
    question.state, question.answered_by = Question.State.ANSWERED, grant.actor
    question.unheard = run.worker_id is not None
    question.save(update_fields=["answer", "state", "answered_by", "unheard"])
    inbox.resolve(run.account_id, question.about)
    if run.worker_id:
        _signal(run)
    elif not hasattr(run, "hold"):
        Run.objects.filter(id=run.id).update(status=Run.Status.QUEUED, wake_at=time.time())
        Bell.WORK.ring()
    return question


def _fitted(question: Question, given: Any) -> Any:
    """The answer as given or, if only that fits, as the JSON that its text holds."""
    if not (problems := _misfits(question, given)):
        return given
    if isinstance(given, str):
        with suppress(ValueError):
            if not _misfits(question, parsed := from_json(given, allow_inf_nan=False)):
                return parsed
    raise Invalid(f"That answer does not fit. {problems[0]}", problems)


def _misfits(question: Question, given: Any) -> list[Problem]:
    from sayso.schemas import check_value

    schema = {"enum": question.choices} if question.choices else question.schema
    return check_value(given, schema, "answer") if schema else []
