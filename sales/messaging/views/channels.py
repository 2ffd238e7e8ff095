"""The pages of channels."""

from typing import get_args

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.config import AGENT
from connectors.views.fields import field_for
from sales.messaging.channels import KindName, channel_kind
from sales.messaging.config import CHANNEL
from sales.messaging.operations import channels
from sales.messaging.services.channels import drafted
from sales.messaging.views.staged import choices_of, draft_form, editor
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.long_lists import LongSelect
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.outline import label_of
from sayso.dashboard.pages import page
from sayso.errors import NotFound
from sayso.registry.invoke import invoke
from sayso.reviews.views.subjects import showing

_SETTING = "settings."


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
            label="Answered by", choices=choices_of(grant, AGENT), widget=LongSelect
        ),
    }
    for key, info in kind.Settings.model_fields.items():
        fields[_SETTING + key] = field = field_for(info)
        field.label = info.title or label_of(key)
    form = draft_form(request, CHANNEL, subject, initial, fields)
    entered = form.cleaned_data.items() if form.is_valid() else ()
    settings = {
        key.removeprefix(_SETTING): value
        for key, value in entered
        if key.startswith(_SETTING) and value not in (None, "")
    }
    context = {"title": f"{kind.label} channel", "guide": kind.guide, "list": "Channels"}
    return editor(request, grant, CHANNEL, subject, form, context, kind=name, settings=settings)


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
