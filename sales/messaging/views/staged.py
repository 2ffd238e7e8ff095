"""What the pages of channels and of follow-up rules share."""

from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sales.messaging.config import CHANNEL, RULE
from sales.messaging.operations import channels, follow_ups
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation
from sayso.reviews.access import access_subject, subjects
from sayso.reviews.models import Subject
from sayso.reviews.views.subjects import draft_saved, overtaken

_NAME = "Lower-case letters, digits and hyphens. It cannot be changed."


class _Operations(NamedTuple):
    create: Operation[Any]
    update: Operation[Any]
    switch: Operation[Any]
    delete: Operation[Any]


_OPERATIONS = {
    CHANNEL: _Operations(
        channels.create_channel,
        channels.update_channel,
        channels.set_channel_enabled,
        channels.delete_channel,
    ),
    RULE: _Operations(
        follow_ups.create_follow_up_rule,
        follow_ups.update_follow_up_rule,
        follow_ups.set_follow_up_rule_enabled,
        follow_ups.delete_follow_up_rule,
    ),
}


def choices_of(grant: Grant, kind: str) -> list[tuple[str, str]]:
    return [(s, s) for s in subjects(grant, kind).order_by("slug").values_list("slug", flat=True)]


def draft_form(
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


def editor(
    request: HttpRequest,
    grant: Grant,
    kind: str,
    subject: Subject | None,
    form: forms.Form,
    context: dict[str, str],
    /,
    **fixed: Any,
) -> HttpResponse:
    operation = _OPERATIONS[kind].update if subject else _OPERATIONS[kind].create
    fixed |= {f"{kind}_id": subject.slug} if subject else {}
    if saved := submit(form, grant, operation, **fixed):
        subject = subject or access_subject(grant, kind, form.cleaned_data[f"{kind}_id"])
        return draft_saved(request, subject, saved.revision)
    theirs = subject and overtaken(form, subject)
    shown = {"form": form, "subject": subject, "theirs": theirs, "back": f"/{kind}s/"}
    return render(request, "messaging/editor.html", shown | context)


@require_POST
@page(*BUILDERS)
def switch(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    wanted = {f"{kind}_id": slug, "enabled": request.POST.get("enabled")}
    invoke(grant, _OPERATIONS[kind].switch, wanted)
    return redirect(kind, slug)


@require_POST
@page(*BUILDERS)
def delete(request: HttpRequest, grant: Grant, kind: str, slug: str) -> HttpResponse:
    invoke(grant, _OPERATIONS[kind].delete, {f"{kind}_id": slug})
    messages.success(request, f"The {kind} “{slug}” is deleted.")
    return redirect(f"{kind}s")
