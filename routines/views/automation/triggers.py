from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from routines.automation.access import access
from routines.automation.states import Presenter, live_in_words
from routines.models import Trigger, TriggerEvent
from routines.operations import triggers as operations
from routines.views.automation.actions import Action, act, switches
from routines.views.automation.trigger_form import TriggerForm
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Conflict
from sayso.outbound.secrets import UnreadableSecret
from sayso.registry.invoke import invoke

_ACTIONS = switches(operations.set_trigger_enabled, operations.delete_trigger, "trigger") | {
    "rotate": Action(operations.rotate_trigger_url, "It has a new URL. The old one is refused."),
    "secret": Action(operations.set_trigger_secret, "The secret is saved.", takes="secret"),
    "discard": Action(operations.discard_waiting_events, "The events that waited are discarded."),
}
_EVENT_ACTIONS = {"retry": Action(operations.retry_trigger_event, "The event is queued again.")}


@page(*BUILDERS)
def trigger(request: HttpRequest, grant: Grant, id: UUID) -> HttpResponse:
    if done := act(request, grant, _ACTIONS, trigger_id=id):
        return done
    found, named, address = access(grant, Trigger, id), {"trigger_id": id}, None
    is_unreadable = False
    if grant.is_owner:
        try:
            address = invoke(grant, operations.get_trigger_url, named)
        except Conflict as refusal:  # Or it has no URL.
            is_unreadable = isinstance(refusal, UnreadableSecret)
    query = {name: request.GET.get(name) or None for name in ("cursor", "outcome")}
    context = {
        "state": Presenter(grant).trigger(found),
        "routine": found.routine,
        "live_description": live_in_words(found),
        "address": address,
        "is_unreadable": is_unreadable,
        "is_subscribed": bool(found.subscription and found.listening),
        "events": invoke(grant, operations.list_trigger_events, query | named),
        "outcomes": TriggerEvent.Outcome.choices,
    }
    return render(request, "routines/automation/trigger.html", context)


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, id: UUID | None = None) -> HttpResponse:
    form = TriggerForm(request, grant, access(grant, Trigger, id) if id else None)
    saved = form.save(operations.create_trigger, operations.update_trigger)
    return saved or render(request, "routines/automation/edit_trigger.html", {"form": form})


@page(Role.OWNER)
def event(request: HttpRequest, grant: Grant, id: UUID, event_id: int) -> HttpResponse:
    named = {"trigger_id": id, "event_id": event_id}
    if done := act(request, grant, _EVENT_ACTIONS, **named):
        return done
    context = {"trigger_id": id, "event": invoke(grant, operations.get_trigger_event, named)}
    return render(request, "routines/automation/event.html", context)
