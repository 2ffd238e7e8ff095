"""Home: what needs a person, what is running, what runs next, and how things have gone."""

from collections.abc import Collection
from itertools import zip_longest
from typing import Any

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.charts import days_until
from sayso.dashboard.pages import page
from sayso.dashboard.views.trends import outcomes, spend_chart
from sayso.inbox.models import InboxEntry
from sayso.inbox.services.entries import entries
from sayso.inbox.views.entries import with_runs
from sayso.registry.invoke import invoke
from sayso.runs.models import Run
from sayso.runs.services import runs
from sayso.runs.views.listing import run_rows
from sayso.spend.operations import get_spend

_DAYS = 14
_LISTED = 5


@page()
def home(request: HttpRequest, grant: Grant) -> HttpResponse:
    today = timezone.localdate()
    days = days_until(today, _DAYS)
    waiting = entries(grant).filter(resolved_at=None)
    counts = dict(waiting.values_list("kind").annotate(entries=Count("*")))
    # An operator can do nothing about a review.
    kinds = counts.keys() - ({InboxEntry.Kind.REVIEW} if grant.role == Role.OPERATOR else set())
    context = {
        "today": today,
        "waiting": with_runs(grant, _most_pressing(waiting, kinds)),
        "waiting_count": sum(counts.values()),
        **_unfinished(grant),
        **outcomes(grant, days),
    }
    if grant.is_owner:
        spend = invoke(grant, get_spend, {})
        context |= {"spend": spend, "spend_chart": spend_chart(grant, days, spend, today)}
    return render(request, "dashboard/home.html", context)


def _most_pressing(waiting: QuerySet[InboxEntry], kinds: Collection[str]) -> list[InboxEntry]:
    """The newest of each kind in turn, so that a batch's questions do not hide a failed run."""
    newest = waiting.defer("body").order_by("-created_at")
    by_kind = [newest.filter(kind=kind)[:_LISTED] for kind in InboxEntry.Kind if kind in kinds]
    return [entry for turn in zip_longest(*by_kind) for entry in turn if entry][:_LISTED]


def _unfinished(grant: Grant) -> dict[str, Any]:
    """A status at a time, since only then does an index hold them in order."""
    unfinished = runs(grant).filter(program=ROUTINE, status__in=Run.UNFINISHED)
    counts = dict(unfinished.values_list("status").annotate(runs=Count("*")))
    listed: list[Run] = []
    for status in (Run.Status.RUNNING, Run.Status.WAITING, Run.Status.QUEUED):
        if status in counts:
            newest = run_rows(grant).filter(status=status).order_by("-created_at")
            listed += newest[: _LISTED - len(listed)]
    return {
        "running": listed,
        "running_counts": sorted(counts.items()),
        "running_count": sum(counts.values()),
    }
