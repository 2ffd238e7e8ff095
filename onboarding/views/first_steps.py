"""The checklist's buttons."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from onboarding.checklist import has_own_clients
from onboarding.operations.checklist import set_checklist_dismissed
from onboarding.operations.samples import add_sample_data
from onboarding.views.gallery import next_page, use_as_member
from routines.definitions import ROUTINE
from routines.operations.runs import start_routine_run
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import find_subject

_FIRST = "weekly-report"


@require_POST
@page(Role.OWNER)
def first_run(request: HttpRequest, grant: Grant) -> HttpResponse:
    """Lead to the first template's review, or to its page if it has got further."""
    if not has_own_clients(grant) and invoke(grant, add_sample_data, {}).added:
        messages.success(request, "Sample data is added. You can remove it on the home page.")
    if (routine := find_subject(grant, ROUTINE, _FIRST)) is None:
        return next_page(_FIRST, use_as_member(grant, _FIRST, {}))
    if routine.live_id:
        return redirect("routine", routine.slug)
    return redirect("template_set_up", _FIRST, routine.slug)


@require_POST
@page(Role.OWNER)
def run_now(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    return redirect("run", invoke(grant, start_routine_run, {"routine_id": slug}).run_id)


@require_POST
@page(Role.OWNER)
def dismiss(request: HttpRequest, grant: Grant) -> HttpResponse:
    dismissed = "again" not in request.POST
    invoke(grant, set_checklist_dismissed, {"dismissed": dismissed})
    if dismissed:
        messages.info(request, "The checklist is hidden. You can bring it back under Templates.")
    return redirect("home")
