"""Listing, creating and revoking keys."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from sayso.accounts.grants import Grant
from sayso.accounts.operations.keys import create_api_key, list_api_keys, revoke_api_key
from sayso.accounts.scopes import CUSTOMER_DATA_SCOPES, DEFAULT_SCOPES, Role, Scope
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.long_lists import LongChecklist
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import subjects

_SET_APART = {
    "Spending": {Scope.PREVIEW, Scope.CHAT},
    "Activation": {Scope.ACTIVATE},
    "Customer data": CUSTOMER_DATA_SCOPES,
}
SCOPE_GROUPS = {"Drafting": set(Scope).difference(*_SET_APART.values()), **_SET_APART}


class AgentPicker(forms.Form):
    """All agents, or some. Its fields are laid out by accounts/agent_picker.html."""

    reach = forms.ChoiceField(
        label="Agents",
        choices=[("all", "All agents, including new ones"), ("some", "Only those ticked below")],
        initial="all",
        required=False,
        widget=forms.RadioSelect,
    )
    agent_ids = forms.MultipleChoiceField(label="Only these", required=False, widget=LongChecklist)

    def __init__(self, data: Any, grant: Grant, **options: Any) -> None:
        super().__init__(data, **options)
        slugs = subjects(grant, "agent").order_by("slug").values_list("slug", flat=True)
        field = self.fields["agent_ids"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(slug, slug) for slug in slugs]

    def clean_agent_ids(self) -> list[str] | None:
        """A ticked agent narrows the grant even beside "all", which is the safe reading."""
        ticked: list[str] = self.cleaned_data["agent_ids"]
        if not ticked and self.cleaned_data.get("reach") == "some":
            raise forms.ValidationError("Tick at least one agent, or allow all of them.")
        return ticked or None


class KeyForm(AgentPicker):
    name = forms.CharField(max_length=200, help_text="Who or what will use it.")
    expires_at = forms.TypedChoiceField(
        label="Expires",
        choices=[(0, "Never"), (30, "In 30 days"), (90, "In 90 days"), (365, "In a year")],
        coerce=int,
        required=False,
    )
    scopes = forms.MultipleChoiceField(
        label="What it may do",
        choices=[
            (group, [(scope.value, scope.label) for scope in Scope if scope in scopes])
            for group, scopes in SCOPE_GROUPS.items()
        ],
        initial=DEFAULT_SCOPES,
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one thing that the key may do."},
    )

    def clean_expires_at(self) -> datetime | None:
        days = self.cleaned_data["expires_at"]
        return timezone.now() + timedelta(days=days) if days else None


@page(Role.OWNER)
def keys(request: HttpRequest, grant: Grant) -> HttpResponse:
    listed = invoke(grant, list_api_keys, {"cursor": request.GET.get("cursor")})
    return render(request, "accounts/keys.html", {"keys": listed, "now": timezone.now()})


@page(Role.OWNER)
def new_key(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = KeyForm(posted(request), grant)
    created = submit(form, grant, create_api_key)
    return render(request, "accounts/new_key.html", {"form": form, "created": created})


@require_POST
@page(Role.OWNER)
def revoke_key(request: HttpRequest, grant: Grant, key_id: UUID) -> HttpResponse:
    revoked = invoke(grant, revoke_api_key, {"key_id": key_id})
    messages.success(request, f"The key “{revoked.name}” is revoked.")
    return redirect("keys")
