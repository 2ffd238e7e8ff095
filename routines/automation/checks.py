"""Checking a definition, and bringing it into the one form that is stored."""

from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from django.utils import timezone

from connectors.directory import Directory
from connectors.events import Event
from connectors.signatures import SCHEMES
from routines.automation.definitions import ScheduleDefinition, Timed, TriggerDefinition
from routines.automation.timing import Cron, instant, zone_named
from routines.definitions import routine_of
from routines.language import Expression, Routine, Template, prepare_input
from routines.language.expressions import tidy_expression
from routines.language.references import Reference
from routines.language.routine import input_problems
from routines.language.shapes import Mismatch, follow
from routines.language.templates import holds_references
from routines.models import WEBHOOK
from sayso.accounts.grants import Grant
from sayso.errors import Invalid, Problem, did_you_mean
from sayso.reviews.models import Subject
from sayso.schemas import Schema, check_value

T = TypeVar("T", bound=Timed)
DEFAULT_POLL_EVERY = "1m"


def checked_definition(
    grant: Grant, routine: Subject, given: ScheduleDefinition | TriggerDefinition
) -> dict[str, Any]:
    """Against the routine's draft. `given` may be a request that says more."""
    assert routine.draft_id is not None
    draft = routine_of(routine.draft_id)
    if isinstance(given, ScheduleDefinition):
        return _checked_schedule(grant, draft, ScheduleDefinition.within(given))
    return _checked_trigger(grant, draft, TriggerDefinition.within(given))


def checked_timing(grant: Grant, timed: T) -> T:
    zone = zone_named(timed.timezone or grant.account.timezone)
    cron = Cron.checked(timed.cron, zone).expression if timed.cron is not None else None
    at = timed.at and instant(timed.at, zone)
    return timed.model_copy(update={"cron": cron, "at": at, "timezone": zone.key})


def _checked_schedule(grant: Grant, routine: Routine, given: ScheduleDefinition) -> dict[str, Any]:
    definition = checked_timing(grant, given)
    if definition.at:
        require_ahead("at", definition.at, 0)
    prepare_input(routine, definition.input)
    return definition.model_dump(mode="json")


def require_ahead(field: str, moment: datetime, seconds: int) -> None:
    now = timezone.now().replace(microsecond=0)
    if (moment - now).total_seconds() < seconds:
        message = f"The time must be at least {seconds} seconds ahead."
        hint = f"It is now {now.isoformat()}."
        raise Invalid.at(field, message if seconds else "That time has passed.", hint)


def _checked_trigger(grant: Grant, routine: Routine, given: TriggerDefinition) -> dict[str, Any]:
    stored = given.model_dump(mode="json")
    stored["filter"] = tidy_expression(given.filter or "") or None
    stored["input"] = "{event}" if given.input is None else given.input
    if given.source == WEBHOOK:
        stored["event"] = None
        payload: Schema = {}
        problems = _webhook_problems(given)
    else:
        event = _require_event(grant, given)
        problems = _event_problems(given, event)
        source = Directory(grant).connector(given.source)
        payload = source.implementation.payload_schema(event.name) if source else {}
        if event.delivery == "polled":
            stored["poll_every"] = given.poll_every or DEFAULT_POLL_EVERY
    if given.poll_every and (given.source == WEBHOOK or event.delivery != "polled"):
        problems.append(Problem("poll_every", "This source is not polled.", "Leave it out."))
    problems += _filter_problems(stored["filter"], payload)
    problems += _unknown_names("input", Template(stored["input"]).references, payload)
    if stored["input"] == "{event}":
        problems += _whole_event_problems(routine, payload)
    problems += template_problems(routine, stored["input"])
    if problems:
        raise Invalid(f"The trigger was not saved. {problems[0]}", problems)
    return stored


def template_problems(routine: Routine, template: Any) -> list[Problem]:
    """As much as can be told before there is an event."""
    if not routine.inputs or Template(template).is_one_reference:
        return []
    if not isinstance(template, dict):
        hint = f"Give an object with: {', '.join(routine.inputs)}."
        return [Problem("input", "The routine takes an object.", hint)]
    return input_problems(routine, template, "input", holds_references)


def _whole_event_problems(routine: Routine, payload: Schema) -> list[Problem]:
    fields = {name: f"{{event.{name}}}" for name in payload.get("properties", ())}
    if not fields or not template_problems(routine, fields):
        return []
    message = f"The event has {', '.join(fields)}, which does not fit the routine's `inputs`."
    hint = "Remove the routine's `inputs`, or give the trigger an `input` that has them."
    return [Problem("input", message, hint)]


def _require_event(grant: Grant, given: TriggerDefinition) -> Event:
    if event := Directory(grant).event(given.source, given.event or ""):
        return event
    offered = Directory(grant).trigger_sources()
    if names := [each.name for each in offered.get(given.source, ())]:
        hint = did_you_mean(given.event or "", names) or f"Its events: {', '.join(names[:30])}."
        message = f'"{given.source}" has no event "{given.event}".'
        raise Invalid.at("event", message if given.event else "Say which event.", hint)
    sources = ", ".join([WEBHOOK, *offered])
    message = f'"{given.source}" is not a connector that is known to report events.'
    raise Invalid.at("source", message, f"The sources are: {sources}. Probe a new one first.")


def _webhook_problems(given: TriggerDefinition) -> list[Problem]:
    problems = []
    if given.signature and given.signature not in SCHEMES:
        hint = f"The schemes are: {', '.join(SCHEMES)}."
        problems.append(Problem("signature", f'There is no scheme "{given.signature}".', hint))
    if given.parameters:
        problems.append(Problem("parameters", "A webhook takes no parameters.", "Leave them out."))
    return problems


def _event_problems(given: TriggerDefinition, event: Event) -> list[Problem]:
    only = "This is only for the source `webhook`."
    return [
        *(Problem(name, only) for name in ("signature", "wait_seconds") if getattr(given, name)),
        *check_value(given.parameters, event.parameters, "parameters"),
    ]


def _filter_problems(source: str | None, payload: Schema) -> list[Problem]:
    try:
        return _unknown_names("filter", Expression(source).references, payload) if source else []
    except Invalid as wrong:
        example = 'A filter is CEL, such as: event.total > 100 && event.status == "paid".'
        return [
            replace(each, path="filter", hint=example if "are CEL" in str(each) else each.hint)
            for each in wrong.problems
        ]


def _unknown_names(field: str, references: tuple[Reference, ...], payload: Schema) -> list[Problem]:
    unknown = {each.root: each.text for each in references if each.root != "event"}
    problems = [
        Problem(field, f'The only name here is "event", not "{root}".', f"Write event.{text}.")
        for root, text in unknown.items()
    ]
    for each in {each.text: each for each in references if each.root == "event"}.values():
        if isinstance(wrong := follow(payload, each.path), Mismatch) and wrong.certain:
            hint = f"The fields there are: {', '.join(wrong.keys)}."
            problems.append(Problem(field, f"This event has no {each.text}.", hint))
    return problems[:20]
