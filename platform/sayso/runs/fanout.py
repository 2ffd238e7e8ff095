"""Doing many things at once inside a run, some of which may have to wait for days."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial

from sayso.runs.execution import Execution
from sayso.runs.interrupts import Suspended, Waits

is_whole_run: ContextVar[bool] = ContextVar("is_whole_run", default=False)
"""Nothing in the run works beside what runs here, and no step around it has a timeout."""
_RESTS_FROM = 200


class FanOut:
    """Calls `work(0)` to `work(count - 1)`, at most `width` at a time.

    Work that is suspended gives up its place, and is called again when its wait ends. When only
    such work is left, the whole is suspended. Any other exception lets the work in progress finish,
    starts no more, and is then raised.

    A large one rests on its worker before it is suspended. Otherwise, with answers that come one
    after another, each would replay all of it.
    """

    def __init__(
        self, execution: Execution, count: int, width: int, work: Callable[[int], Awaitable[None]]
    ) -> None:
        self._execution = execution
        self._width = width
        self._work = work
        self._ready = deque(range(count))
        self._rests = count >= _RESTS_FROM and is_whole_run.get()
        self._asleep: dict[int, tuple[Waits, Callable[[], None]]] = {}
        self._lanes: set[asyncio.Task[None]] = set()
        self._busy = 0
        self._error: Exception | None = None

    async def run(self) -> None:
        for _ in range(min(self._width, len(self._ready))):
            self._add_lane()
        try:
            while self._lanes or await self._is_roused():
                await asyncio.wait(self._lanes)
                self._lanes = {lane for lane in self._lanes if not lane.done()}
        except asyncio.CancelledError:
            self._ready.clear()
            self._width = 0
            for lane in self._lanes:
                lane.cancel()
            if self._lanes:
                await asyncio.wait(self._lanes)  # Each journals what it was in the middle of.
            raise
        finally:
            for _, unwatch in self._asleep.values():
                unwatch()
        if self._error:
            raise self._error
        if self._asleep:
            waits = (each for each, _ in self._asleep.values())
            raise Suspended({key: due for each in waits for key, due in each.items()})

    async def _is_roused(self) -> bool:
        if self._rests and self._asleep and not (self._error or self._execution.stopping):
            await self._execution.rest()
        return bool(self._lanes)

    def _add_lane(self) -> None:
        self._busy += 1
        self._lanes.add(asyncio.create_task(self._lane()))

    async def _lane(self) -> None:
        is_whole_run.set(False)
        try:
            while self._ready and self._error is None:
                index = self._ready.popleft()
                try:
                    await self._work(index)
                except Suspended as suspended:
                    unwatch = self._execution.watch(suspended.waits, partial(self._wake, index))
                    self._asleep[index] = suspended.waits, unwatch
                except Exception as error:
                    self._error = self._error or error
        finally:
            self._busy -= 1

    def _wake(self, index: int) -> None:
        if sleeper := self._asleep.pop(index, None):
            sleeper[1]()
            self._execution.rouse()
            self._ready.appendleft(index)
            if self._busy < self._width:
                self._add_lane()
