"""How a run leaves its worker: it ends, waits, or goes back to the queue."""

import logging
import time
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from django.db import connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from pydantic_core import to_json

from sayso.bell import Bell
from sayso.database import Sql
from sayso.errors import Failure
from sayso.inbox.services import entries as inbox
from sayso.runs.intents import report_unknown
from sayso.runs.interrupts import Waits
from sayso.runs.models import Entry, Question, Run
from sayso.runs.programs import ENDINGS
from sayso.spend.money import nanos
from sayso.spend.services import report_limit
from sayso.spend.totals import LimitReached

if TYPE_CHECKING:
    from sayso.runs.execution import Execution

logger = logging.getLogger(__name__)
Status = Run.Status
CANCELLED = "cancelled"
"""The code of the failure that ends a run as cancelled."""

_AT_ONCE = 5000  # A query takes only so many parameters.
_SAVE_TIME_EVERY_S = 10
_COUNTERS = "agent_calls = %s, failed_items = %s, cost = %s, worked = %s, warnings = %s"
_PROGRESS = Sql(f"UPDATE runs_run SET {_COUNTERS} WHERE id = %s")
_LET_GO = f"UPDATE runs_run SET worker_id = NULL, crashes = 0, {_COUNTERS}, status = %s"
_END = Sql(f"{_LET_GO}, error = %s, ended_at = %s WHERE id = %s")
# A signal that came since this transaction read them wakes the run again at once.
_PARK = Sql(f"{_LET_GO}, wake_at = CASE WHEN signalled THEN %s ELSE %s END WHERE id = %s")
_REST = Sql(f"UPDATE runs_run SET {_COUNTERS}, status = %s WHERE id = %s AND signalled = FALSE")


def save_progress(executions: Iterable["Execution"]) -> None:
    """Of the runs that have got further, and now and then of those whose time alone has."""
    rows, moment = [], int(time.monotonic() // _SAVE_TIME_EVERY_S)
    for each in executions:
        if (progress := (each.journal.number, each.cost, moment)) != each.saved:
            each.saved = progress
            rows.append((*_counters(each), each.run.id.hex))
    _PROGRESS.run_many(rows)


def park(execution: "Execution", status: str, wake_at: float | None) -> None:
    _PARK.run(*_counters(execution), status, time.time(), wake_at, execution.run.id.hex)
    Bell.WORK.ring()
    if status == Status.WAITING:
        Bell.STATUS.ring(execution.run.id)


def show_rest(execution: "Execution") -> None:
    """Say whether a run that stays on its worker waits, unless news for it has just come."""
    status = Status.WAITING if execution.is_resting else Status.RUNNING
    _REST.run(*_counters(execution), status.value, execution.run.id.hex)
    Bell.STATUS.ring(execution.run.id)


def withdraw_abandoned(execution: "Execution", waits: Waits) -> None:
    """Take back the questions that nothing waits on, since a step around them has failed."""
    for key, question in execution.questions.items():
        if question.state == Question.State.OPEN and key not in waits:
            _withdraw(execution.run, id=question.id)


def _withdraw(run: Run, **which: Any) -> None:
    unanswered = run.questions.filter(state=Question.State.OPEN, **which)
    matters = [question.about for question in unanswered.only("run")]
    for start in range(0, len(matters), _AT_ONCE):
        inbox.resolve(run.account_id, *matters[start : start + _AT_ONCE])
    unanswered.update(state=Question.State.WITHDRAWN)


def end(execution: "Execution", failure: Failure | None) -> None:
    run, journal = execution.run, execution.journal
    run.status = _status(failure) if failure or not journal.faults else Status.PARTIAL
    run.failed_items = journal.failed_items
    error = failure and to_json(failure.as_json()).decode()
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    _END.run(*_counters(execution), str(run.status), error, now, run.id.hex)
    _log(run, failure, journal.calls, execution.cost)
    report_unknown(run, journal.latest)
    output = None if failure else journal.latest[Entry.OUTPUT].value
    _tell(run, output, failure, asked=bool(execution.questions))


def end_unheld(run: Run, failure: Failure) -> None:
    """For a run that no worker holds, whose row the caller has locked."""
    run.status, run.error = _status(failure), failure.as_json()
    run.ended_at, run.wake_at = timezone.now(), None
    run.save(update_fields=["status", "error", "ended_at", "wake_at"])
    _log(run, failure, run.agent_calls, run.cost)
    report_unknown(run)
    _tell(run, None, failure, asked=True)


def _log(run: Run, failure: Failure | None, calls: int, cost: int) -> None:
    facts = {
        "run_id": run.id,
        "account_id": run.account_id,
        "subject": run.slug,
        "mode": run.mode,
        "status": run.status,
        "error": failure and failure.code,
        "step": (failure and failure.step) or None,
        "calls": calls,
        "cost": cost / nanos(1),
    }
    transaction.on_commit(partial(logger.info, "A run ended", extra=facts))


def _status(failure: Failure | None) -> str:
    if failure is None:
        return Status.SUCCEEDED
    return Status.CANCELLED if failure.code == CANCELLED else Status.FAILED


def _counters(execution: "Execution") -> tuple[object, ...]:
    journal = execution.journal
    warnings = to_json(journal.warnings).decode()
    return journal.calls, journal.failed_items, execution.cost, execution.worked, warnings


def _tell(run: Run, output: object, failure: Failure | None, *, asked: bool) -> None:
    Bell.STATUS.ring(run.id)
    if asked:
        _withdraw(run)
    if isinstance(failure, LimitReached):
        report_limit(run.account_id, failure)
    if run.program in ENDINGS:
        import_string(ENDINGS[run.program])(run, output, failure)
        return
    if run.mode != Run.Mode.LIVE or run.status not in (Status.FAILED, Status.PARTIAL):
        return
    if failure:
        title = f'"{run.slug}" failed'
        body = f"{failure.step}: {failure.message}" if failure.step else failure.message
    else:
        title = f'"{run.slug}" finished only in part'
        body = f"Items that failed: {run.failed_items}." if run.failed_items else "A step failed."
    # A schedule that fails each minute would bury everything else.
    if failure and run.options.get("scheduled") and inbox.is_open(run.account_id, title, body):
        return
    about = f"run:{run.id}"
    inbox.post(
        run.account_id, inbox.Kind.RUN, title, body, about=about, url=run.path, run_id=run.id
    )
