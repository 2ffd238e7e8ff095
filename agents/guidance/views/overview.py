"""An agent's guidance at a glance, and what its workflows have collected."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.guidance.operations.inspection import inspect_agent
from agents.guidance.operations.submissions import list_submissions
from agents.guidance.operations.transcripts import set_transcript_access
from agents.guidance.transcripts import is_opted_in
from agents.guidance.views.sections import frame
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.navigation import BUILDERS, OWNERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke


@page(*BUILDERS)
def overview(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    context = frame(grant, slug)
    context["found"] = invoke(grant, inspect_agent, {"agent_id": slug})
    context["opted_in"] = is_opted_in(context["agent"])
    return render(request, "guidance/overview.html", context)


@require_POST
@page(*OWNERS)
def transcript_access(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    invoke(grant, set_transcript_access, {"agent_id": slug, "enabled": request.POST.get("enabled")})
    return redirect("guidance", slug)


@page(Role.OWNER, Role.OPERATOR)
def submissions(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    query = {"agent_id": slug, "cursor": request.GET.get("cursor"), "tests": "tests" in request.GET}
    context = frame(grant, slug) | {"found": invoke(grant, list_submissions, query)}
    return render(request, "guidance/submissions.html", context)
