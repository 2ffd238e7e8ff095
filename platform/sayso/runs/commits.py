"""A worker's writes, committed in groups: one synced transaction for all that its runs have ready.

The transaction runs on the event loop itself. Nothing may act before it ends anyway, and a second
thread would spend longer winning the interpreter back than the commit takes.
"""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, TypeVar
from uuid import UUID

from django.db import connection, transaction

from sayso.database import Sql
from sayso.spend.till import Till
from sayso.transactions import OUTAGE, attempt

T = TypeVar("T")
logger = logging.getLogger(__name__)

_FENCE = Sql(
    """SELECT EXISTS (SELECT 1 FROM runs_run WHERE worker_id = lease.id AND signalled = TRUE)
    FROM runs_worker AS lease WHERE id = %s""",
    locks=True,
)
_INSERT = """INSERT INTO runs_entry
    (run_id, number, key, step, kind, status, digest, effect, calls, cost, at, value, detail)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)"""
_APPEND = Sql(_INSERT)
# A commit whose answer was lost may have happened all the same.
_APPEND_MISSING = Sql(f"{_INSERT} ON CONFLICT DO NOTHING")
_RETRY_S = 0.5
_RESERVATION_POLL_S = 0.1


class LeaseLost(Exception):
    """Another worker may hold this one's runs by now, so it must write nothing more."""


class Commits:
    def __init__(
        self, worker_id: UUID, read_signals: Callable[[], None], renew: Callable[[], None]
    ) -> None:
        self.till = Till()
        self._loop = asyncio.get_running_loop()
        self.lost = asyncio.Event()
        self._worker = worker_id.hex
        self._read_signals = read_signals
        self._rows: list[tuple[Any, ...]] = []
        self._work: list[tuple[Callable[[], Any], asyncio.Future[Any]]] = []
        self._renew = renew
        self._scheduled = self._broken = False
        self._poll: asyncio.TimerHandle | None = None

    def append(self, row: tuple[Any, ...]) -> None:
        self._rows.append(row)
        self.soon()

    def transact(self, work: Callable[[], T]) -> asyncio.Future[T]:
        """Do blocking database work in the next group. Its result comes once that is synced."""
        future = self._loop.create_future()
        self._work.append((work, future))
        self.soon()
        return future

    def soon(self) -> None:
        if not self._scheduled:
            self._scheduled = True
            self._loop.call_soon(self._commit)

    def _commit(self) -> None:
        if self.lost.is_set():
            return
        settled_rows = None
        try:
            with transaction.atomic():
                if not (lease := _FENCE.rows(self._worker)):
                    raise LeaseLost
                settled_rows = len(self._rows)
                # First, since this group may let go of a run and claim it again, reading its rows.
                _APPEND.run_many(self._rows)
                if lease[0][0]:
                    self._read_signals()
                work, self._work = self._work, []
                outcomes = [(future, attempt(each)) for each, future in work if not future.done()]
                _APPEND.run_many(self._rows[settled_rows:])
                granted = self.till.book()  # Last, since other workers wait for what it locks.
        except Exception as error:
            self._failed(error, settled_rows)
            return
        self._rows, self._scheduled = [], False
        for future, (result, raised) in outcomes:
            if not future.done():
                future.set_exception(raised) if raised else future.set_result(result)
        for future in granted:
            future.set_result(None)
        if self._work:
            self.soon()
        self._poll_for_room()

    def _poll_for_room(self) -> None:
        """Reservations that wait may be waiting on another worker's calls."""
        if self._poll:
            self._poll.cancel()
        waiting = self.till.has_waiters
        self._poll = self._loop.call_later(_RESERVATION_POLL_S, self.soon) if waiting else None

    def _failed(self, error: Exception, settled_rows: int | None) -> None:
        connection.close_if_unusable_or_obsolete()
        if not isinstance(error, OUTAGE):
            if not isinstance(error, LeaseLost):
                logger.error("A commit failed", exc_info=error)
            self.lost.set()
            return
        logger.warning("The database is not taking writes (%s). Trying again.", error)
        if settled_rows is not None:
            # Memory is now ahead of the journal, so the runs must be replayed. But first the
            # results that were paid for are saved, without what this group's own work recorded.
            del self._rows[settled_rows:]
            self._broken = True
        self._loop.call_later(_RETRY_S, self._salvage if self._broken else self._commit)

    def _salvage(self) -> None:
        try:
            self._renew()
            with transaction.atomic():
                if _FENCE.rows(self._worker):
                    _APPEND_MISSING.run_many(self._rows)
        except Exception as error:
            self._failed(error, None)
        else:
            self.lost.set()
