"""The limit on a provider's calls in flight, shared by every run, and fair between them."""

import asyncio
import math
from collections import deque
from collections.abc import Hashable
from uuid import UUID

from agents.providers.model import Model
from sayso.database import Sql
from sayso.runs.crew import crew

_LEAST_GROWTH = 0.05
_WORKERS = Sql(
    """SELECT COUNT(*) FROM runs_worker AS lease WHERE EXISTS (SELECT 1 FROM runs_run
    WHERE worker_id = lease.id AND account_id = %s AND status = 'running')"""
)


class Gate:
    """Halves on a 429, and grows back a little with each success."""

    def __init__(self, account_id: UUID) -> None:
        self.account_id = account_id
        self.ceiling = 1
        self.workers = 1
        self.in_flight = 0
        self.epoch = 0
        """Counts the halvings, so that a burst of refusals halves the limit only once."""
        self._limit = math.inf
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}

    def _has_room(self) -> bool:
        return self.in_flight + 1 <= max(1, min(self._limit, self.ceiling // self.workers))

    async def enter(self, caller: Hashable) -> None:
        if not self._waiting and self._has_room():
            self.in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(caller, deque()).append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self.in_flight -= 1
        while self._waiting and self._has_room():
            caller = next(iter(self._waiting))
            turns = self._waiting.pop(caller)
            turn = turns.popleft()
            if turns:
                self._waiting[caller] = turns  # To the back, behind every other caller.
            if not turn.done():
                self.in_flight += 1
                turn.set_result(None)

    def succeeded(self) -> None:
        if self._limit < self.ceiling:
            self._limit += max(1 / self._limit, _LEAST_GROWTH)

    def throttled(self, epoch: int) -> None:
        if epoch == self.epoch:
            self.epoch += 1
            self._limit = max(1, min(self._limit, self.in_flight) / 2)


_gates: dict[Hashable, Gate] = {}


def gate_for(account_id: UUID, model: Model) -> Gate:
    if (gate := _gates.get(model.provider_identity)) is None:
        gate = _gates[model.provider_identity] = Gate(account_id)
    gate.ceiling = model.max_in_flight
    return gate


def share_among_workers() -> None:
    """Each worker that holds runs of an account takes an equal part of its providers' limits."""
    for gate in _gates.values():
        if crew.is_alone:
            gate.workers = 1
        elif gate.in_flight:
            gate.workers = max(1, _WORKERS.rows(gate.account_id.hex)[0][0])
