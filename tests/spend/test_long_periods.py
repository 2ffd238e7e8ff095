from datetime import date, timedelta

import pytest

from tests.support.installation import eventually

_DAYS = [str(date.today() - timedelta(days=ago)) for ago in (30, 20, 10)]
_EARLIER_DAYS = """
from uuid import uuid4
from django.db import transaction
from sayso.spend.models import LedgerLine
from tests.support.large_account.growing import total_days
with transaction.atomic():
    for day, routine, dollars in zip(%r, ["digest", "triage", "digest"], [1, 2, 4]):
        line = LedgerLine.objects.create(
            account_id=%r, run_id=uuid4(), day=day, routine=routine, agent="clerk", model="small",
            by_key=False, calls=1, input_tokens=10, output_tokens=5, cost=dollars * 10**9,
            estimated=0, reserved=10**9 if routine == "triage" else 0,
        )
    total_days(line.account_id)
"""


@pytest.fixture
def spent(sayso, owner):
    owner.run([{"agent": "assistant", "task": "Hello[[usage:2000:1000]]"}])
    sayso.execute(_EARLIER_DAYS % (_DAYS, owner.account_id))

    def spent(by="routine", **period):
        items = owner.call("get_spend_ledger", by=by, **period)["items"]
        return [(row["name"], row["calls"], row["cost"]) for row in items]

    return spent


def test_a_period_has_its_earlier_days_and_today_and_nothing_else(spent):
    first, second, third = _DAYS
    today = ("example", 1, 0.003)

    assert spent(since=first) == [("digest", 2, 5), ("triage", 1, 2), today]
    assert spent(since=second) == [("digest", 1, 4), ("triage", 1, 2), today]
    assert spent(since=second, until=second) == [("triage", 1, 2)]
    assert spent(since=third, until=first) == []
    assert spent("agent", since=first, until=third) == [("clerk", 3, 7)]
    assert spent("model", since=first, limit=1) == [("small", 3, 7)]


def test_a_late_charge_for_a_lost_call_counts_on_its_day(sayso, owner, spent):
    sayso.execute(
        f"""
        from django.db import transaction
        from sayso.spend.models import LedgerLine
        from sayso.spend.till import charge_orphans
        lost = LedgerLine.objects.get(account={owner.account_id!r}, routine="triage")
        transaction.atomic(charge_orphans)([lost.run_id])
        """
    )
    expected = [("digest", 1, 4), ("triage", 1, 3)]
    assert spent(since=_DAYS[1], until=_DAYS[2]) == expected

    is_summed = f"""
        from sayso.spend.models import RunningTotal
        totals = RunningTotal.objects.filter(account={owner.account_id!r})
        result = totals.filter(day={_DAYS[2]!r}).exists()
        """
    eventually(lambda: sayso.execute(is_summed))
    assert spent(since=_DAYS[1], until=_DAYS[2]) == expected
