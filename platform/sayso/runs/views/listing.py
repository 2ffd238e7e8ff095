"""The history of runs."""

from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import F, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.dashboard.long_lists import LongSelect
from sayso.dashboard.pages import page
from sayso.dashboard.periods import PeriodForm
from sayso.registry.paging import PageRequest, paginate
from sayso.reviews.access import subjects
from sayso.reviews.models import Revision, Subject
from sayso.runs import services
from sayso.runs.models import Run


class RunFilter(PeriodForm):
    status = forms.ChoiceField(choices=Run.Status, required=False)
    routine = forms.SlugField(required=False, widget=LongSelect)
    mode = forms.ChoiceField(
        label="Kind of run", choices=[("", "Any"), *Run.Mode.choices], required=False
    )
    field_order = ("routine", "mode")

    def __init__(self, request: HttpRequest, grant: Grant) -> None:
        super().__init__(request.GET)
        self._grant, self._zone = grant, grant.account.zone
        titles = dict(subjects(grant, ROUTINE).values_list("slug", "draft__title"))
        if chosen := request.GET.get("routine"):
            titles.setdefault(chosen, "")  # A routine's runs outlast it.
        named = [(slug, title or slug) for slug, title in titles.items()]
        named.sort(key=lambda each: each[1].casefold())
        self.fields["routine"].widget.choices = [("", "Any"), *named]

    def conditions(self) -> dict[str, Any]:
        given = self.cleaned_data
        found = {"status": given["status"], "mode": given["mode"]}
        if given["since"]:
            found["created_at__gte"] = self._start_of(given["since"])
        if given["until"]:
            found["created_at__lt"] = self._start_of(given["until"] + timedelta(days=1))
        found = {name: value for name, value in found.items() if value}
        if given["routine"]:  # Deleted ones may have had the same name.
            named = Subject.of(self._grant).filter(kind=ROUTINE, slug=given["routine"])
            found["subject__in"] = list(named.values_list("id", flat=True))
        return found

    def _start_of(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self._zone)


def run_rows(grant: Grant, **belonging: Any) -> QuerySet[Run]:
    """What `runs/_table.html` shows, in one query. A join would be made before the limit."""
    among = services.runs_of(grant, **belonging) if belonging else services.runs(grant)
    found = among.filter(program=ROUTINE).defer("options", "pins", "warnings")
    revision = Revision.objects.filter(id=OuterRef("revision_id"))
    return found.annotate(
        revision_number=Subquery(revision.values("number")),
        took=F("ended_at") - F("created_at"),
        title=Subquery(revision.values("title")),
    )


@page()
def runs(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = RunFilter(request, grant)
    context: dict[str, Any] = {"form": form, "filtered": True}
    if form.is_valid():
        wanted = form.conditions()
        paging = PageRequest(cursor=request.GET.get("cursor"))
        rows = run_rows(grant)
        # Previews and rehearsals are few, and have an index of their own.
        if "subject__in" in wanted and wanted.get("mode", Run.Mode.LIVE) == Run.Mode.LIVE:
            rows = run_rows(grant, subject__in=wanted["subject__in"])
        listed = paginate(rows.filter(**wanted), paging, lambda run: run)
        context |= {
            "runs": listed.items,
            "next_cursor": listed.next_cursor,
            "filtered": bool(wanted),
            "is_busy": any(run.status in Run.BUSY for run in listed.items),
        }
    return render(request, "runs/list.html", context)
