"""A routine's page, from which it is run, previewed, rehearsed, turned off and deleted."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from routines.definitions import ROUTINE, routine_of, routines_in
from routines.operations.routines import delete_routine, set_routine_enabled
from routines.operations.runs import start_routine_dry_run, start_routine_run
from routines.services.costs import recent_cost
from routines.views.changes import mark_changes
from routines.views.conduct import conduct_in
from routines.views.diagram import diagram_of
from routines.views.folding import folded
from routines.views.forms import PreviewForm, StartForm
from routines.views.listing import overviews
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.views.subjects import showing
from sayso.runs.views.listing import run_rows

_RECENT_RUNS = 5


@page(*BUILDERS)
def routine(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, ROUTINE, slug)
    shown = showing(request, grant, subject)
    draft = routine_of(subject.latest.id)
    live = routine_of(subject.live_id) if subject.live_id else None
    used = shown.catalog.with_drafts(True).closure(subject.latest.uses)
    children = routines_in(used)

    run = StartForm(posted(request, when="run"), live or draft, "run")
    rehearse = StartForm(posted(request, when="rehearse"), draft, "rehearse")
    preview = PreviewForm(posted(request, when="preview"), draft, children)
    starts: list[tuple[StartForm, Any, dict[str, Any]]] = [
        (run, start_routine_run, {}),
        (rehearse, start_routine_run, {"rehearsal": True}),
        (preview, start_routine_dry_run, {}),
    ]
    for form, operation, fixed in starts:
        if started := submit(form, grant, operation, routine_id=slug, input=form.value(), **fixed):
            return redirect("run", started.run_id)

    nodes = diagram_of(routine_of(shown.revision.id))
    conduct = live_conduct = conduct_in(shown.catalog, subject)
    if live and not shown.is_live:
        mark_changes(nodes, live)
        live_conduct = conduct_in(shown.catalog.with_drafts(False), subject)
        conduct.compare_with(live_conduct)
    conduct.mark_acts(slug, nodes)
    context = {
        "routine": subject,
        "subject": subject,
        "shown": shown,
        "nodes": folded(nodes),
        "conduct": conduct,
        "live_conduct": live_conduct,
        "live": live,
        "overview": overviews(grant, [subject])[0],
        "opens": request.GET.get("start"),
        "recent_cost": recent_cost(grant, slug),
        "runs": run_rows(grant).filter(subject=subject).order_by("-created_at")[:_RECENT_RUNS],
        "run_form": run,
        "rehearse_form": rehearse,
        "preview_form": preview,
    }
    return render(request, "routines/routine.html", context)


@require_POST
@page(*BUILDERS)
def switch(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    wanted = {"routine_id": slug, "enabled": request.POST.get("enabled")}
    if invoke(grant, set_routine_enabled, wanted).enabled:
        messages.success(request, "The routine is on again.")
    return redirect("routine", slug)


@require_POST
@page(*BUILDERS)
def delete(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    invoke(grant, delete_routine, {"routine_id": slug})
    messages.success(request, f"The routine “{slug}” is deleted. Its runs stay in the history.")
    return redirect("routines")
