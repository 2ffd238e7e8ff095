"""A routine on paper, for whoever has to look after it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from routines.automation.access import automation_of
from routines.automation.states import live_in_words
from routines.definitions import ROUTINE, routine_of, routines_in
from routines.language import Routine, as_text, walk
from routines.language.wording import length_in_words, spaced
from routines.services.costs import recent_cost
from routines.views.conduct import conduct_in
from routines.views.diagram import diagram_of
from sayso.accounts.grants import Grant
from sayso.dashboard.pages import page
from sayso.reviews.access import access_subject
from sayso.reviews.catalog import live_dependents
from sayso.reviews.models import Review, Revision, Subject
from sayso.reviews.views.subjects import showing

_TYPES = {
    "string": "Text",
    "integer": "A whole number",
    "number": "A number",
    "boolean": "Yes or no",
    "array": "A list",
    "object": "A record",
}


class Input(NamedTuple):
    name: str
    takes: str
    description: str
    default: str | None


@page()
def runbook(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, ROUTINE, slug)
    shown = showing(request, grant, subject)
    routine = routine_of(shown.revision.id)
    conduct, nodes = conduct_in(shown.catalog, subject), diagram_of(routine)
    conduct.mark_acts(slug, nodes)
    pins = shown.catalog.closure(shown.revision.uses)
    used = {ref for each in (shown.revision, *pins.values()) for ref in each.uses}
    steps = [step for each in (routine, *routines_in(pins)) for step in walk(each.steps)]
    context = {
        "routine": subject,
        "shown": shown,
        "address": settings.PUBLIC_URL + subject.path,
        "conduct": conduct,
        "nodes": nodes,
        "starts": [(each, live_in_words(each)) for each in automation_of(subject) if each.live],
        "callers": [ref.partition(":") for ref in live_dependents(grant, [subject.reference])],
        "inputs": list(_inputs(routine)),
        "needs": [ref.partition(":") for ref in sorted(used) if not ref.startswith("tool:")],
        "limits": routine.limits,
        "timeout": routine.limits.timeout and length_in_words(routine.limits.timeout),
        "recent_cost": recent_cost(grant, slug),
        "approval": _approval(grant, subject, shown.revision),
        "kinds": {step.kind for step in steps},
        "remembers": any(step.keeps_state for step in steps),
    }
    return render(request, "routines/runbook.html", context)


def _approval(grant: Grant, subject: Subject, revision: Revision) -> Review | None:
    """It may have gone live in the review of something that uses it."""
    approved_at = subject.revisions.values_list("approved_at", flat=True).get(id=revision.id)
    if approved_at is None:
        return None
    since = Review.of(grant).filter(status=Review.Status.APPROVED, decided_at__gte=approved_at)
    found = since.filter(basis__has_key=subject.reference).order_by("decided_at")
    return found.defer("report", "basis").first()


def _inputs(routine: Routine) -> Iterator[Input]:
    for name, written in routine.inputs.items():
        schema: Mapping[str, Any] = written
        takes = _TYPES.get(str(schema.get("type")), "Anything")
        if options := schema.get("enum"):
            takes = f"One of: {', '.join(map(as_text, options))}"
        default = None
        if "default" in schema:
            default = "Nothing" if schema["default"] is None else as_text(schema["default"])
        label = schema.get("title") or spaced(name).capitalize()
        yield Input(label, takes, schema.get("description", ""), default)
