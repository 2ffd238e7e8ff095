"""The pages of channels and of follow-up rules."""

from typing import Any, get_args

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.config import AGENT
from connectors.views.fields import field_for
from sales.messaging.channels import KindName, channel_kind
from sales.messaging.config import CHANNEL, RULE, rule_config
from sales.messaging.operations import channels, follow_ups
from sales.messaging.services.channels import drafted
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.long_lists import LongSelect
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.outline import label_of
from sayso.dashboard.pages import page
from sayso.errors import NotFound
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject, subjects
from sayso.reviews.models import Subject
from sayso.reviews.views.subjects import draft_saved, overtaken, showing

_SETTING = "settings."
_NAME = "Lower-case letters, digits and hyphens. It cannot be changed."


def _choices(grant: Grant, kind: str) -> list[tuple[str, str]]:
    return [(s, s) for s in subjects(grant, kind).order_by("slug").values_list("slug", flat=True)]


def _form(
    request: HttpRequest,
    kind: str,
    subject: Subject | None,
    initial: dict[str, Any],
    fields: dict[str, forms.Field],
) -> forms.Form:
    form = forms.Form(posted(request), initial=initial)
    if subject:
        number = subject.latest.number
        form.fields["base_revision"] = forms.IntegerField(widget=forms.HiddenInput, initial=number)
    else:
        form.fields[f"{kind}_id"] = forms.CharField(label="Name", help_text=_NAME)
    form.fields.update(fields)
    return form


def _editor(
    request: HttpRequest,
    grant: Grant,
    kind: str,
    subject: Subject | None,
    form: forms.Form,
    context: dict[str, str],
    /,
    **fixed: Any,
) -> HttpResponse:
    create, update = {
        CHANNEL: (channels.create_channel, channels.update_channel),
        RULE: (follow_ups.create_follow_up_rule, follow_ups.update_follow_up_rule),
    }[kind]
    fixed |= {f"{kind}_id": subject.slug} if subject else {}
    if saved := submit(form, grant, update if subject else create, **fixed):
        subject = subject or access_subject(grant, kind, form.cleaned_data[f"{kind}_id"])
        return draft_saved(request, subject, saved.revision)
    theirs = subject and overtaken(form, subject)
    shown = {"form": form, "subject": subject, "theirs": theirs, "back": f"/{kind}s/"}
    return render(request, "messaging/editor.html", shown | context)


@page(*BUILDERS)
def channel_list(request: HttpRequest, grant: Grant) -> HttpResponse:
    listed = invoke(grant, channels.list_channels, {"cursor": request.GET.get("cursor")})
    kinds = {name: channel_kind(name) for name in get_args(KindName)}
    return render(request, "messaging/channels.html", {"channels": listed, "kinds": kinds})


@page(*BUILDERS)
def edit_channel(
    request: HttpRequest, grant: Grant, slug: str = "", name: str = ""
) -> HttpResponse:
    subject, initial = None, {}
    if slug:
        draft = drafted(grant, slug)
        subject, name = draft.row.subject, draft.row.kind
        initial = draft.config.model_dump()
        initial |= {_SETTING + key: value for key, value in draft.config.settings.items()}
    elif name not in get_args(KindName):
        raise NotFound("There is no such kind of channel.")
    kind = channel_kind(name)
    fields: dict[str, forms.Field] = {
        "title": forms.CharField(required=False, help_text="A web chat shows it to customers."),
        "agent_id": forms.ChoiceField(
            label="Answered by", choices=_choices(grant, AGENT), widget=LongSelect
        ),
    }
    for key, info in kind.Settings.model_fields.items():
        fields[_SETTING + key] = field = field_for(info)
        field.label = info.title or label_of(key)
    form = _form(request, CHANNEL, subject, initial, fields)
    entered = form.cleaned_data.items() if form.is_valid() else ()
    settings = {
        key.removeprefix(_SETTING): value
        for key, value in entered
        if key.startswith(_SETTING) and value not in (None, "")
    }
    context = {"title": f"{kind.label} channel", "guide": kind.guide, "list": "Channels"}
    return _editor(request, grant, CHANNEL, subject, form, context, kind=name, settings=settings)


@page(*BUILDERS)
def channel(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    draft = drafted(grant, slug)
    subject, form = draft.row.subject, forms.Form(posted(request))
    form.fields["revision"] = forms.IntegerField(
        widget=forms.HiddenInput, initial=subject.latest.number
    )
    form.fields["secret"] = forms.CharField(
        label=draft.kind.secret_label,
        required=not draft.kind.makes_secret,
        help_text="Leave it empty to have one made." if draft.kind.makes_secret else "",
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    made = submit(form, grant, channels.set_channel_secret, channel_id=slug)
    if made and not made.secret:
        messages.success(request, "The secret is saved.")
        return redirect(request.get_full_path())
    context = {
        "subject": subject,
        "shown": showing(request, grant, subject),
        "channel": invoke(grant, channels.get_channel, {"channel_id": slug}),
        "draft": drafted(grant, slug),
        "form": form,
        "made": made,
    }
    return render(request, "messaging/channel.html", context)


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
            choices=_choices(grant, CHANNEL),
            widget=forms.CheckboxSelectMultiple,
            help_text="With none ticked, it applies on every channel.",
        ),
        "needs_approval": forms.BooleanField(label="A person approves each one", required=False),
    }
    initial = rule_config(subject.latest.id).model_dump() if subject else {}
    form = _form(request, RULE, subject, initial, fields)
    guide = "A reply, an order or an opt-out cancels it."
    context = {"title": "Follow-up rule", "guide": guide, "list": "Follow-ups"}
    return _editor(request, grant, RULE, subject, form, context)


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


@require_POST
@page(*BUILDERS)
def switch(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    operation = (
        channels.set_channel_enabled if kind == CHANNEL else follow_ups.set_follow_up_rule_enabled
    )
    invoke(grant, operation, {f"{kind}_id": slug, "enabled": request.POST.get("enabled")})
    return redirect(kind, slug)


@require_POST
@page(*BUILDERS)
def delete(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    operation = channels.delete_channel if kind == CHANNEL else follow_ups.delete_follow_up_rule
    invoke(grant, operation, {f"{kind}_id": slug})
    messages.success(request, f"The {kind} “{slug}” is deleted.")
    return redirect(f"{kind}s")
