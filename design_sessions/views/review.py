from collections import Counter

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from agents.guidance.shapes import SHAPES
from design_sessions.checking.evidence import Grounds
from design_sessions.models import KeptCheck
from design_sessions.operations import deciding
from design_sessions.operations.drafting import delete_agent_design, list_agent_designs
from design_sessions.services.sessions import access_session, items_of
from design_sessions.states import Status, states_of
from design_sessions.views.cards import cards_of
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import asked_for
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Invalid, NotFound
from sayso.registry.invoke import invoke

_ON_A_PAGE = 100


@page(*BUILDERS)
def designs(request: HttpRequest, grant: Grant) -> HttpResponse:
    found = invoke(grant, list_agent_designs, asked_for(request))
    return render(request, "design_sessions/list.html", {"designs": found})


@page(*BUILDERS)
def design(request: HttpRequest, grant: Grant, design_session_id: str) -> HttpResponse:
    session = access_session(grant, design_session_id)
    revisions = {str(each.number): each for each in session.revisions.order_by("-number")}
    if (shown := revisions.get(request.GET.get("revision", str(session.revision)))) is None:
        raise NotFound("The design session has no such revision.")
    grounds, kinds = Grounds(grant, session.agent), list(SHAPES)
    states = states_of(grounds, list(items_of(session, shown.number).select_related("replaces")))
    states.sort(key=lambda state: (state.item.is_removal, kinds.index(state.item.kind)))
    sheet = Paginator(states, _ON_A_PAGE).get_page(request.GET.get("page"))
    counts = Counter(state.status for state in states)
    can_decide = grant.is_owner and shown.number == session.revision
    replays = list(session.replays.order_by("-created_at")[:10]) if grant.is_owner else []
    is_replayed = any(replay.revision == session.revision for replay in replays)
    context = {
        "session": session,
        "shown": shown,
        "revisions": revisions.values(),
        "summary": next(
            (r for r in revisions.values() if r.summary and r.number <= shown.number), None
        ),
        "sheet": sheet,
        "cards": cards_of(grounds, list(sheet)),
        "counts": [(status, counts[status]) for status in Status if counts[status]],
        "can_decide": can_decide,
        "can_apply": can_decide and any(state.can_be_applied for state in sheet),
        "reads_transcripts": grounds.reads_transcripts,
        "applications": session.applications.order_by("-created_at"),
        "replays": replays,
        "unreplayed": 0 if is_replayed else KeptCheck.objects.filter(agent=session.agent).count(),
    }
    return render(request, "design_sessions/design.html", context)


@require_POST
@page(*BUILDERS)
def act(request: HttpRequest, grant: Grant, design_session_id: str) -> HttpResponse:
    session, form = access_session(grant, design_session_id), request.POST
    which = {"design_session_id": session.name}
    shown = which | {"revision": request.GET.get("revision", "")}
    item = shown | {"artifact_key": request.GET.get("key", "")}
    match form.get("do"):
        case "apply":
            if not (keys := form.getlist("accept")):
                raise Invalid("Nothing was applied. Tick the items that you accept.")
            invoke(grant, deciding.materialize_design, shown | {"artifact_keys": keys})
            messages.success(request, "Applied. Each item below says what it is now.")
        case "reject" | "comment" as choice:
            decision = {"rejected": choice == "reject", "comment": form.get("comment", "")}
            invoke(grant, deciding.reject_design_item, item | decision)
        case "enable":
            invoke(grant, deciding.enable_design_item, item)
        case "compare":
            invoke(grant, deciding.edit_design_item, item)
        case "roll_back":
            application = {"application_id": request.GET.get("application")}
            invoke(grant, deciding.roll_back_design, which | application)
            messages.success(request, "Rolled back. The agent has what it had before.")
        case "delete":
            invoke(grant, delete_agent_design, which)
            return redirect("designs")
        case _:
            raise Invalid("Choose what to do.")
    return back_to(request, session.path)


def back_to(request: HttpRequest, path: str) -> HttpResponse:
    """To the page, and the place on it, that the owner came from."""
    sheet, key = request.GET.get("page", ""), request.GET.get("key", "")
    query = f"?page={sheet}" if sheet.isdecimal() and sheet != "1" else ""
    return redirect(path + query + (f"#item-{slugify(key)}" if key else ""))
