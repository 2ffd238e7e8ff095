"""An account's totals against its limits. Plain SQL, since every model call passes through."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self
from uuid import UUID
from zoneinfo import ZoneInfo

from sayso.database import Sql
from sayso.errors import Failure
from sayso.spend.money import in_words

_SELECT = """SELECT daily, monthly, key_daily, balance, day, day_spent, month_spent, key_day_spent,
    reserved, key_reserved, (SELECT timezone FROM accounts_account WHERE id = account_id)
    FROM spend_budget WHERE account_id = %s"""
_READ, _LOCK = Sql(_SELECT), Sql(_SELECT, locks=True)
_WRITE = Sql(
    """UPDATE spend_budget SET balance = %s, day = %s, day_spent = %s, month_spent = %s,
    key_day_spent = %s, reserved = %s, key_reserved = %s WHERE account_id = %s"""
)


class LimitReached(Failure):
    """One of the account's limits, as opposed to a routine's own."""

    def __init__(self, limit: str, amount: int, remedy: str) -> None:
        message = (
            f"The next model call could cost up to {in_words(amount)}, which would pass {limit}. "
            f"{remedy}, then retry the run."
        )
        super().__init__("over_budget", message)


@dataclass(slots=True)
class Totals:
    account_id: UUID
    daily: int
    monthly: int
    key_daily: int
    balance: int | None
    day: str
    day_spent: int
    month_spent: int
    key_day_spent: int
    reserved: int
    key_reserved: int

    @classmethod
    def read(cls, account_id: UUID, *, lock: bool = False) -> Self:
        """As of today in the account's zone. Only who changes them locks them."""
        *columns, zone = (_LOCK if lock else _READ).rows(account_id.hex)[0]
        totals = cls(account_id, *columns)
        today = datetime.now(ZoneInfo(zone)).date().isoformat()
        if today > totals.day:
            if today[:7] != totals.day[:7]:
                totals.month_spent = 0
            totals.day, totals.day_spent, totals.key_day_spent = today, 0, 0
        return totals

    def write(self) -> None:
        spent = (self.day_spent, self.month_spent, self.key_day_spent)
        held = (self.reserved, self.key_reserved)
        _WRITE.run(self.balance, self.day, *spent, *held, self.account_id.hex)

    def refusal(self, amount: int, by_key: bool) -> LimitReached | None:
        """Why this amount cannot fit, even if every reservation is given back."""
        remedy = "An owner can raise it under Spend"
        if amount == 0:
            return None
        if self.balance is not None and amount > self.balance:
            left = f"the prepaid balance of {in_words(max(self.balance, 0))}"
            return LimitReached(left, amount, "Ask the staff who host Sayso for credit")
        if self.month_spent + amount > self.monthly:
            return LimitReached(f"the monthly limit of {in_words(self.monthly)}", amount, remedy)
        if self.day_spent + amount > self.daily:
            return LimitReached(f"the daily limit of {in_words(self.daily)}", amount, remedy)
        if by_key and self.key_day_spent + amount > self.key_daily:
            limit = f"the daily limit of {in_words(self.key_daily)} on what keys spend"
            return LimitReached(limit, amount, remedy)
        return None

    def has_room(self, amount: int, by_key: bool) -> bool:
        """Whether it fits beside the reservations that are out."""
        held = self.reserved + amount
        return amount == 0 or (
            self.day_spent + held <= self.daily
            and self.month_spent + held <= self.monthly
            and (self.balance is None or held <= self.balance)
            and (not by_key or self.key_day_spent + self.key_reserved + amount <= self.key_daily)
        )

    def add(self, *, reserved: int, cost: int, by_key: bool) -> None:
        self.reserved += reserved
        self.day_spent += cost
        self.month_spent += cost
        if self.balance is not None:
            self.balance -= cost
        if by_key:
            self.key_reserved += reserved
            self.key_day_spent += cost
