"""Spending over any period as the difference of two running totals, however many runs it had.

A day is summed once it is over, so that a model call writes nothing more. What is not summed yet
is read from the ledger's lines.
"""

from datetime import date, timedelta
from operator import add, sub
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet, Sum

from sayso.spend.models import Budget, DayTotal, LedgerLine, RunningTotal

Sums = dict[str, list[int]]
"""For each name, its amounts in the order of `DayTotal.SUMS`."""
_NOTHING = [0] * len(DayTotal.SUMS)


def summed(rows: QuerySet[Any], by: str) -> QuerySet[Any]:
    totals: QuerySet[Any] = rows.values_list(by).annotate(*map(Sum, DayTotal.SUMS))
    return totals


def spent_by(account_id: UUID, by: str, since: str, until: str) -> Sums:
    totals = RunningTotal.objects.filter(account_id=account_id, by=by).order_by("-day")
    before = totals.filter(day__lt=since).values_list("sums", flat=True).first() or {}
    last = totals.filter(day__range=(since, until)).first()
    sums: Sums = {}
    if last:
        since = _day_after(last.day)
        for name, amounts in last.sums.items():
            if amounts != (earlier := before.get(name, _NOTHING)):
                sums[name] = list(map(sub, amounts, earlier))
    return _with_lines(sums, account_id, by, since, until)


def sum_a_day() -> None:
    """A sweep. A day is over once its account has spent on a later one."""
    behind = Budget.objects.filter(summed_until__lt=F("day"))
    if not behind.exists():
        return
    with transaction.atomic():
        if budget := behind.select_for_update(skip_locked=True).first():
            days = DayTotal.objects.filter(
                account_id=budget.account_id, day__gte=budget.summed_until, day__lt=budget.day
            )
            if day := days.order_by("day").values_list("day", flat=True).first():
                _sum(budget.account_id, day)
            budget.summed_until = _day_after(day) if day else budget.day
            budget.save(update_fields=["summed_until"])


def sum_again(account_id: UUID, day: str) -> None:
    """Call with the budget locked, on changing a line of a day that may be over."""
    if Budget.objects.filter(account_id=account_id, summed_until__gt=day).update(summed_until=day):
        RunningTotal.objects.filter(account_id=account_id, day__gte=day).delete()


def _sum(account_id: UUID, day: str) -> None:
    for by in RunningTotal.GROUPS:
        totals = RunningTotal.objects.filter(account_id=account_id, by=by).order_by("-day")
        sums = totals.values_list("sums", flat=True).first() or {}
        RunningTotal.objects.create(
            account_id=account_id, by=by, day=day, sums=_with_lines(sums, account_id, by, day, day)
        )


def _with_lines(sums: Sums, account_id: UUID, by: str, since: str, until: str) -> Sums:
    lines = LedgerLine.objects.filter(account_id=account_id, day__range=(since, until))
    for name, *amounts in summed(lines, by):
        sums[name] = list(map(add, sums.get(name, _NOTHING), map(int, amounts)))
    return sums


def _day_after(day: str) -> str:
    return str(date.fromisoformat(day) + timedelta(days=1))
