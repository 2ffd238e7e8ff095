from datetime import date
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from sayso.accounts.grants import Grant, system_grant
from sayso.accounts.models import Account
from sayso.accounts.scopes import Scope
from sayso.accounts.services.audit import audit
from sayso.errors import Forbidden
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Request, Result
from sayso.spend import running, services
from sayso.spend.models import DayTotal, LedgerLine, RunningTotal
from sayso.spend.money import dollars, nanos
from sayso.spend.totals import Totals

Dollars = Annotated[float, Field(ge=0, le=10**8)]


class Limits(Request):
    daily: Dollars | None = Field(None, description="US dollars. What is left out stays.")
    monthly: Dollars | None = None
    key_daily: Dollars | None = Field(None, description="What keys may spend of the daily limit.")


class Spend(Result):
    daily: float
    monthly: float
    key_daily: float
    balance: float | None = Field(None, description="Null unless the account is prepaid.")
    day_spent: float | None = None
    month_spent: float | None = None
    key_day_spent: float | None = None
    reserved: float | None = None

    @classmethod
    def of(cls, account_id: UUID) -> "Spend":
        totals = Totals.read(account_id)
        amounts = {name: getattr(totals, name) for name in cls.model_fields}
        return cls.model_validate({n: a if a is None else dollars(a) for n, a in amounts.items()})


class LedgerQuery(Request):
    by: Literal["day", "run_id", "routine", "agent", "model"] = "day"
    since: date | None = Field(None, description="Default: the first of this month.")
    until: date | None = None
    limit: int = Field(100, ge=1, le=1000)


class LedgerRow(Result):
    name: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    estimated: float = Field(description="The part of the cost that is an upper estimate.")


class Ledger(Result):
    items: list[LedgerRow]
    more: bool = Field(description="Whether `limit` left out rows.")


class Credit(Request):
    account_id: UUID
    amount: float | None = Field(
        ge=-(10**8), le=10**8, description="Dollars to add. Null ends prepayment."
    )


@operation(Scope.READ, "spend get")
def get_spend(grant: Grant, request: Request) -> Spend:
    """Show the account's spending limits, and what it has spent today and this month.

    A grant for some agents sees only the limits. get_spend_ledger has what its agents spent.
    """
    spend = Spend.of(grant.account.id)
    if grant.agent_ids is None:
        return spend
    return Spend(daily=spend.daily, monthly=spend.monthly, key_daily=spend.key_daily)


@operation(Scope.READ, "spend ledger")
def get_spend_ledger(grant: Grant, request: LedgerQuery) -> Ledger:
    """Total spending by day (latest first), or by run, routine, agent or model (dearest first)."""
    if grant.agent_ids is not None and request.by not in ("day", "agent", "model"):
        raise Forbidden("A grant for some agents can total spending by day, agent or model only.")
    rows = _totalled(grant, request)
    items = [
        LedgerRow(
            name=str(name),
            calls=calls,
            input_tokens=tokens_in,
            output_tokens=tokens_out,
            cost=dollars(int(cost)),
            estimated=dollars(int(estimated)),
        )
        for name, calls, tokens_in, tokens_out, cost, estimated in rows
    ]
    return Ledger(items=items[: request.limit], more=len(items) > request.limit)


def _totalled(grant: Grant, request: LedgerQuery) -> list[Any]:
    """Each row is a name and its `DayTotal.SUMS`. There is one more than the limit, if any."""
    account, by, agents = grant.account.id, request.by, grant.agent_ids
    since = str(request.since or Totals.read(account).day[:8] + "01")
    until = str(request.until or date.max)
    if by == "agent" or (by in RunningTotal.GROUPS and agents is None):
        sums = running.spent_by(account, by, since, until)
        names = sorted(sums if agents is None else sums.keys() & agents)
        cost = DayTotal.SUMS.index("cost")
        names.sort(key=lambda name: sums[name][cost], reverse=True)
        return [(name, *sums[name]) for name in names[: request.limit + 1]]
    by_day = by == "day" and agents is None
    source: QuerySet[Any] = DayTotal.objects.all() if by_day else LedgerLine.objects.all()
    lines = source.filter(account_id=account, day__range=(since, until))
    if agents is not None:
        lines = lines.filter(agent__in=agents)
    order = "-day" if by == "day" else "-cost__sum"
    return list(running.summed(lines, by).order_by(order)[: request.limit + 1])


@operation(SignedIn.OWNER, "spend set-limits", Does.SET)
def set_spend_limits(grant: Grant, request: Limits) -> Spend:
    """Set what the account may spend on models. Runs in progress obey it from their next call."""
    limits = {name: nanos(amount) for name, amount in request if amount is not None}
    services.set_limits(grant.account.id, **limits)
    return Spend.of(grant.account.id)


@operation(SignedIn.STAFF, "spend grant-credit", Does.ADD)
def grant_credit(grant: Grant, request: Credit) -> Spend:
    """Add to an account's prepaid balance. From then on it cannot spend past that balance."""
    amount = None if request.amount is None else nanos(request.amount)
    services.grant_credit(request.account_id, amount)
    receiver = system_grant(Account.objects.get(id=request.account_id), grant.actor)
    audit(receiver, "receive_credit", amount=request.amount)
    return Spend.of(request.account_id)
