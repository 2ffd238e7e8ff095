"""The lists of artifacts, and the page of one."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.config import AGENT, live_config
from agents.guidance.artifacts import access_artifact, shape_of, text_of
from agents.guidance.models import Version
from agents.guidance.operations import artifacts as operations
from agents.guidance.quality import is_connected
from agents.guidance.quotes import fallen
from agents.guidance.transcripts import may_read_transcripts
from agents.guidance.views.sections import address_of, frame, section_of
from connectors.directory import Directory
from sayso.accounts.grants import Grant
from sayso.accounts.services.audit import audit
from sayso.dashboard.forms import asked_for
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Invalid
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation
from sayso.registry.paging import PageRequest, paginate
from sayso.reviews.access import access_subject

_ACTS: dict[str, tuple[Operation[Any], str]] = {
    "approve": (operations.approve_artifact, "Approved."),
    "enable": (operations.set_artifact_enabled, "Saved. It applies from the next message."),
    "bind": (operations.bind_required_tool, "Saved. It applies from the next message."),
    "remove": (operations.remove_artifact, "Its removal is drafted."),
    "restore": (operations.restore_artifact, "That revision is the draft again."),
    "roll_back": (operations.request_artifact_rollback, ""),
}


@page(*BUILDERS)
def listing(request: HttpRequest, grant: Grant, slug: str, kind_name: str) -> HttpResponse:
    context = frame(grant, slug) | {"section": section_of(kind_name)}
    query = asked_for(request, "pending") | {"agent_id": slug, "kind": kind_name}
    context["found"] = invoke(grant, operations.list_artifacts, query)
    return render(request, "guidance/list.html", context)


@page(*BUILDERS)
def artifact(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    agent = access_subject(grant, AGENT, slug)
    row = access_artifact(agent, request.GET.get("key", ""))
    shape, config = shape_of(row.latest), live_config(agent)
    if not may_read_transcripts(grant, agent):
        shape = shape.without_transcripts()
    elif shape != shape.without_transcripts():
        audit(grant, "read_evidence", agent_id=slug, artifact_id=str(row.id))
    gone = fallen(grant, shape.evidence)
    older = PageRequest(limit=20, cursor=request.GET.get("cursor"))
    context = {
        "agent": agent,
        "item": operations.ArtifactSummary.of(row),
        "section": section_of(shape.kind),
        "shape": shape,
        "text": text_of(shape),
        "live_text": row.in_force and text_of(shape_of(row.in_force)),
        "evidence": [(each, each in gone) for each in shape.evidence],
        "tools": config.tools if config else [],
        "connected": is_connected(Directory(grant), agent, row.tool),
        "live_id": row.live_id,
        "history": paginate(row.versions.all(), older, _with_text, ["-number"]),
    }
    return render(request, "guidance/artifact.html", context)


def _with_text(version: Version) -> tuple[Version, str]:
    return version, text_of(shape_of(version))


@require_POST
@page(*BUILDERS)
def act(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    if (chosen := _ACTS.get(request.GET.get("act", ""))) is None:
        raise Invalid("Choose what to do with it.")
    (operation, done), key = chosen, request.GET.get("key", "")
    given = {
        name: text for name, text in request.POST.items() if name in operation.input.model_fields
    }
    result = invoke(grant, operation, given | {"agent_id": slug, "artifact_key": key})
    if not done:
        return redirect("review", result.review_id)
    messages.success(request, done)
    return redirect(address_of(slug, key))
