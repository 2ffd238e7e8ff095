"""Which worker holds which run, and what happens to the runs of a worker that is lost."""

import os
import socket
import time
from collections.abc import Sequence
from datetime import timedelta
from functools import cache
from uuid import UUID

from django.db import connection
from django.db.models import BooleanField, ExpressionWrapper, Max, Q, Sum
from django.db.models.functions import Now
from django.utils import timezone

from sayso.bell import Bell
from sayso.database import Sql
from sayso.errors import Failure
from sayso.prepared import Prepared
from sayso.runs.endings import end_unheld
from sayso.runs.models import Run, Worker
from sayso.spend.models import LedgerLine
from sayso.spend.till import charge_orphans

LEASE = timedelta(seconds=10)
CRASHES_BEFORE_ALONE = 2
HOST = socket.gethostname()

_PEEK = Sql(
    """SELECT (SELECT MIN(wake_at) FROM runs_run WHERE wake_at IS NOT NULL),
    EXISTS (SELECT 1 FROM runs_run WHERE worker_id = %s AND signalled = TRUE)"""
)
_TAKE = Sql(
    """UPDATE runs_run SET worker_id = %s, wake_at = NULL, signalled = FALSE, status = 'running',
    started_at = COALESCE(started_at, %s) WHERE id = %s"""
)


def take_lease() -> UUID:
    return Worker.objects.create(host=HOST, pid=os.getpid(), expires_at=Now() + LEASE).id


def renew_lease(worker_id: UUID) -> None:
    Worker.objects.filter(id=worker_id).update(expires_at=Now() + LEASE)


def any_worker_is_live() -> bool:
    return Worker.objects.filter(expires_at__gt=Now()).exists()


def peek(worker_id: UUID) -> tuple[float | None, bool]:
    """When the next run is due, and whether this worker has signals to read. It locks nothing."""
    due, signalled = _PEEK.rows(worker_id.hex)[0]
    return due, bool(signalled)


@cache
def _due(most: int) -> Prepared[Run]:
    unlocked = Run.objects.select_for_update(skip_locked=True)
    return Prepared(lambda now: unlocked.filter(wake_at__lte=now).order_by("wake_at")[:most])


def claim(worker_id: UUID, most: int) -> list[Run]:
    """Take due runs, oldest first. One that may be what crashes workers is taken by itself."""
    runs = _due(most)(time.time())
    runs = [run for run in runs if run.crashes >= CRASHES_BEFORE_ALONE][:1] or runs
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    _TAKE.run_many([(worker_id.hex, now, run.id.hex) for run in runs])
    return runs


def put_on_trial(run: Run) -> None:
    """Count the third crash in advance, once it is really alone. Any progress undoes that."""
    Run.objects.filter(id=run.id).update(crashes=CRASHES_BEFORE_ALONE + 1)


def other_workers(own_id: UUID, *, trust_expiry: bool) -> tuple[list[UUID], list[UUID]]:
    """The live, and the lost: whose process here is gone or began anew, or whose lease ended."""
    expired = ExpressionWrapper(Q(expires_at__lt=Now()), BooleanField())
    others = Worker.objects.exclude(id=own_id).values_list("id", "host", "pid", expired)
    live: list[UUID] = []
    lost: list[UUID] = []
    for worker_id, host, pid, has_expired in others:
        is_lost = (has_expired and trust_expiry) or (host == HOST and _is_gone(pid))
        (lost if is_lost else live).append(worker_id)
    return live, lost


def _is_gone(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return pid == os.getpid()


def reap(worker_ids: Sequence[UUID]) -> None:
    """End these leases, charge what their runs had reserved, and queue the runs again."""
    Worker.objects.filter(id__in=worker_ids).delete()
    runs = list(Run.objects.select_for_update().filter(worker_id__in=worker_ids))
    charge_orphans([run.id for run in runs])
    for run in runs:
        mark = run.entries.aggregate(last=Max("number"))["last"]
        if mark > run.crash_mark:
            run.crashes = 1
        elif run.crashes < CRASHES_BEFORE_ALONE:
            run.crashes += 1
        run.crash_mark = mark
        run.cost = LedgerLine.objects.filter(run_id=run.id).aggregate(c=Sum("cost", default=0))["c"]
        run.worker_id, run.status, run.wake_at = None, Run.Status.QUEUED, run.created_at.timestamp()
        run.save(update_fields=["crashes", "crash_mark", "cost", "worker_id", "status", "wake_at"])
        if run.crashes > CRASHES_BEFORE_ALONE:
            message = (
                "Its worker crashed three times at the same point of this run, the last time with "
                "nothing else running, so it was stopped. Look for a step that needs too much "
                "memory. Finished work is kept, and the run can be retried."
            )
            end_unheld(run, Failure("crashed", message))
    Bell.WORK.ring()
