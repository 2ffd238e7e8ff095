"""Reserving before a model call and settling after it, booked with the worker's group commits."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from operator import add
from typing import NamedTuple
from uuid import UUID

from django.db.models import F, Q

from sayso.database import Sql
from sayso.spend.models import LedgerLine
from sayso.spend.running import sum_again
from sayso.spend.tokens import OutOfTokens, TokenClaim, TokenCount
from sayso.spend.totals import Totals

_ADD = Sql(
    """INSERT INTO spend_ledgerline AS line (account_id, run_id, routine, agent, model, by_key,
    day, calls, input_tokens, output_tokens, cost, estimated, reserved, reserved_tokens)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (run_id, day, routine, agent, model) DO UPDATE SET
    calls = line.calls + excluded.calls,
    input_tokens = line.input_tokens + excluded.input_tokens,
    output_tokens = line.output_tokens + excluded.output_tokens,
    cost = line.cost + excluded.cost,
    estimated = line.estimated + excluded.estimated,
    reserved = line.reserved + excluded.reserved,
    reserved_tokens = line.reserved_tokens + excluded.reserved_tokens"""
)
_ADD_TO_DAY = Sql(
    """INSERT INTO spend_daytotal AS total
    (account_id, day, calls, input_tokens, output_tokens, cost, estimated)
    VALUES (%s, %s, %s, %s, %s, %s, %s)
    ON CONFLICT (account_id, day) DO UPDATE SET
    calls = total.calls + excluded.calls,
    input_tokens = total.input_tokens + excluded.input_tokens,
    output_tokens = total.output_tokens + excluded.output_tokens,
    cost = total.cost + excluded.cost,
    estimated = total.estimated + excluded.estimated"""
)


class Payer(NamedTuple):
    """Whom a call is booked to. Ids are in hex."""

    account: str
    run: str
    routine: str
    agent: str
    model: str
    by_key: bool


class Charge(NamedTuple):
    cost: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    calls: int = 1


NO_CHARGE = Charge(calls=0)


@dataclass(slots=True)
class Reservation:
    payer: Payer
    amount: int
    tokens: TokenClaim | None
    granted: asyncio.Future[None]
    day: str = ""
    """Set once it is booked."""


_Lines = defaultdict[tuple[Payer, str], list[int]]
"""What to add to each payer's line of a day, in the order of the columns of `_ADD`."""
_CALLS, _INPUT, _OUTPUT, _COST, _ESTIMATED, _RESERVED, _RESERVED_TOKENS = range(7)


class Till:
    def __init__(self) -> None:
        self._asked: defaultdict[str, list[Reservation]] = defaultdict(list)
        self._settled: defaultdict[str, list[tuple[Reservation, Charge]]] = defaultdict(list)

    @property
    def has_waiters(self) -> bool:
        return bool(self._asked)

    def reserve(self, payer: Payer, amount: int, tokens: TokenClaim | None = None) -> Reservation:
        """`granted` resolves after the commit that books it.

        It fails with `LimitReached` or `OutOfTokens`, and waits while the calls in flight could
        use up what is left.
        """
        reservation = Reservation(payer, amount, tokens, asyncio.get_running_loop().create_future())
        self._asked[payer.account].append(reservation)
        return reservation

    def settle(self, reservation: Reservation, charge: Charge) -> None:
        if reservation.day:
            self._settled[reservation.payer.account].append((reservation, charge))

    def book(self) -> list[asyncio.Future[None]]:
        """Write what has changed, in the open transaction. Returns whom to tell once it commits."""
        lines: _Lines = defaultdict(lambda: [0] * 7)
        granted = []
        for account in sorted(self._asked.keys() | self._settled.keys()):
            totals, changed = Totals.read(UUID(account), lock=True), False
            for reservation, charge in self._settled.pop(account, ()):
                payer, changed = reservation.payer, True
                totals.add(reserved=-reservation.amount, cost=charge.cost, by_key=payer.by_key)
                lines[payer, reservation.day][_RESERVED] -= reservation.amount
                if reservation.tokens:
                    lines[payer, reservation.day][_RESERVED_TOKENS] -= reservation.tokens.most
                line = lines[payer, totals.day]
                line[_CALLS] += charge.calls
                line[_INPUT] += charge.input_tokens
                line[_OUTPUT] += charge.output_tokens
                line[_COST] += charge.cost
                line[_ESTIMATED] += charge.cost if charge.estimated else 0
            counts: dict[str, TokenCount] = {}
            for reservation in self._asked.pop(account, ()):
                payer, amount, tokens = reservation.payer, reservation.amount, reservation.tokens
                if reservation.granted.done():
                    continue
                if tokens:
                    if (count := counts.get(payer.agent)) is None:
                        _write(lines)
                        count = counts[payer.agent] = TokenCount.read(totals, payer.agent)
                    if count.used >= tokens.daily:
                        reservation.granted.set_exception(OutOfTokens())
                        continue
                    if count.used + count.reserved >= tokens.daily:
                        self._asked[account].append(reservation)
                        continue
                if totals.has_room(amount, payer.by_key):
                    totals.add(reserved=amount, cost=0, by_key=payer.by_key)
                    reservation.day, changed = totals.day, True
                    lines[payer, totals.day][_RESERVED] += amount
                    if tokens:
                        counts[payer.agent].reserved += tokens.most
                        lines[payer, totals.day][_RESERVED_TOKENS] += tokens.most
                    granted.append(reservation.granted)
                elif refusal := totals.refusal(amount, payer.by_key):
                    reservation.granted.set_exception(refusal)
                else:
                    self._asked[account].append(reservation)
            if changed:
                totals.write()
        _write(lines)
        return granted


def _write(lines: _Lines) -> None:
    _ADD.run_many([(*payer, day, *sums) for (payer, day), sums in lines.items()])
    days: defaultdict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * 5)
    for (payer, day), sums in lines.items():
        days[payer.account, day] = list(map(add, days[payer.account, day], sums[:_RESERVED]))
    _ADD_TO_DAY.run_many([(*day, *sums) for day, sums in days.items() if any(sums)])
    lines.clear()


def charge_orphans(run_ids: Iterable[UUID]) -> None:
    """Charge what these runs had reserved when their worker was lost: the calls may be billed."""
    orphans = LedgerLine.objects.filter(
        Q(reserved__gt=0) | Q(reserved_tokens__gt=0), run_id__in=run_ids
    )
    for line in orphans.order_by("account_id"):
        totals = Totals.read(line.account_id, lock=True)
        totals.add(reserved=-line.reserved, cost=line.reserved, by_key=line.by_key)
        totals.write()
        _ADD_TO_DAY.run(line.account_id.hex, line.day, 0, 0, 0, line.reserved, line.reserved)
        sum_again(line.account_id, line.day)
    orphans.update(
        cost=F("cost") + F("reserved"),
        estimated=F("estimated") + F("reserved"),
        reserved=0,
        reserved_tokens=0,
    )
