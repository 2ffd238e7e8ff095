"""The pages of follow-up rules."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sales.messaging.config import CHANNEL, RULE, rule_config
from sales.messaging.operations import follow_ups
from sales.messaging.views.staged import choices_of, draft_form, editor
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.views.subjects import showing


@page(*BUILDERS)
def rule_list(request: HttpRequest, grant: Grant) -> HttpResponse:
    listed = invoke(grant, follow_ups.list_follow_up_rules, {"cursor": request.GET.get("cursor")})
    return render(request, "messaging/rules.html", {"rules": listed})


@page(*BUILDERS)
def edit_rule(request: HttpRequest, grant: Grant, slug: str = "") -> HttpResponse:
    subject = access_subject(grant, RULE, slug) if slug else None
    text: dict[str, Any] = {"required": False, "widget": forms.Textarea({"rows": 4})}
    fields = {
        "title": forms.CharField(required=False),
        "after_hours": forms.FloatField(label="Hours with no reply", initial=48),
        "text": forms.CharField(label="Send this text", **text),
        "instructions": forms.CharField(label="Or have the agent write it, as told here", **text),
        "channels": forms.MultipleChoiceField(
            required=False,
            choices=choices_of(grant, CHANNEL),
            widget=forms.CheckboxSelectMultiple,
            help_text="With none ticked, it applies on every channel.",
        ),
        "needs_approval": forms.BooleanField(label="A person approves each one", required=False),
    }
    initial = rule_config(subject.latest.id).model_dump() if subject else {}
    form = draft_form(request, RULE, subject, initial, fields)
    guide = "A reply, an order or an opt-out cancels it."
    context = {"title": "Follow-up rule", "guide": guide, "list": "Follow-ups"}
    return editor(request, grant, RULE, subject, form, context)


@page(*BUILDERS)
def rule(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, RULE, slug)
    context: dict[str, Any] = {"subject": subject, "shown": showing(request, grant, subject)}
    if Scope.SALES_READ in grant.scopes:
        query = {"rule_id": slug, "cursor": request.GET.get("cursor")}
        context["waiting"] = invoke(grant, follow_ups.list_follow_ups, query)
    return render(request, "messaging/rule.html", context)


@require_POST
@page()
def cancel_follow_up(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    invoke(grant, follow_ups.cancel_follow_up, {"follow_up_id": request.POST.get("follow_up_id")})
    return redirect("rule", slug)
