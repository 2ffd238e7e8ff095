"""A member's own conversations with agents."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents.config import AGENT, ASSISTANT, config_of
from agents.conversations import services
from agents.conversations.models import Conversation
from agents.conversations.operations import builder as building
from agents.conversations.operations import chats as operations
from agents.providers.aliases import alias_blockers
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import asked_for, posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import NotFound
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject, subjects
from sayso.reviews.models import Subject
from sayso.runs.models import Run
from sayso.runs.services import open_questions
from sayso.runs.views.questions import AnswerForm

_QUESTIONS_SHOWN = 5


class MessageForm(forms.Form):
    message = forms.CharField(
        max_length=services.MAX_MESSAGE_LENGTH,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
    )
    may_activate = forms.BooleanField(label="Let it turn automation on and off", required=False)


@page(*BUILDERS)
def chats(request: HttpRequest, grant: Grant) -> HttpResponse:
    context = {
        "chats": invoke(grant, operations.list_chats, asked_for(request)),
        "agents": _live_agents(grant),
    }
    return render(request, "chats/list.html", context)


@page(*BUILDERS)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    live = _live_agents(grant)
    slug = request.GET.get("agent") or (ASSISTANT if ASSISTANT in live or not live else live[0])
    agent = access_subject(grant, AGENT, slug)
    draft, run_id = "draft" in request.GET or not agent.live_id, request.GET.get("run")
    form = MessageForm(posted(request), initial={"message": request.GET.get("message")})
    fixed = {"agent_id": slug, "draft": draft, "about_run_id": run_id, "wait_seconds": 0}
    if said := submit(form, grant, operations.chat_with_agent, **fixed):
        return redirect("chat", said.conversation_id)
    context = _about(grant, agent, draft) | {"form": form, "run_id": run_id, "agents": live}
    return render(request, "chats/new.html", context)


@page(*BUILDERS)
def chat(request: HttpRequest, grant: Grant, conversation_id: UUID) -> HttpResponse:
    shown = services.access_own_chat(grant, conversation_id)
    wanted = {"conversation_id": shown.id, "cursor": request.GET.get("cursor")}
    said = invoke(grant, operations.get_chat, wanted)
    context = _about(grant, shown.agent, shown.uses_drafts) | {
        "chat": shown,
        "form": MessageForm(initial={"may_activate": shown.may_activate}),
        "said": said.items[::-1],
        "earlier": said.next_cursor,
    }
    return render(request, "chats/chat.html", context)


@page(*BUILDERS)
def questions(request: HttpRequest, grant: Grant, conversation_id: UUID) -> HttpResponse:
    """The part of the page that is fetched when the turn begins to wait."""
    shown = services.access_own_chat(grant, conversation_id)
    turn = Run.of(grant).filter(id=shown.run_id or UUID(int=0)).first()
    context = {
        "chat": shown,
        "answer_forms": AnswerForm.for_run(grant, turn, _QUESTIONS_SHOWN) if turn else [],
        "is_asked": turn and open_questions(turn).exists(),
    }
    return render(request, "chats/_questions.html", context)


@require_POST
@page(*BUILDERS)
def delete(request: HttpRequest, grant: Grant, conversation_id: UUID) -> HttpResponse:
    invoke(grant, operations.delete_chat, {"conversation_id": conversation_id})
    return redirect("chats")


@require_POST
@page(*BUILDERS)
def builder(request: HttpRequest, grant: Grant) -> HttpResponse:
    agent_id = invoke(grant, building.set_up_builder, {}).agent_id
    begun = {"message": message} if (message := request.POST.get("message")) else {}
    return redirect(reverse("new_chat", query={"agent": agent_id, **begun}))


@require_POST
@page(*BUILDERS)
def make_routine(request: HttpRequest, grant: Grant, conversation_id: UUID) -> HttpResponse:
    opened = invoke(grant, building.make_chat_a_routine, {"conversation_id": conversation_id})
    return redirect("chat", opened.conversation_id)


def to_conversation_of(grant: Grant, turn: Run) -> HttpResponse:
    """A turn has no page of its own."""
    if not (conversation_id := turn.options.get("audience", {}).get("conversation_id")):
        raise NotFound("This run has no page.")
    return redirect(services.access(Conversation.of(grant), UUID(conversation_id)).path)


def _live_agents(grant: Grant) -> list[str]:
    live = subjects(grant, AGENT).filter(live__isnull=False, enabled=True)
    return list(live.order_by("slug").values_list("slug", flat=True))


def _about(grant: Grant, agent: Subject, draft: bool) -> dict[str, Any]:
    config = config_of(agent.live_id if agent.live_id and not draft else agent.latest.id)
    return {
        "agent": agent,
        "config": config,
        "draft": draft,
        "blockers": alias_blockers(grant.account.id, [config.model]),
    }
