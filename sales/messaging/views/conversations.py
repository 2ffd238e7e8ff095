"""The list of customers' conversations, and the live view of one."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.conversations.models import Conversation
from agents.conversations.services import access
from sales.messaging.models import Outgoing
from sales.messaging.operations import chats
from sales.models import Client
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import asked_for, posted, submit
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.runs.journal import digest_of


class ReplyForm(forms.Form):
    text = forms.CharField(
        label="Your reply", widget=forms.Textarea({"rows": 2, "data-reply": True})
    )


@page(Role.OWNER, Role.OPERATOR)
def conversations(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = asked_for(request, "state", "client_id")
    listed = invoke(grant, chats.list_customer_chats, query)
    clients = Client.objects.in_bulk([chat.client_id for chat in listed.items])
    openings = Conversation.objects.filter(id__in=[chat.conversation_id for chat in listed.items])
    titles = dict(openings.values_list("id", "title"))
    rows = [
        (chat, clients.get(chat.client_id), titles.get(chat.conversation_id))
        for chat in listed.items
    ]
    return render(
        request, "messaging/conversations.html", {"rows": rows, "next": listed.next_cursor}
    )


@page(Role.OWNER, Role.OPERATOR)
def conversation(request: HttpRequest, grant: Grant, conversation_id: UUID) -> HttpResponse:
    form = ReplyForm(posted(request))
    if submit(form, grant, chats.reply_to_customer, conversation_id=conversation_id):
        return redirect("conversation", conversation_id)
    row = access(chats.customer_chats(grant), conversation_id)
    # An open page asks every second. Only an answer that shows something is an audited read.
    version = _version(row)
    if request.GET.get("seen") == version:
        return HttpResponse(status=204)
    window = {"conversation_id": conversation_id, "before": request.GET.get("before")}
    client = Client.of(grant).filter(id=row.client_id or UUID(int=0)).first()
    context = {
        "chat": invoke(grant, chats.get_customer_chat, window),
        "client": client,
        "is_stranger": client and not (client.name or client.email or client.external_id),
        "is_writing": bool(row.run_id),
        "version": version,
        "form": form,
    }
    return render(request, "messaging/conversation.html", context)


def _version(row: Conversation) -> str:
    recent = Outgoing.objects.filter(thread__conversation=row, number__gt=row.last_number - 20)
    statuses = list(recent.order_by("number").values_list("status", flat=True))
    return digest_of(repr((row.last_number, row.taken_by, row.run_id, statuses)))


@require_POST
@page(Role.OWNER, Role.OPERATOR)
def hand(request: HttpRequest, grant: Grant, conversation_id: UUID, back: bool) -> HttpResponse:
    operation = chats.hand_back_conversation if back else chats.take_conversation
    invoke(grant, operation, {"conversation_id": conversation_id})
    return redirect("conversation", conversation_id)
