"""The history of a routine or an agent, and the ways back to an earlier revision."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.operations import list_revisions, request_rollback, restore_revision
from sayso.reviews.services.drafts import access_revision
from sayso.reviews.views.sections import language_of
from sayso.reviews.views.subjects import draft_saved


@page(*BUILDERS)
def revisions(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    query = {f"{kind}_id": slug, "cursor": request.GET.get("cursor")}
    context = {
        "subject": access_subject(grant, kind, slug),
        "revisions": invoke(grant, list_revisions, query),
    }
    return render(request, "reviews/revisions.html", context)


@page(*BUILDERS)
def revision(request: HttpRequest, grant: Grant, kind: str, slug: str, number: str) -> HttpResponse:
    subject = access_subject(grant, kind, slug)
    shown = access_revision(grant, subject, int(number))
    context = {
        "subject": subject,
        "revision": shown,
        "before": subject.revisions.filter(number=shown.number - 1).first(),
        "language": language_of(kind),
    }
    return render(request, "reviews/revision.html", context)


@require_POST
@page(*BUILDERS)
def restore(request: HttpRequest, grant: Grant, kind: str, slug: str, number: str) -> HttpResponse:
    saved = invoke(grant, restore_revision, {f"{kind}_id": slug, "revision": number})
    return draft_saved(request, access_subject(grant, kind, slug), saved.revision)


@require_POST
@page(*BUILDERS)
def roll_back(
    request: HttpRequest, grant: Grant, kind: str, slug: str, number: str
) -> HttpResponse:
    opened = invoke(grant, request_rollback, {f"{kind}_id": slug, "revision": number})
    return redirect("review", opened.review_id)
