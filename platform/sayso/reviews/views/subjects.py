"""What the pages of routines and agents share: the list, draft against live, and edit conflicts."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import NON_FIELD_ERRORS
from django.db.models import F, Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation
from sayso.registry.paging import PageRequest, having_words, paginate
from sayso.reviews.access import subjects, without_texts
from sayso.reviews.catalog import Catalog, live_dependents
from sayso.reviews.kinds import Findings, kind_named
from sayso.reviews.models import Review, Revision, Subject
from sayso.reviews.services.decisions import present_status
from sayso.reviews.views.search import SEARCHED

STATES = {
    "live": ("Live", Q(live__isnull=False, enabled=True)),
    "draft": ("With a draft", Q(live=None) | ~Q(live=F("draft"))),
    "off": ("Turned off", Q(enabled=False)),
}


@page(*BUILDERS)
def subject_list(request: HttpRequest, grant: Grant, kind: str) -> HttpResponse:
    return render(request, f"{kind}s/list.html", listing(request, grant, kind))


def listing(request: HttpRequest, grant: Grant, kind: str) -> dict[str, Any]:
    """The context of `reviews/_subjects.html`."""
    found = subjects(grant, kind).filter(having_words(request.GET.get("q", ""), SEARCHED))
    if state := STATES.get(request.GET.get("state", "")):
        found = found.filter(state[1])
    brief = without_texts(found)
    listed = paginate(brief, PageRequest(cursor=request.GET.get("cursor")), lambda s: s, ["slug"])
    states = {name: label for name, (label, _) in STATES.items()}
    return {"subjects": listed, "states": states}


@dataclass(frozen=True)
class Showing:
    revision: Revision
    is_live: bool
    findings: Findings
    pending_review: Review | None
    catalog: Catalog


def showing(request: HttpRequest, grant: Grant, subject: Subject) -> Showing:
    """The live revision, unless there is none or `?show=draft` asks for a newer draft."""
    revision = subject.live or subject.latest
    if request.GET.get("show") == "draft":
        revision = subject.latest
    is_live = revision.id == subject.live_id
    catalog = Catalog(grant, drafts=not is_live, known=[subject])
    findings = kind_named(subject.kind).examine(catalog, subject, revision)
    review = subject.reviews.filter(status=Review.Status.PENDING).first()
    if review and present_status(review) != Review.Status.PENDING:
        review = None
    return Showing(revision, is_live, findings, review, catalog)


def users_of(grant: Grant, ref: str) -> list[list[str]]:
    """The kind and slug of all that is live and uses it, for `reviews/_user_links.html`."""
    return [user.split(":", 1) for user in live_dependents(grant, [ref])]


def subject_context(request: HttpRequest, grant: Grant, subject: Subject) -> dict[str, Any]:
    """What the pages of an agent, a skill and a source all show."""
    shown = showing(request, grant, subject)
    users = users_of(grant, subject.reference)
    return {"subject": subject, "shown": shown, "revision": shown.revision, "users": users}


@require_POST
@page(*BUILDERS)
def subject_delete(
    request: HttpRequest, grant: Grant, slug: str, kind: str, operation: Operation[Any]
) -> HttpResponse:
    invoke(grant, operation, {f"{kind}_id": slug})
    messages.success(request, f"The {kind} “{slug}” is deleted.")
    return redirect(f"{kind}s")


def draft_saved(request: HttpRequest, subject: Subject, number: int) -> HttpResponse:
    messages.success(request, f"Saved as draft revision {number}.")
    return redirect(f"{subject.path}?show=draft")


def overtaken(form: forms.Form, subject: Subject) -> Revision | None:
    """The draft that somebody saved while this form was open, which the page must then show.

    The form is moved on to it, so that saving again is a choice made with both texts in view.
    """
    if not form.is_bound:
        return None
    subject.refresh_from_db(fields=["draft"])
    if form.cleaned_data.get("base_revision") == subject.latest.number:
        return None
    data = QueryDict(mutable=True)
    data.update(form.data)
    data["base_revision"] = str(subject.latest.number)
    form.data = data
    form.errors.pop(NON_FIELD_ERRORS, None)
    form.add_error(
        None,
        f"Nothing was saved, because {subject.latest.author} saved revision "
        f"{subject.latest.number} while you were editing. Your text is kept here, and theirs is "
        "below. Bring over what you want of theirs, then save.",
    )
    return subject.latest
