"""Reserving a model call's cost against every limit over it: the routines' and the account's."""

from collections.abc import Sequence

from sayso.errors import Failure
from sayso.runs.execution import Execution
from sayso.runs.interrupts import Halt
from sayso.spend.allowance import Allowance, UsedUp
from sayso.spend.till import NO_CHARGE, Charge, Payer, Reservation
from sayso.spend.tokens import TokenClaim


class Hold:
    """Money set aside for one call. `take` it, make the call, and always `settle`."""

    __slots__ = ("_amount", "_execution", "_held", "_reservation", "_tokens")

    def __init__(self, execution: Execution, amount: int, tokens: TokenClaim | None = None) -> None:
        self._execution = execution
        self._amount, self._tokens = amount, tokens
        self._held: list[Allowance] = []
        self._reservation: Reservation | None = None

    async def take(self, payer: Payer, allowances: Sequence[Allowance], step: str) -> None:
        """On return the reservation is synced, and so is all that was journalled before it."""
        execution = self._execution
        try:
            for allowance in allowances:
                await allowance.reserve(self._amount)
                self._held.append(allowance)
            execution.check()
            self._reservation = execution.commits.till.reserve(payer, self._amount, self._tokens)
            execution.commits.soon()
            await self._reservation.granted
            execution.check()
        except BaseException as error:
            self.settle(NO_CHARGE)
            if isinstance(error, Failure):
                error.step = step
                if isinstance(error, UsedUp) and error.allowance is not allowances[-1]:
                    raise Halt(error) from None  # A child routine's, which ends only that child.
                raise execution.stop(Halt(error)) from None
            raise

    def settle(self, charge: Charge) -> None:
        for allowance in self._held:
            allowance.settle(self._amount, charge.cost)
        if self._reservation:
            self._execution.cost += charge.cost
            self._execution.commits.till.settle(self._reservation, charge)
            self._execution.commits.soon()
