"""The gallery, and a template's page."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from onboarding.checklist import is_dismissed
from onboarding.gallery.needs import Needs
from onboarding.gallery.template import template_named, templates
from onboarding.operations.templates import UsedTemplate, get_template, use_template
from onboarding.views.forms import AnswersForm
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import posted, problems_shown_on
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke


@page(*BUILDERS)
def gallery(request: HttpRequest, grant: Grant) -> HttpResponse:
    needs = Needs(grant)
    context = {
        "cards": [(each, needs.before_use(each)) for each in templates().values()],
        "checklist_is_hidden": is_dismissed(grant),
    }
    return render(request, "onboarding/gallery.html", context)


@page(*BUILDERS)
def template(request: HttpRequest, grant: Grant, template_id: str) -> HttpResponse:
    shown = template_named(template_id)
    detail = invoke(grant, get_template, {"template_id": template_id})
    form = AnswersForm(posted(request), detail.questions)
    if form.is_valid():
        with problems_shown_on(form):
            return next_page(template_id, use_as_member(grant, template_id, form.value() or {}))
    context = {
        "template": shown,
        "yaml": detail.yaml,
        "form": form,
        "needs": Needs(grant).before_use(shown),
        "reads_the_web": any(link.kind == "feed" for link in shown.links.values()),
    }
    return render(request, "onboarding/template.html", context)


def use_as_member(grant: Grant, template_id: str, answers: dict[str, Any]) -> UsedTemplate:
    """The pages tell an owner which connectors their click confirms."""
    use = {"template_id": template_id, "answers": answers, "confirm_connectors": grant.is_owner}
    return invoke(grant, use_template, use)


def next_page(template_id: str, used: UsedTemplate) -> HttpResponse:
    if used.missing:
        return redirect("template_set_up", template_id, used.routine_id)
    return redirect("review", used.review.review_id)
