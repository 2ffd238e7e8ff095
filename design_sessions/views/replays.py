from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from design_sessions.operations import replays
from design_sessions.services.sessions import access_session
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import OWNERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke


@page(*OWNERS)
def choose(request: HttpRequest, grant: Grant, design_session_id: str) -> HttpResponse:
    """First the questions are ticked, then their cost is shown, and only then can they be run."""
    session = access_session(grant, design_session_id)
    which, chosen = {"design_session_id": session.name}, request.GET.getlist("message")
    plan = which | {"message_ids": chosen}
    if request.method == "POST":
        agreed = {name: request.POST.get(name, "") for name in ("revision", "max_cost")}
        started = invoke(grant, replays.start_design_replay, plan | agreed)
        return redirect("replay", started.replay_id)
    query = {"query": request.GET.get("q", ""), "cursor": request.GET.get("cursor")}
    context = {
        "session": session,
        "questions": invoke(grant, replays.list_replay_questions, which | query),
        "chosen": chosen,
        "estimate": invoke(grant, replays.estimate_design_replay, plan) if chosen else None,
    }
    return render(request, "design_sessions/choose.html", context)


@page(*OWNERS)
def replay(request: HttpRequest, grant: Grant, replay_id: UUID) -> HttpResponse:
    result = invoke(grant, replays.get_design_replay, {"replay_id": replay_id})
    session = access_session(grant, result.design_session_id)
    if "stop" in request.POST:
        invoke(grant, replays.stop_design_replay, {"replay_id": replay_id})
        return redirect("replay", replay_id)
    if request.method == "POST":
        kept = "keep" in request.POST
        message_id = request.POST.get("keep" if kept else "drop")
        choice = {"agent_id": session.agent.slug, "message_id": message_id, "kept": kept}
        invoke(grant, replays.set_replay_check, choice)
        return redirect("replay", replay_id)
    return render(request, "design_sessions/replay.html", {"session": session, "replay": result})
