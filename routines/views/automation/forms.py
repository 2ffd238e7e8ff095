"""What the forms of a schedule and of a trigger share."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from routines.automation.states import AutomationState
from routines.definitions import ROUTINE
from routines.models import Automation
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, problems_shown_on
from sayso.dashboard.long_lists import LongSelect
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation
from sayso.reviews.access import subjects, titles_of


def as_typed(value: Any) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False, indent=2)


class AutomationForm(forms.Form):
    """For a new one or, given `existing`, for an edit."""

    noun: str
    routine_id = forms.ChoiceField(label="Routine", widget=LongSelect)
    base_revision = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest, grant: Grant, existing: Automation | None) -> None:
        initial: dict[str, Any] = {"routine_id": request.GET.get("routine")}
        if existing:
            initial = self.initial_of(existing.draft) | {"base_revision": existing.revision}
        super().__init__(posted(request), initial=initial)
        self.request, self.grant, self.existing = request, grant, existing
        del self.fields["routine_id" if existing else "base_revision"]
        if not existing:
            titles = titles_of(subjects(grant, ROUTINE)).items()
            named = [(slug, slug if text == slug else f"{text} ({slug})") for slug, text in titles]
            self.offer("routine_id", named)

    def initial_of(self, stored: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

    def definition(self) -> dict[str, Any]:
        raise NotImplementedError

    def offer(self, field: str, choices: list[Any]) -> None:
        choice = self.fields[field]
        assert isinstance(choice, forms.ChoiceField)
        choice.choices = choices

    def save(self, create: Operation[Any], update: Operation[Any]) -> HttpResponse | None:
        """None if it is unsent, or now shows what is wrong."""
        if not self.is_valid():
            return None
        data = self.cleaned_data
        named = {"routine_id": data.get("routine_id")}
        if existing := self.existing:
            named = {f"{existing.kind}_id": existing.id, "base_revision": data["base_revision"]}
        with problems_shown_on(self):
            saved = invoke(self.grant, update if existing else create, named | self.definition())
            messages.success(self.request, _outcome(saved))
            return redirect(self.noun, saved.id)
        return None


def _outcome(saved: AutomationState) -> str:
    if saved.live:
        return "Saved. The approved definition goes on until an owner approves this one."
    return (
        "Saved, and in force now." if saved.enabled else "Saved. It is off until it is turned on."
    )
