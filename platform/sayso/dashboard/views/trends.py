"""The charts of how runs ended and what was spent, day by day in the account's zone."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.cache import cache
from django.db.models import Count, Value

from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.dashboard.charts import Chart, chart_of
from sayso.dashboard.formats import money, status_look
from sayso.runs.models import Run
from sayso.spend.models import DayTotal
from sayso.spend.money import dollars
from sayso.spend.operations import Spend

_OUTCOMES = (Run.Status.SUCCEEDED, Run.Status.PARTIAL, Run.Status.FAILED, Run.Status.CANCELLED)
_MANY_ROWS = 2000
_KEPT_S = 60


def outcomes(grant: Grant, days: list[date]) -> dict[str, Any]:
    """Of live runs, by the day on which each started."""

    # What took many rows to count is kept a while, so that a busy account's page is no slower.
    key = f"outcomes:{grant.account.id}:{grant.account.zone}:{days[0]}:{days[-1]}"
    if (amounts := cache.get(key)) is None:
        amounts = _count_outcomes(grant, days)
        if sum(amounts.values()) >= _MANY_ROWS:
            cache.set(key, amounts, _KEPT_S)
    totals: Counter[str] = Counter()
    for (_, status), runs in amounts.items():
        totals[status] += runs
    tones = {status.value: status_look(status).tone for status in _OUTCOMES}
    return {
        "outcomes": [(status, totals[status]) for status in tones if totals[status]],
        "ended": totals.total(),
        "outcome_chart": chart_of("Live runs", days, amounts, tones, "{:,.0f}".format, 2),
    }


def _count_outcomes(grant: Grant, days: list[date]) -> dict[tuple[date, str], int]:
    ended = Run.of(grant).filter(program=ROUTINE, mode=Run.Mode.LIVE, status__in=_OUTCOMES)
    starts = [datetime.combine(day, time.min, grant.account.zone) for day in days]
    # A range for each day is counted from an index. SQLite would work out each row's date.
    first, *others = (
        ended.filter(created_at__gte=start, created_at__lt=start + timedelta(days=1))
        .values_list("status")
        .annotate(runs=Count("*"), day=Value(index))
        for index, start in enumerate(starts)
    )
    rows = first.union(*others, all=True)
    return {(days[index], status): runs for status, runs, index in rows}


def spend_chart(grant: Grant, days: list[date], spend: Spend, today: date) -> Chart:
    totals = DayTotal.objects.filter(
        account=grant.account, day__range=(str(days[0]), str(days[-1]))
    )
    amounts = {(date.fromisoformat(each.day), "spent"): dollars(each.cost) for each in totals}
    amounts[today, "spent"] = spend.day_spent or 0
    return chart_of("Spend", days, amounts, {"spent": "accent"}, money, 0.01)
