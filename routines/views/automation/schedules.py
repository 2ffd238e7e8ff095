from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from routines.automation.access import access
from routines.automation.states import Presenter, live_in_words
from routines.models import Schedule
from routines.operations import schedules as operations
from routines.views.automation.actions import act, switches
from routines.views.automation.schedule_form import NextRunForm, ScheduleForm
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Invalid
from sayso.registry.invoke import invoke

_ACTIONS = switches(
    operations.set_routine_schedule_enabled, operations.delete_routine_schedule, "schedule"
)


@page(*BUILDERS)
def schedule(request: HttpRequest, grant: Grant, id: UUID) -> HttpResponse:
    if done := act(request, grant, _ACTIONS, schedule_id=id):
        return done
    next_run = NextRunForm(posted(request, when="when"))
    if submit(next_run, grant, operations.reschedule_next_run, schedule_id=id):
        messages.success(request, "The next run is moved.")
        return redirect("schedule", id)
    found, query = access(grant, Schedule, id), {"cursor": request.GET.get("cursor")}
    context = {
        "state": Presenter(grant).schedule(found),
        "routine": found.routine,
        "live_description": live_in_words(found),
        "firings": invoke(grant, operations.list_schedule_firings, query | {"schedule_id": id}),
        "next_run_form": next_run,
    }
    return render(request, "routines/automation/schedule.html", context)


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, id: UUID | None = None) -> HttpResponse:
    form = ScheduleForm(request, grant, access(grant, Schedule, id) if id else None)
    saved = form.save(operations.create_routine_schedule, operations.update_routine_schedule)
    return saved or render(request, "routines/automation/edit_schedule.html", {"form": form})


@require_POST
@page(*BUILDERS)
def preview(request: HttpRequest, grant: Grant) -> HttpResponse:
    form, shown, problem = ScheduleForm(request, grant, None), None, None
    try:
        shown = form.has_timing and invoke(grant, operations.preview_schedule, form.timing())
    except Invalid as refusal:
        problem = refusal.message
    context = {"preview": shown, "problem": problem}
    return render(request, "routines/automation/_preview.html", context)
