"""The list of routines: the state of each, what starts it, and how it last went."""

from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from routines.automation.access import reached
from routines.automation.states import live_in_words
from routines.definitions import ROUTINE
from routines.models import Automation, Schedule, Trigger
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.reviews.models import Review, Subject
from sayso.reviews.views.subjects import listing
from sayso.runs.models import Run


@dataclass
class Overview:
    routine: Subject
    automation: list[Automation] = field(default_factory=list)
    """What is on, with the schedule that is due soonest first."""
    last_run: Run | None = None
    review: Review | None = None

    @property
    def next_at(self) -> datetime | None:
        return next((each.next_at for each in self.automation if isinstance(each, Schedule)), None)

    @property
    def starts(self) -> str:
        if not self.automation:
            return ""
        more = len(self.automation) - 1
        return f"{live_in_words(self.automation[0])}" + f", and {more:,} more" * bool(more)


@page(*BUILDERS)
def routines(request: HttpRequest, grant: Grant) -> HttpResponse:
    context = listing(request, grant, ROUTINE)
    context["rows"] = overviews(grant, context["subjects"].items)
    return render(request, "routines/list.html", context)


def overviews(grant: Grant, subjects: list[Subject]) -> list[Overview]:
    found = {subject.id: Overview(subject) for subject in subjects}
    on = {"routine__in": list(found), "routine__enabled": True, "enabled": True}
    schedules = reached(grant, Schedule).filter(**on, next_at__isnull=False).order_by("next_at")
    triggers = reached(grant, Trigger).filter(**on).defer("poll_state").order_by("created_at")
    for automation in (*schedules, *triggers):
        found[automation.routine_id].automation.append(automation)
    live = Run.objects.filter(subject=OuterRef("id"), mode=Run.Mode.LIVE).order_by("-created_at")
    last = Subject.objects.filter(id__in=found).values_list(Subquery(live.values("id")[:1]))
    for run in Run.objects.filter(id__in=last).only("subject", "status", "created_at", "program"):
        found[run.subject_id].last_run = run
    pending = Review.objects.filter(subject__in=found, status=Review.Status.PENDING)
    for review in pending.only("subject"):
        found[review.subject_id].review = review
    return list(found.values())
