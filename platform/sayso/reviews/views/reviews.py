"""The list of reviews, and the page on which an owner decides one."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.guidance.services.changes import CHANGE
from agents.guidance.views.changes import show_change
from routines.definitions import ROUTINE
from routines.services.costs import recent_cost
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Conflict, Invalid
from sayso.registry.invoke import invoke
from sayso.reviews import operations
from sayso.reviews.memo import Memo
from sayso.reviews.models import Review, reference
from sayso.reviews.report import Report
from sayso.reviews.services.decisions import access_review
from sayso.reviews.services.staleness import fresh_plan
from sayso.reviews.views.conduct import conduct_of, pins_of, pins_under
from sayso.reviews.views.sections import section_of
from sayso.reviews.views.trials import trials_of


@page(*BUILDERS)
def reviews(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = {name: request.GET.get(name) or None for name in ("status", "cursor")}
    listed = invoke(grant, operations.list_reviews, query)
    shown = Review.of(grant).filter(id__in=[each.review_id for each in listed.items])
    context = {
        "reviews": listed,
        "titles": dict(shown.values_list("id", "subject__draft__title")),
        "statuses": Review.Status.choices,
    }
    return render(request, "reviews/list.html", context)


@require_POST
@page(*BUILDERS)
def request_review(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    wanted = {f"{kind}_id": slug, "note": request.POST.get("note", "")}
    return redirect("review", invoke(grant, operations.request_review, wanted).review_id)


@page(*BUILDERS)
def review(request: HttpRequest, grant: Grant, review_id: UUID) -> HttpResponse:
    if request.method == "POST":
        try:
            _decide(request, grant, review_id)
        except (Conflict, Invalid) as refusal:
            # Shown in place, so that the comment is not lost.
            messages.error(request, refusal.message)
        else:
            return redirect("review", review_id)
    shown = access_review(grant, review_id)
    if shown.subject.kind == CHANGE:
        return show_change(request, grant, shown)
    with Memo().in_use():
        return render(request, "reviews/review.html", _describe(grant, shown))


def _decide(request: HttpRequest, grant: Grant, review_id: UUID) -> None:
    decision = {"review_id": review_id, "comment": request.POST.get("comment", "")}
    match request.POST.get("decision"):
        case "approve":
            enable = request.POST.getlist("enable")
            invoke(grant, operations.approve_review, decision | {"enable": enable})
        case "reject":
            invoke(grant, operations.reject_review, decision)
        case _:
            raise Invalid("Choose to approve or to reject.")


def _describe(grant: Grant, review: Review) -> dict[str, Any]:
    # While it waits, an owner may set up what blocked it, which changes nothing that it pins.
    plan = fresh_plan(review)
    report = Report.model_validate(plan.report.model_dump(mode="json") if plan else review.report)
    root = report.changes[0]
    after, before = pins_of(grant, review)
    revisions = {each.id: each for pins in (after, before) for each in pins.values()}
    changing = {
        reference(part.kind, part.slug)
        for part in report.changes
        if part.revision_id != part.live_revision_id
    }
    changes = [section_of(p, revisions, changing, is_root=p is root) for p in report.changes]
    conduct = conduct_of(grant, report, after, before)
    for section in changes:
        conduct.mark_acts(section.part.slug, section.nodes)
    is_stale = plan is None and review.status == Review.Status.PENDING
    status = Review.Status.STALE if is_stale else review.status
    context = {
        "review": review,
        "status": status,
        "can_decide": grant.is_owner and status == Review.Status.PENDING,
        "report": report,
        "root": changes[0],
        "changes": changes,
        "dependents": [section_of(part, revisions, changing) for part in report.dependents],
        "conduct": conduct,
        "starts": [staged.explanation for staged in report.automation],
    }
    if root.kind == ROUTINE:
        pins = pins_under(review.subject.reference, after)
        context["recent_cost"] = recent_cost(grant, root.slug)
        context["trials"] = list(trials_of(grant, review, root, pins, conduct))
    return context
