from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from routines.language.durations import parse_duration
from routines.language.wording import length_in_words
from routines.models import Claim
from routines.operations import memory as operations
from routines.views.automation.actions import Action, act
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke

_ACTIONS = {
    "reset": Action(operations.reset_routine_memory, "The step has forgotten everything."),
    "rewind": Action(operations.reset_routine_memory, "The cursor is reset.", {"keys": False}),
    "release": Action(operations.release_claimed_key, "The key is forgotten.", takes="claim_id"),
    "resume": Action(operations.resume_given_up_items, "The next run tries them again."),
}


@page(Role.OWNER)
def step_memory(request: HttpRequest, grant: Grant, slug: str, step: str) -> HttpResponse:
    named = {"routine_id": slug, "step_id": step}
    if done := act(request, grant, _ACTIONS, **named):
        # A step that the routine no longer has is gone once it remembers nothing.
        return redirect("routine", slug) if "reset" in request.POST else done
    query = {name: request.GET.get(name) or None for name in ("cursor", "query", "state")}
    keys = invoke(grant, operations.list_claimed_keys, query | named)
    steps = invoke(grant, operations.get_routine_memory, {"routine_id": slug}).steps
    memory = next(each for each in steps if each.step_id == step)
    seconds = parse_duration(memory.once or "")
    context = {
        "slug": slug,
        "memory": memory,
        "kept_for": seconds and length_in_words(seconds),
        "keys": keys,
        "states": Claim.State.choices,
    }
    return render(request, "routines/automation/memory.html", context)
