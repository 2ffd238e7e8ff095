"""A routine's own limits. One worker holds a run, so these are counted in its memory."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from sayso.errors import Failure
from sayso.spend.money import in_words


class UsedUp(Failure):
    def __init__(self, allowance: "Allowance", code: str, message: str) -> None:
        super().__init__(code, message)
        self.allowance = allowance


@dataclass(slots=True)
class Allowance:
    name: str
    max_cost: int
    max_calls: int | None = None
    spent: int = 0
    calls: int = 0
    reserved: int = 0
    _waiting: deque[asyncio.Future[None]] = field(default_factory=deque)

    def check_calls(self) -> None:
        if self.max_calls is not None and self.calls >= self.max_calls:
            raise UsedUp(
                self,
                "max_calls",
                f'"{self.name}" reached its limits.max_calls of {self.max_calls} Agent calls. '
                "Retry the run to go on, or raise the limit.",
            )

    async def reserve(self, amount: int) -> None:
        """Wait while other calls' reservations are in the way."""
        try:
            while self.reserved and self.spent + self.reserved + amount > self.max_cost:
                self._waiting.append(asyncio.get_running_loop().create_future())
                await self._waiting[-1]
        except asyncio.CancelledError:
            self._wake_next()
            raise
        if amount and self.spent + amount > self.max_cost:
            self._wake_next()
            raise UsedUp(
                self,
                "over_budget",
                f"The next model call could cost up to {in_words(amount)}, which would pass "
                f'the limits.max_cost of "{self.name}", {in_words(self.max_cost)}. '
                "Raise that limit, or lower the alias's max_output_tokens.",
            )
        self.reserved += amount
        if self._waiting and self.spent + self.reserved + amount <= self.max_cost:
            self._wake_next()

    def settle(self, amount: int, cost: int) -> None:
        self.reserved -= amount
        self.spent += cost
        self._wake_next()

    def _wake_next(self) -> None:
        while self._waiting:
            if not (waiter := self._waiting.popleft()).done():
                waiter.set_result(None)
                return
