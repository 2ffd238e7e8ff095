"""Using a template: a draft, its staged schedule or trigger, and one review. Nothing goes live."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from connectors.models import Connector
from connectors.services import confirming
from onboarding.gallery import links
from onboarding.gallery.questions import complete_answers
from onboarding.gallery.template import Template, filled, templates
from onboarding.gallery.timing import INTERVALS, cron_of
from routines.automation import lifecycle
from routines.automation.definitions import ScheduleDefinition, TriggerDefinition
from routines.definitions import ROUTINE
from routines.language.yaml_writer import write_yaml
from routines.models import Automation, Schedule, Trigger
from routines.services.routines import create_routine
from sales.services.changes import SOURCE as SALES
from sales.services.connecting import connect
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.accounts.services.audit import audit
from sayso.database import in_thread
from sayso.errors import Forbidden
from sayso.reviews.models import Review, Subject
from sayso.reviews.services import decisions, drafts


@dataclass(frozen=True)
class Plan:
    template: Template
    answers: dict[str, Any]
    links: dict[str, Connector | links.NewLink]


@dataclass(frozen=True)
class Use:
    routine: Subject
    automation: Automation
    review: Review
    connectors: list[Connector]


async def plan(grant: Grant, template: Template, given: Mapping[str, Any]) -> Plan:
    """The part that may use the network. It saves nothing."""
    if grant.agent_ids is not None:
        raise Forbidden("This grant is for some agents only, so it cannot use a template.")
    answers = await in_thread(complete_answers, grant, template, given)
    found = {
        name: await links.resolve(grant, name, spec, answers)
        for name, spec in template.links.items()
    }
    return Plan(template, answers, found)


def use(grant: Grant, plan: Plan, name: str | None, *, confirm: bool) -> Use:
    """With `confirm`, an owner also confirms what this adds to the connectors, if no secret is
    needed. What someone else has left pending is never confirmed with it."""
    if confirm and not grant.is_owner:
        raise Forbidden("Only an owner who is signed in can confirm a connector.")
    drafts.lock_configuration(grant)
    template = plan.template
    used = {name: _linked(grant, link, confirm) for name, link in plan.links.items()}
    answers = plan.answers | {name: row.slug for name, row in used.items()}
    connectors = [*used.values(), *([_sales(grant, template, confirm)] if template.sales else [])]
    routines = Subject.of(grant).filter(kind=ROUTINE, deleted_at=None)
    name = name or links.free_name(template.id, set(routines.values_list("slug", flat=True)))
    text = write_yaml(template.document(name, grant.account.name, answers))
    routine = create_routine(grant, text)
    automation = _stage_automation(grant, template, routine, answers)
    review = decisions.request_review(grant, routine, f"Made from the template “{template.title}”.")
    return Use(routine, automation, review, connectors)


def _linked(grant: Grant, link: Connector | links.NewLink, confirm: bool) -> Connector:
    if isinstance(link, Connector):
        return link
    is_new = link.row._state.adding
    row = links.stage(grant, link)
    if confirm and is_new and not row.missing_secrets(row.link(row.settings)):
        _confirm(grant, row)
    return row


def _sales(grant: Grant, template: Template, confirm: bool) -> Connector:
    old = Connector.of(grant).select_for_update().filter(slug=SALES).first()
    areas = set(old.settings.get("areas", ())) if old else set()
    if old and old.offer and old.kind == SALES and areas.issuperset(template.sales):
        # What a later release has added to the tools is offered only by connecting again.
        if not grant.is_owner:
            return old
    else:
        grant.require(Scope.AGENTS_WRITE, "Connecting Sales for this template")
        # Those of every template, since widening them later would make waiting reviews stale.
        areas.update(*(each.sales for each in templates().values()))
    is_settled = old is None or (old.is_confirmed and not old.has_pending_change)
    row = connect(grant, areas)
    if confirm and is_settled and (row.has_pending_change or not row.is_confirmed):
        _confirm(grant, row)
    return row


def _confirm(grant: Grant, row: Connector) -> None:
    confirming.confirm(row, {})
    audit(grant, "confirm_connector", connector_id=row.slug)


def _stage_automation(
    grant: Grant, template: Template, routine: Subject, answers: dict[str, Any]
) -> Automation:
    if template.trigger is None:
        timing = {"cron": cron_of(answers["day"], answers["time"])}
        return lifecycle.create(grant, Schedule, routine, ScheduleDefinition.model_validate(timing))
    fields = filled(template.trigger, {name: answers[name] for name in template.links})
    if template.how_often:
        fields["poll_every"] = INTERVALS[answers["how_often"]]
    return lifecycle.create(grant, Trigger, routine, TriggerDefinition.model_validate(fields))
