"""A worker's resident event loop: it takes due runs, drives their programs and keeps its lease."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar
from uuid import UUID

from django.db import connection
from django.utils.module_loading import import_string

from sayso.bell import Bell
from sayso.errors import Failure
from sayso.monitoring.tracing import Attributes, traced
from sayso.runs import endings, leases
from sayso.runs.commits import Commits
from sayso.runs.crew import PATIENCE_S, crew
from sayso.runs.execution import Execution, earliest
from sayso.runs.interrupts import Halt, Release, Suspended, Waits
from sayso.runs.journal import DONE, Place
from sayso.runs.models import Entry, Question, Run, Worker
from sayso.runs.programs import PROGRAMS
from sayso.sweeps import do_duties, sweep
from sayso.transactions import OUTAGE

T = TypeVar("T")
logger = logging.getLogger(__name__)

MAX_RUNS = 5000
_RENEW_EVERY_S = 2.0
_STEADY_S = leases.LEASE.total_seconds() / 2
_ALONE_AT_MOST_S = 60.0


class Engine:
    """Lasts as long as one lease."""

    def __init__(self, leaving: asyncio.Event) -> None:
        self._id = leases.take_lease()
        self._commits = Commits(self._id, self._read_signals, partial(leases.renew_lease, self._id))
        self._leaving = leaving
        self._held: dict[UUID, Execution] = {}
        self._nudged = asyncio.Event()
        crew.muster(self._id, leases.other_workers(self._id, trust_expiry=True)[0])

    async def run(self) -> None:
        """Return when the lease is lost, or when `leaving` is set and the runs are handed back."""
        stop_listening = Bell.WORK.listen(self._hear)
        duties = (self._take_runs(), self._keep_house(), self._drain(), self._commits.lost.wait())
        tasks = [asyncio.create_task(duty) for duty in (*duties, do_duties())]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.pop().result()
        finally:
            stop_listening()
            self._commits.lost.set()
            for task in (*tasks, *self._tasks()):
                task.cancel()

    def _hear(self, notes: set[bytes]) -> None:
        if crew.is_called(notes):
            self._nudged.set()

    def _tasks(self) -> list[asyncio.Task[None]]:
        return [execution.task for execution in self._held.values() if execution.task]

    async def _read(self, look: Callable[[], T]) -> T:
        """Through an outage the runs stay here, so that their calls in flight are not lost."""
        try:
            return look()
        except OUTAGE:
            connection.close()
            return await self._commits.transact(look)

    async def _take_runs(self) -> None:
        while True:
            self._nudged.clear()
            due, signalled = await self._read(partial(leases.peek, self._id))
            if signalled:
                self._commits.soon()
            wait = 1.0 if due is None else due - time.time()
            has_room = len(self._held) < MAX_RUNS and not self._leaving.is_set()
            if wait <= 0 and has_room:
                share = await self._read(partial(crew.share, len(self._held), due or 0))
                if share and await self._take(share):
                    continue
            with suppress(TimeoutError):
                async with asyncio.timeout(min(1.0, wait) if wait > 0 else PATIENCE_S):
                    await self._nudged.wait()

    async def _take(self, most: int) -> bool:
        taken = await self._commits.transact(partial(self._claim, most))
        for execution in taken:
            if execution.run.crashes >= leases.CRASHES_BEFORE_ALONE:
                await self._run_alone(execution)
            else:
                self._start(execution)
        return bool(taken)

    def _claim(self, most: int) -> list[Execution]:
        taken = {run.id: Execution(run, self._commits) for run in leases.claim(self._id, most)}
        self._held |= taken
        return list(taken.values())

    def _start(self, execution: Execution) -> None:
        execution.task = asyncio.create_task(self._drive(execution))
        if execution.run.stop:
            execution.stop(Halt(Failure(**execution.run.stop)))
        elif self._leaving.is_set():
            execution.stop(Release())

    async def _run_alone(self, suspect: Execution) -> None:
        """Until it gets past the point where workers crashed, so that a crash now is its own."""
        await self._hand_back()
        await suspect.transact(partial(leases.put_on_trial, suspect.run))
        self._start(suspect)
        deadline = time.monotonic() + _ALONE_AT_MOST_S
        while suspect.run.id in self._held and time.monotonic() < deadline:
            if suspect.journal.number > suspect.run.crash_mark:
                return await suspect.synced()
            self._commits.soon()
            await asyncio.sleep(0.05)
        return None

    async def _hand_back(self) -> None:
        while tasks := self._tasks():
            for execution in self._held.values():
                if execution.task:
                    execution.stop(Release())
            await asyncio.wait(tasks)

    async def _drain(self) -> None:
        await self._leaving.wait()
        await self._commits.transact(list)  # Lets a claim that is under way finish.
        while self._held:
            await self._hand_back()
            await asyncio.sleep(0.01)
        await self._commits.transact(Worker.objects.filter(id=self._id).delete)

    async def _drive(self, execution: Execution) -> None:
        try:
            leave = await _outcome(execution)
            execution.call_off_abort()
            execution.task = None
            await self._commits.transact(partial(self._let_go, execution, leave))
        except Exception:
            logger.exception("A run could not be put away", extra={"run_id": execution.run.id})
            self._commits.lost.set()

    def _let_go(self, execution: Execution, leave: Callable[[], None]) -> None:
        del self._held[execution.run.id]
        leave()

    def _read_signals(self) -> None:
        signalled = Run.objects.select_for_update().filter(worker_id=self._id, signalled=True)
        news = dict(signalled.values_list("id", "stop"))
        Run.objects.filter(id__in=news).update(signalled=False)
        answered = Question.objects.filter(run__in=news, unheard=True)
        for question in answered:
            self._held[question.run_id].hear(question)
        answered.update(unheard=False)
        for run_id, stop in news.items():
            if stop:
                self._held[run_id].stop(Halt(Failure(**stop)))

    async def _keep_house(self) -> None:
        renewed = steady_since = time.monotonic()
        trust_expiry = True
        while True:
            if self._held or time.monotonic() - renewed >= _RENEW_EVERY_S:
                await self._commits.transact(self._renew)
                if time.monotonic() - renewed > _STEADY_S:
                    # The database may have held everyone up, so let the others renew first.
                    steady_since, trust_expiry = time.monotonic(), False
                renewed = time.monotonic()
            trust_expiry = trust_expiry or time.monotonic() - steady_since > 1.5 * _RENEW_EVERY_S
            look = partial(leases.other_workers, self._id, trust_expiry=trust_expiry)
            live, lost = await self._read(look)
            crew.muster(self._id, live)
            if lost and time.monotonic() - renewed < _STEADY_S:
                await self._commits.transact(partial(leases.reap, lost))
            sweep()
            await asyncio.sleep(1)

    def _renew(self) -> None:
        leases.renew_lease(self._id)
        endings.save_progress(self._held.values())


def _span(execution: Execution) -> tuple[str, Attributes]:
    run = execution.run
    return f"run {run.slug}", {
        "sayso.run_id": str(run.id),
        "sayso.account_id": str(run.account_id),
        "sayso.program": run.program,
        "sayso.mode": run.mode,
    }


@traced(_span)
async def _perform(execution: Execution) -> object:
    return await import_string(PROGRAMS[execution.run.program])(execution)


async def _outcome(execution: Execution) -> Callable[[], None]:
    """Run the program. Returns the write that lets go of the run."""
    try:
        execution.check()
        output = await _perform(execution)
        if isinstance(execution.stopping, Halt):
            raise execution.stopping
        execution.journal.record(Place(Entry.OUTPUT, ""), "output", DONE, output)
        return partial(endings.end, execution, None)
    except Suspended as suspended:
        return partial(_wait, execution, suspended.waits)
    except Failure as failure:
        halted = execution.stopping if isinstance(execution.stopping, Halt) else None
        return partial(endings.end, execution, halted.failure if halted else failure)
    except (Halt, Release, asyncio.CancelledError) as interrupt:
        if execution.commits.lost.is_set():
            raise asyncio.CancelledError from None
        if isinstance(reason := execution.stopping or interrupt, Halt):
            return partial(endings.end, execution, reason.failure)
        return partial(endings.park, execution, "queued", execution.run.created_at.timestamp())
    except OUTAGE:
        connection.close_if_unusable_or_obsolete()
        return partial(endings.park, execution, "queued", time.time() + 1)
    except Exception as error:
        logger.exception("A run met a fault in Sayso", extra={"run_id": execution.run.id})
        message = "Sayso itself failed. The server's log says where. The run can be retried."
        return partial(endings.end, execution, Failure("internal", message, repr(error)[:2000]))


def _wait(execution: Execution, waits: Waits) -> None:
    if isinstance(execution.stopping, Halt):
        endings.end(execution, execution.stopping.failure)
    elif execution.is_due(waits):
        endings.park(execution, "queued", time.time())
    else:
        endings.withdraw_abandoned(execution, waits)
        endings.park(execution, "waiting", earliest(waits))
