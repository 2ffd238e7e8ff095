"""What the account has spent, its limits, and the switch that stops everything."""

from datetime import date, timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import dateformat, timezone
from django.views.decorators.http import require_POST

from agents.config import AGENT
from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.charts import days_until
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.pages import page
from sayso.dashboard.periods import PeriodForm
from sayso.dashboard.tables import Table, csv_download
from sayso.dashboard.views.trends import spend_chart
from sayso.errors import TooLarge
from sayso.registry.invoke import invoke
from sayso.reviews.access import subjects
from sayso.runs.operations import resume_everything, stop_everything
from sayso.runs.views.listing import run_rows
from sayso.spend.operations import LedgerRow, get_spend, get_spend_ledger, set_spend_limits

GROUPS = {"routine": "Routine", "agent": "Agent", "model": "Model", "day": "Day", "run_id": "Run"}
_FEWEST_DAYS, _MOST_DAYS = 14, 92
"""That the chart covers."""
_MOST_DOWNLOADED = 1000


class LedgerFilter(PeriodForm):
    by = forms.ChoiceField(choices=GROUPS, required=False)

    def query(self, today: date) -> dict[str, Any]:
        """What is left out, or is shown as wrong, takes its default."""
        self.is_valid()
        given = self.cleaned_data
        until = given.get("until") or today
        since = given.get("since") or until.replace(day=1)
        return {"by": given.get("by") or ROUTINE, "since": since, "until": until}


class LimitsForm(forms.Form):
    daily = forms.FloatField(label="Each day", min_value=0)
    monthly = forms.FloatField(label="Each month", min_value=0)
    key_daily = forms.FloatField(
        label="Each day, by connected apps",
        min_value=0,
        help_text="The part that keys and connections may spend, as a coding agent's previews do.",
    )


@page(Role.OWNER)
def spend(request: HttpRequest, grant: Grant) -> HttpResponse:
    totals = invoke(grant, get_spend, {})
    form = LimitsForm(
        posted(request),
        initial={name: f"{getattr(totals, name):.15g}" for name in LimitsForm.base_fields},
    )
    if submit(form, grant, set_spend_limits):
        messages.success(request, "The limits are saved. Runs obey them from their next call.")
        return redirect("spend")
    today = timezone.localdate()
    period = LedgerFilter(request.GET)
    query = period.query(today)
    ledger = invoke(grant, get_spend_ledger, query)
    last = min(query["until"], today)
    days = days_until(last, max(_FEWEST_DAYS, min((last - query["since"]).days + 1, _MOST_DAYS)))
    context = {
        "spend": totals,
        "form": form,
        "period": period,
        "periods": _periods(today),
        "ledger": ledger,
        "rows": _named(grant, query["by"], ledger.items),
        "total": sum(row.cost for row in ledger.items),
        "dearest": max((row.cost for row in ledger.items), default=0),
        "chart": spend_chart(grant, days, totals, today),
        "heading": GROUPS[query["by"]],
        "groups": GROUPS,
        **query,
    }
    return render(request, "spend/spend.html", context)


@page(Role.OWNER)
def ledger_csv(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = LedgerFilter(request.GET).query(timezone.localdate())
    ledger = invoke(grant, get_spend_ledger, query | {"limit": _MOST_DOWNLOADED})
    if ledger.more:
        raise TooLarge(
            f"A download has at most {_MOST_DOWNLOADED:,} rows. Choose a shorter period."
        )
    table = Table(list(LedgerRow.model_fields), [row.model_dump() for row in ledger.items])
    return csv_download(table, f"spend-{query['since']}-to-{query['until']}.csv")


def _periods(today: date) -> list[tuple[str, date, date]]:
    before = today.replace(day=1) - timedelta(days=1)
    return [
        ("This month", today.replace(day=1), today),
        ("Last month", before.replace(day=1), before),
        ("Last 30 days", today - timedelta(days=29), today),
    ]


def _named(grant: Grant, by: str, rows: list[LedgerRow]) -> list[tuple[LedgerRow, str, str]]:
    """Each with what people call it, and where its runs are. A ledger outlasts what it names."""
    found: dict[str, tuple[str, str]] = {}
    if by == "day":
        for row in rows:
            day = dateformat.format(date.fromisoformat(row.name), "D j M Y")
            found[row.name] = day, reverse("runs", query={"since": row.name, "until": row.name})
    elif by == "run_id":
        for run in run_rows(grant, id__in=[row.name for row in rows]):
            started = dateformat.format(timezone.localtime(run.created_at), "j M, H:i")
            found[str(run.id)] = f"{vars(run)['title'] or run.slug}, {started}", run.path
        return [(row, *found.get(row.name, ("A chat, or a run that is gone", ""))) for row in rows]
    elif by in (ROUTINE, AGENT):
        named = subjects(grant, by).filter(slug__in=[row.name for row in rows])
        for slug, title in named.values_list("slug", "draft__title"):
            found[slug] = title or slug, reverse(by, args=[slug])
    return [(row, *found.get(row.name, (row.name or "Chats", ""))) for row in rows]


@require_POST
@page(Role.OWNER)
def stop(request: HttpRequest, grant: Grant) -> HttpResponse:
    if count := invoke(grant, stop_everything, {}).cancelled_runs:
        messages.success(request, f"{count} run{pluralize(count, ' was,s were')} cancelled.")
    return redirect("spend")


@require_POST
@page(Role.OWNER)
def resume(request: HttpRequest, grant: Grant) -> HttpResponse:
    invoke(grant, resume_everything, {})
    messages.success(request, "Runs can start again. Those that were cancelled can be retried.")
    return redirect("spend")
