"""Worker processes. django-q2 starts and replaces them, and feeds them ordinary tasks.

Each also keeps an `Engine` on an event loop in a second thread, so that one process holds hundreds
of model calls in flight.
"""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable
from multiprocessing import Event, RawValue, Value
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any

from django.db import connection, connections
from django.utils.module_loading import import_string
from django_q.brokers import get_broker
from django_q.cluster import Sentinel, get_mp_context
from django_q.monitor import monitor
from django_q.pusher import pusher
from django_q.worker import worker as take_tasks

from sayso.monitoring.tracing import start_tracing, stop_tracing
from sayso.sqlite.base import DatabaseWrapper, is_turn_stuck
from sayso.transactions import OUTAGE

logger = logging.getLogger(__name__)

_STUCK_AFTER_S = 90.0
_FROZEN_AFTER_S = 8.0


def run_cluster(size: int, *, parent: int | None = None) -> None:
    """Until SIGTERM or SIGINT, which drain it, or until the process `parent` is gone."""
    _Supervisor(size, parent).start()


class _Supervisor(Sentinel):  # type: ignore[misc]
    def __init__(self, size: int, parent: int | None) -> None:
        super().__init__(self, Event(), uuid.uuid4(), start=False)
        self.pool_size = size
        self._parent = parent
        self._stopping = False
        _on_stop_signal(lambda: setattr(self, "_stopping", True))

    # `is_set` and `wait` make this its own stop event: a real one is not safe in a signal handler,
    # and `wait` is where django-q2's guard loop lets us look around.
    def is_set(self) -> bool:
        return self._stopping

    def wait(self, seconds: float) -> bool:
        time.sleep(seconds)
        if self._parent and os.getppid() != self._parent:
            os._exit(1)
        for process in self.pool:
            if time.monotonic() - process.beat.value > _STUCK_AFTER_S or _is_held_up(process.pulse):
                logger.error("Worker %s is stuck, and is being replaced.", process.pid)
                process.kill()
            elif self._stopping:
                process.terminate()
        if self._parent and self.pool and _is_held_up(self.pool[0].beat):
            # Sayso would end with its web process, so that is thawed instead of being replaced.
            logger.warning("Something keeps others from writing. Waking the web process, in case.")
            os.kill(self._parent, signal.SIGCONT)
        return self._stopping

    def spawn_worker(self) -> None:
        timer = Value("f", -1)
        beat, pulse = RawValue("d", time.monotonic()), RawValue("d", time.monotonic())
        arguments = (os.getpid(), pulse, beat, timer, self.timeout)
        process: Any = get_mp_context().Process(target=_as_child, args=arguments)
        process.timer, process.beat, process.pulse = timer, beat, pulse
        self.pool.append(process)
        process.start()

    def spawn_pusher(self) -> SimpleNamespace:
        """Each worker does the pusher's and the monitor's part itself: see `_Tasks`."""
        return SimpleNamespace(pid=0, is_alive=lambda: not self.event_out.is_set())

    spawn_monitor = spawn_pusher


def _is_held_up(sign_of_life: Any) -> bool:
    """Whether it has stopped, while some process sits in a write to SQLite and blocks the rest.

    A worker's `beat` says that its loop turns; its `pulse`, only that the process runs at all.
    """
    database = connections["default"]
    if time.monotonic() - sign_of_life.value < _FROZEN_AFTER_S:
        return False
    return isinstance(database, DatabaseWrapper) and is_turn_stuck(database.turn_path)


def _on_stop_signal(handle: Callable[[], object]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: handle())


def _as_child(parent: int, pulse: Any, *arguments: Any) -> None:
    def exit_with_parent() -> None:
        while os.getppid() == parent:
            pulse.value = time.monotonic()
            time.sleep(0.5)
        os._exit(1)

    _on_stop_signal(lambda: None)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _work(*arguments)


class _Tasks:
    """A worker's tasks, straight from the broker, and their results, straight back.

    django-q2 would pass both through two more processes, by a queue whose lock a killed worker
    never gives back, so that no other could take a task again.
    """

    def __init__(self, leaving: Callable[[], bool]) -> None:
        self._leaving = leaving
        self._broker = get_broker()
        self._taken: SimpleQueue[Any] = SimpleQueue()
        self._finished: SimpleQueue[Any] = SimpleQueue()
        self._once = threading.Event()
        self._once.set()

    def get(self) -> Any:
        self._finished.put("STOP")
        monitor(self._finished, self._broker)
        while self._taken.empty():
            if self._leaving():
                return "STOP"
            pusher(self._taken, self._once, self._broker)
        return self._taken.get()

    def put(self, task: Any) -> None:
        """Only kept for now: the caller holds a lock that the supervisor needs."""
        self._finished.put(task)


def _work(beat: Any, timer: Any, timeout: int) -> None:
    import uvloop

    # The engine's transactions run on its loop, on purpose: see `Commits`.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
    sys.setrecursionlimit(5000)  # Steps may nest 20 deep in each of 10 child routines.
    loop, leaving = uvloop.new_event_loop(), asyncio.Event()
    resident = threading.Thread(target=loop.run_until_complete, args=[_reside(leaving, beat)])
    _on_stop_signal(lambda: loop.call_soon_threadsafe(leaving.set))
    start_tracing()
    resident.start()
    try:
        tasks = _Tasks(lambda: leaving.is_set() or not resident.is_alive())
        take_tasks(tasks, tasks, timer, timeout)
    finally:
        loop.call_soon_threadsafe(leaving.set)
        resident.join()
        stop_tracing()


async def _reside(leaving: asyncio.Event, beat: Any) -> None:
    from sayso.runs.engine import Engine
    from sayso.runs.programs import PROGRAMS

    def still_here() -> None:
        beat.value = time.monotonic()
        asyncio.get_running_loop().call_later(1, still_here)

    still_here()
    for program in PROGRAMS.values():
        import_string(program)
    gc.freeze()
    while not leaving.is_set():
        try:
            # Opened in this task, so that every task it starts shares the one connection.
            connection.close_if_unusable_or_obsolete()
            connection.ensure_connection()
            await Engine(leaving).run()
        except OUTAGE as error:
            logger.warning("The database cannot be reached (%s). Trying again.", error)
            await asyncio.sleep(1)
        except Exception:
            logger.exception("The worker is starting over.")
            await asyncio.sleep(1)
