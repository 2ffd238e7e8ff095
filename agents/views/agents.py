"""An agent's page and its editor."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.config import AGENT, DEFAULT_ALIAS, AgentConfig, config_of
from agents.library.services import hired_as
from agents.operations.agents import create_agent, update_agent
from agents.providers.aliases import models_for
from connectors.directory import Directory
from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.long_lists import LongChecklist
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.reviews.access import access_subject
from sayso.reviews.catalog import Catalog
from sayso.reviews.views.subjects import draft_saved, overtaken, subject_context
from sayso.spend.tokens import tokens_used_today


class AgentForm(forms.Form):
    title = forms.CharField(max_length=200, required=False)
    description = forms.CharField(max_length=2000, required=False, help_text="What it is for.")
    instructions = forms.CharField(
        strip=False,
        widget=forms.Textarea({"rows": 12}),
        help_text="Who it is and how it should work, as you would brief a new colleague.",
    )
    model = forms.ChoiceField(
        label="Model", initial=DEFAULT_ALIAS, help_text="One of those under Settings, Models."
    )
    tools = forms.MultipleChoiceField(required=False, widget=LongChecklist)
    skills = forms.MultipleChoiceField(required=False, widget=LongChecklist)
    knowledge = forms.MultipleChoiceField(required=False, widget=LongChecklist)
    memory = forms.BooleanField(
        label="It keeps documents and notes between tasks", required=False, initial=True
    )
    fixed_arguments = forms.JSONField(
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "mono"}),
        help_text="By tool, what the model can neither see nor set, as JSON: "
        '{"mail.send": {"to": "owner@example.com"}}',
    )
    delegates = forms.MultipleChoiceField(
        label="Agents that it may ask", required=False, widget=LongChecklist
    )
    routines = forms.MultipleChoiceField(
        label="Routines that it may run", required=False, widget=LongChecklist
    )
    builder = forms.BooleanField(
        label="It may draft routines and agents for a member who chats with it", required=False
    )
    daily_tokens = forms.IntegerField(label="Most tokens in a day", min_value=1, required=False)
    max_turns = forms.IntegerField(
        label="Most turns",
        min_value=1,
        initial=AgentConfig.model_fields["max_turns"].default,
        help_text="How often it may call the model for one task.",
    )

    def __init__(self, request: HttpRequest, grant: Grant, initial: dict[str, Any]) -> None:
        super().__init__(posted(request), initial=initial)
        # What the draft names stays on offer even if it is gone, so nothing is dropped unseen.
        aliases = {
            *models_for(grant.account.id),
            DEFAULT_ALIAS,
            initial.get("model", DEFAULT_ALIAS),
        }
        catalog = Catalog(grant, drafts=True)
        offered = {
            "model": aliases,
            "tools": {*Directory(grant).names(), *initial.get("tools", ())},
            "skills": {*catalog.slugs("skill"), *initial.get("skills", ())},
            "knowledge": {*catalog.slugs("source"), *initial.get("knowledge", ())},
            "delegates": {*catalog.slugs(AGENT), *initial.get("delegates", ())},
            "routines": {*catalog.slugs(ROUTINE), *initial.get("routines", ())},
        }
        for name, options in offered.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = [(option, option) for option in sorted(options)]
            if not options:
                field.help_text = "The account has none yet."


class NewAgentForm(AgentForm):
    agent_id = forms.CharField(
        label="Name", help_text="How routines name it, such as reply-writer. It cannot be changed."
    )
    field_order = ["agent_id"]


class AgentEditForm(AgentForm):
    base_revision = forms.IntegerField(widget=forms.HiddenInput)


@page(*BUILDERS)
def agent(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, AGENT, slug)
    context = subject_context(request, grant, subject)
    revision = context["revision"]
    context |= {
        "config": config_of(revision.id),
        "tokens_today": tokens_used_today(grant.account.id, slug),
        "is_hired": hired_as(subject) is not None,
    }
    return render(request, "agents/agent.html", context)


@page(*BUILDERS)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = NewAgentForm(request, grant, {})
    if saved := submit(form, grant, create_agent):
        return redirect("agent", saved.agent_id)
    return render(request, "agents/editor.html", {"form": form})


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, AGENT, slug)
    draft = config_of(subject.latest.id)
    settings = draft.model_dump()
    form = AgentEditForm(request, grant, settings | {"base_revision": subject.latest.number})
    # An update replaces the whole agent, so what this form does not show is sent back as it is.
    kept = {name: value for name, value in settings.items() if name not in form.fields}
    if saved := submit(form, grant, update_agent, agent_id=slug, **kept):
        return draft_saved(request, subject, saved.revision)
    context: dict[str, Any] = {"form": form, "subject": subject}
    if theirs := overtaken(form, subject):
        mine = draft.model_copy(update=form.cleaned_data).as_draft().text
        context |= {"theirs": theirs, "mine": mine}
    return render(request, "agents/editor.html", context)
