"""Automation's parts of other pages."""

from datetime import datetime
from typing import Any

from django.db.models import Count
from django.template import Library
from django.utils import dateformat

from routines.automation.access import reached
from routines.automation.definitions import Rate
from routines.automation.memory import remembering_steps
from routines.automation.states import Presenter, live_in_words
from routines.language.wording import condition_in_words
from routines.models import Claim, Schedule, Trigger
from sayso.accounts.grants import Grant
from sayso.reviews.models import Subject

register = Library()
_SHOWN = 10
_NEXT = 5


@register.filter
def on_its_clock(instant: str) -> str:
    """A firing in its schedule's zone, which need not be the account's."""
    return dateformat.format(datetime.fromisoformat(instant), "D j M Y, H:i")


@register.filter
def filter_in_words(source: str) -> str:
    """A trigger's filter, if it is simple enough to be said."""
    return condition_in_words(source) or ""


@register.filter
def rate_in_words(rate_limit: str) -> str:
    return Rate.parse(rate_limit).words


@register.inclusion_tag("routines/automation/_section.html")
def routine_automation(grant: Grant, routine: Subject) -> dict[str, Any]:
    schedules, triggers = (
        reached(grant, Schedule).filter(routine=routine).order_by("created_at"),
        reached(grant, Trigger).filter(routine=routine).order_by("created_at"),
    )
    states = list(map(Presenter(grant).state, [*schedules[:_SHOWN], *triggers[:_SHOWN]]))
    claims = dict(Claim.objects.filter(routine=routine).values_list("step").annotate(Count("id")))
    return {
        "grant": grant,
        "routine": routine,
        "states": states,
        "more": schedules.count() + triggers.count() - len(states),
        "memory": [(step, claims.get(step, 0)) for step in remembering_steps(routine)],
    }


@register.inclusion_tag("routines/automation/_next.html")
def runs_next(grant: Grant) -> dict[str, Any]:
    coming = reached(grant, Schedule).filter(next_at__isnull=False, routine__enabled=True)
    soonest = coming.select_related("routine__live").order_by("next_at")[:_NEXT]
    return {"grant": grant, "coming": [(each, live_in_words(each)) for each in soonest]}
