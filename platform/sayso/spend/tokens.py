"""An agent's `daily_tokens`, counted from the ledger, by the account's days."""

from dataclasses import dataclass
from typing import NamedTuple, Self
from uuid import UUID

from sayso.database import Sql
from sayso.spend.totals import Totals

OUT_OF_TOKENS = "daily_tokens"
_COUNT = Sql(
    """SELECT COALESCE(SUM(input_tokens + output_tokens), 0), COALESCE(SUM(reserved_tokens), 0)
    FROM spend_ledgerline WHERE account_id = %s AND day = %s AND agent = %s"""
)


class TokenClaim(NamedTuple):
    most: int
    """The most that the call can use."""
    daily: int


class OutOfTokens(Exception):
    """Not a `Failure`: whether it stops the run depends on who called the agent."""


@dataclass(slots=True)
class TokenCount:
    used: int
    reserved: int
    """By the calls in flight, on every worker."""

    @classmethod
    def read(cls, totals: Totals, agent_id: str) -> Self:
        used, reserved = _COUNT.rows(totals.account_id.hex, totals.day, agent_id)[0]
        return cls(int(used), int(reserved))


def tokens_used_today(account_id: UUID, agent_id: str) -> int:
    return TokenCount.read(Totals.read(account_id), agent_id).used
