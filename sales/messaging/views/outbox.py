"""The outbox, its limits, and the page on which a client unsubscribes."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from sales.messaging.operations import outbox
from sales.messaging.services.opt_outs import client_of_link
from sales.services import clients
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import asked_for, posted, submit
from sayso.dashboard.pages import page
from sayso.errors import Invalid
from sayso.registry.invoke import invoke
from sayso.transactions import atomically

_TABS = ("draft", "queued", "sent", "suppressed", "failed", "unknown")
_DECISIONS = {
    "approve": outbox.approve_drafts,
    "retry": outbox.retry_messages,
    "discard": outbox.discard_messages,
}
_CLOCK = forms.TimeInput({"type": "time"}, "%H:%M")


class MessageForm(forms.Form):
    subject = forms.CharField(required=False, help_text="Used if it goes by email.")
    text = forms.CharField(widget=forms.Textarea({"rows": 8}))


class LimitsForm(forms.Form):
    quiet_from = forms.TimeField(label="Quiet hours start", widget=_CLOCK)
    quiet_until = forms.TimeField(
        label="Quiet hours end", widget=_CLOCK, help_text="The same time twice means none."
    )
    max_messages = forms.IntegerField(label="Most messages to one client")
    per_days = forms.IntegerField(label="In this many days")


@page(Role.OWNER, Role.OPERATOR)
def listing(request: HttpRequest, grant: Grant) -> HttpResponse:
    if request.method == "POST":
        _decide(request, grant)
        return redirect(request.get_full_path())
    query = asked_for(request, "status", "client_id")
    listed = invoke(grant, outbox.list_outbox, query | {"limit": 100})
    context = {"listed": listed, "tabs": _TABS, "status": query.get("status")}
    return render(request, "messaging/outbox.html", context)


def _decide(request: HttpRequest, grant: Grant) -> None:
    action, _, one = request.POST.get("action", "").partition(":")
    chosen = [one] if one else request.POST.getlist("message_ids")
    if action not in _DECISIONS or not chosen:
        raise Invalid("Tick at least one message.")
    decided = invoke(grant, _DECISIONS[action], {"message_ids": chosen})
    counts = decided.statuses | ({"decided already": decided.skipped} if decided.skipped else {})
    outcome = ", ".join(f"{n} {status}" for status, n in counts.items()) + "."
    if action != "discard" and "suppressed" in counts:
        messages.warning(request, f"{outcome} What is suppressed is not sent: its tab says why.")
    else:
        messages.success(request, outcome)


@page(Role.OWNER, Role.OPERATOR)
def edit_draft(request: HttpRequest, grant: Grant, message_id: UUID) -> HttpResponse:
    draft = invoke(grant, outbox.get_outbox_message, {"message_id": message_id})
    form = MessageForm(posted(request), initial=draft.model_dump())
    if submit(form, grant, outbox.update_draft, message_id=message_id):
        return redirect("/outbox/?status=draft")
    context = {"form": form, "title": f"Draft to {draft.client}", "submit": "Save"}
    return render(request, "messaging/outbox_form.html", context)


@page(Role.OWNER, Role.OPERATOR)
def write(request: HttpRequest, grant: Grant, client_id: UUID) -> HttpResponse:
    client, form = clients.access_client(grant, client_id), MessageForm(posted(request))
    if outcome := submit(form, grant, outbox.send_message, client_id=client_id):
        if outcome.sent:
            messages.success(request, "It is on its way.")
        else:
            messages.warning(request, f"It was not sent. {outcome.detail}")
        return redirect(f"/outbox/?client_id={client_id}")
    context = {"form": form, "title": f"Message to {client}", "submit": "Send"}
    return render(request, "messaging/outbox_form.html", context)


@page(Role.OWNER)
def limits(request: HttpRequest, grant: Grant) -> HttpResponse:
    present = invoke(grant, outbox.get_outreach_limits, {})
    form = LimitsForm(posted(request), initial=present.model_dump())
    if submit(form, grant, outbox.set_outreach_limits):
        messages.success(request, "The limits are saved.")
        return redirect("outbox")
    lead = f"No routine or prompt can pass them. Times are in {grant.account.timezone}."
    context = {"form": form, "title": "Limits on outreach", "lead": lead, "submit": "Save"}
    return render(request, "messaging/outbox_form.html", context)


@csrf_exempt
@never_cache
def unsubscribe(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST acts, because mail scanners open every link. A mail program posts by itself."""
    if (client := client_of_link(token)) is None:
        raise Http404
    if request.method == "POST":
        atomically(lambda: clients.opt_out(client))
    context = {"business": client.account.name, "is_done": client.opted_out}
    return render(request, "messaging/unsubscribe.html", context)
