from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from routines.definitions import ROUTINE
from routines.operations.schedules import list_routine_schedules
from routines.operations.triggers import list_triggers
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import subjects, titles_of


@page(*BUILDERS)
def overview(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = {"cursor": request.GET.get("cursor"), "routine_id": request.GET.get("routine")}
    of_triggers = request.GET.get("show") == "triggers"
    listed = (
        invoke(grant, list_triggers, query)
        if of_triggers
        else invoke(grant, list_routine_schedules, query)
    )
    routines = subjects(grant, ROUTINE).filter(slug__in=[each.routine_id for each in listed.items])
    context = {"listed": listed, "of_triggers": of_triggers, "titles": titles_of(routines)}
    return render(request, "routines/automation/overview.html", context)
