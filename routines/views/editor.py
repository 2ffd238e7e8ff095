from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from routines.definitions import ROUTINE, inventory_of
from routines.language.completion import complete
from routines.language.json_schema import ROUTINE_SCHEMA
from routines.operations.routines import create_routine, update_routine
from routines.views.forms import RoutineEditForm, RoutineForm
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.reviews.access import access_subject
from sayso.reviews.catalog import Catalog
from sayso.reviews.views.subjects import draft_saved, overtaken

STARTER = """\
name: summarise
description: Summarises a text in one sentence.
inputs:
  text: {type: string}
steps:
  - id: summary
    agent: assistant
    task: |
      Summarise this in one sentence: {input.text}
"""


@page(*BUILDERS)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = RoutineForm(posted(request), initial={"yaml": STARTER})
    if saved := submit(form, grant, create_routine):
        return redirect("routine", saved.routine_id)
    return render(request, "routines/editor.html", {"form": form})


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, ROUTINE, slug)
    initial = {"yaml": subject.latest.text, "base_revision": subject.latest.number}
    form = RoutineEditForm(posted(request), initial=initial)
    if saved := submit(form, grant, update_routine, routine_id=slug):
        return draft_saved(request, subject, saved.revision)
    context = {"form": form, "subject": subject, "theirs": overtaken(form, subject)}
    return render(request, "routines/editor.html", context | {"mine": request.POST.get("yaml")})


@require_POST
@page(*BUILDERS)
def completions(request: HttpRequest, grant: Grant) -> HttpResponse:
    before, after = (request.POST.get(side, "") for side in ("before", "after"))
    found = complete(before, after, inventory_of(Catalog(grant, drafts=True)))
    return JsonResponse({"items": list(map(asdict, found))})


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    """It needs no sign-in and holds nothing of an account's, so any editor may fetch it."""
    anywhere = {"Access-Control-Allow-Origin": "*"}
    return JsonResponse(ROUTINE_SCHEMA, json_dumps_params={"indent": 2}, headers=anywhere)
