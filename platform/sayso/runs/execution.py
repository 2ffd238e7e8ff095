"""One run while a worker holds it: what a program is handed."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sayso.runs.commits import Commits
from sayso.runs.endings import show_rest
from sayso.runs.interrupts import Halt, Release, Waits
from sayso.runs.journal import Journal
from sayso.runs.models import Entry, Question, Run

HALT_GRACE_S = 2.0
DRAIN_GRACE_S = 25.0
_STEPS_PER_TURN = 64
_REST_S = 4.0


class Execution:
    def __init__(self, run: Run, commits: Commits) -> None:
        self.run = run
        self.commits = commits
        self.transact = commits.transact
        self.journal = journal = Journal(run, commits)
        self.questions = {each.key: each for each in run.questions.all()} if run.started_at else {}
        self.input = journal.latest[Entry.INPUT].value
        self.cost: int = run.cost
        self.stopping: Halt | Release | None = None
        self.task: asyncio.Task[None] | None = None
        self.taken_at = time.monotonic()
        self.saved: object = None
        """How far it was when its row was last brought up to date."""
        self._stopped = asyncio.Event()
        self._watchers: dict[str, set[Callable[[], None]]] = {}
        self._steps = 0
        self._abort: asyncio.TimerHandle | None = None
        self._rest: asyncio.Event | None = None

    @property
    def worked(self) -> float:
        return self.run.worked + (0 if self._rest else time.monotonic() - self.taken_at)

    @property
    def is_resting(self) -> bool:
        return self._rest is not None

    def stop(self, reason: Halt | Release) -> Halt | Release:
        """Start nothing new. Calls in flight get a moment to finish and be journalled."""
        if self.stopping is None or (isinstance(self.stopping, Release) and type(reason) is Halt):
            self.stopping = reason
            self._stopped.set()
            self.rouse()
            self.call_off_abort()
            if self.task:
                grace = HALT_GRACE_S if isinstance(reason, Halt) else DRAIN_GRACE_S
                self._abort = asyncio.get_running_loop().call_later(grace, self.task.cancel)
        return self.stopping

    def call_off_abort(self) -> None:
        if self._abort:
            self._abort.cancel()

    def check(self) -> None:
        """Call before starting anything."""
        if self.stopping:
            raise self.stopping.with_traceback(None)

    def should_take_turn(self) -> bool:
        """Whether to yield to other runs now: steps that never wait would starve them."""
        self._steps += 1
        return self._steps % _STEPS_PER_TURN == 0

    async def pause(self, seconds: float) -> None:
        """A short sleep on the worker, as between attempts."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)
        self.check()

    async def rest(self) -> None:
        """Wait for a moment without leaving the worker, so that going on needs no replay.

        Only for when nothing else in the run is working. It ends early at `rouse`.
        """
        roused = asyncio.Event()
        self.run.worked, self._rest = self.worked, roused
        self.transact(partial(show_rest, self))
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(roused.wait(), _REST_S)
        finally:
            if self._rest:
                self._rest, self.taken_at = None, time.monotonic()

    def rouse(self) -> None:
        if self._rest:
            self._rest.set()
            self._rest, self.taken_at = None, time.monotonic()
            self.transact(partial(show_rest, self))

    async def synced(self) -> None:
        """Wait until all that is recorded is durable. Call it before making an effect."""
        await self.transact(_nothing)

    def is_due(self, waits: Waits) -> bool:
        now = time.time()
        return any(
            (due is not None and due <= now) or self._is_answered(key) for key, due in waits.items()
        )

    def watch(self, waits: Waits, wake: Callable[[], None]) -> Callable[[], None]:
        """Call `wake` when any of the waits ends. Returns the way to stop watching."""
        due = 0.0 if self.is_due(waits) else earliest(waits)
        loop = asyncio.get_running_loop()
        timer = None if due is None else loop.call_later(max(0.001, due - time.time()), wake)
        for key in waits:
            self._watchers.setdefault(key, set()).add(wake)

        def unwatch() -> None:
            if timer:
                timer.cancel()
            for key in waits:
                self._watchers[key].discard(wake)

        return unwatch

    def hear(self, question: Question) -> None:
        self.questions[question.key] = question
        for wake in list(self._watchers.get(question.key, ())):
            wake()

    def _is_answered(self, key: str) -> bool:
        return key in self.questions and self.questions[key].state != Question.State.OPEN


def earliest(waits: Waits) -> float | None:
    return min((due for due in waits.values() if due is not None), default=None)


def _nothing() -> None:
    pass
