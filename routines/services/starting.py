"""Starting runs of routines: live, rehearsed or previewed."""

from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from django.utils import timezone

from agents.config import AGENT, config_of
from agents.providers.aliases import alias_blockers
from routines.definitions import ROUTINE, inventory_of, routine_of, routines_in
from routines.language import BatchStep, Step, analyse, check_routine, prepare_input, walk
from routines.language.wording import counted
from routines.readiness import blockers, needs_of
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Invalid, Problem, did_you_mean
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Revision, Subject
from sayso.runs.models import Run
from sayso.runs.services import retry_run, start_run
from sayso.spend.services import require_budget

MAX_PREVIEW_CALLS = 25
Pins = Mapping[str, Revision]


def live_pins(grant: Grant, subject: Subject) -> Pins:
    """What a live run would use. Raises `Conflict` unless the routine is live and ready."""
    if subject.live_id is None:
        raise Conflict(f"The {subject} is only a draft. An owner must approve its review first.")
    catalog = Catalog(grant, drafts=False, known=[subject])
    pins = catalog.closure([subject.reference])
    _require_none(subject, blockers(catalog, subject, pins))
    return pins


def start_live(
    grant: Grant,
    subject: Subject,
    input: Any,
    *,
    due_at: datetime | None = None,
    since: datetime | None = None,
    zone: ZoneInfo | None = None,
    pins: Pins | None = None,
    depth: int = 0,
) -> Run:
    """Only for an owner who is signed in, and for automation that an owner approved.

    `pins` is from `live_pins`, in this transaction. `depth` is how many runs led to this one.
    """
    options = _times(zone or grant.account.zone, due_at, since)
    options |= {"depth": depth, "scheduled": due_at is not None}
    return _start(grant, subject, pins or live_pins(grant, subject), Run.Mode.LIVE, input, options)


def start_rehearsal(grant: Grant, subject: Subject, input: Any) -> Run:
    catalog, pins = _valid_drafts(grant, subject)
    _require_none(subject, blockers(catalog, subject, pins))
    return _start(grant, subject, pins, Run.Mode.REHEARSAL, input, _times(grant.account.zone))


def start_preview(
    grant: Grant, subject: Subject, input: Any, max_items: int | None, samples: dict[str, Any]
) -> Run:
    catalog, pins = _valid_drafts(grant, subject)
    steps = [step for each in routines_in(pins) for step in walk(each.steps)]
    _require_known({step.id for step in steps}, samples, "samples")
    routine = routine_of(subject.latest.id)
    bound = analyse(routine, inventory_of(catalog), max_items=max_items, samples=samples)
    if bound.max_agent_calls is None or bound.max_agent_calls > MAX_PREVIEW_CALLS:
        could = "any number of" if bound.max_agent_calls is None else bound.max_agent_calls
        raise Invalid.at(
            "max_items",
            f"A preview may make at most {MAX_PREVIEW_CALLS} Agent calls, and this one could make "
            f"{could} calls.",
            "Cut its lists with a small `max_items`, or stand in for steps with `samples`.",
        )
    aliases = needs_of(pins, samples).aliases
    _require_none(subject, catalog.missing_or_off(pins) + alias_blockers(grant.account.id, aliases))
    untested = list(dict.fromkeys(_untested(pins, steps, max_items, samples)))
    options = {"max_items": max_items, "samples": samples, "untested": untested}
    if bound.max_agent_calls:
        require_budget(grant.account.id, by_key=grant.credential_id is not None)
    return _start(
        grant, subject, pins, Run.Mode.PREVIEW, input, options | _times(grant.account.zone)
    )


def retry(grant: Grant, failed: Run, repeat: Collection[str]) -> Run:
    revisions = Revision.objects.filter(id__in=failed.pins.values(), subject__kind=ROUTINE)
    for used in Subject.of(grant).filter(revisions__in=revisions):
        if used.deleted_at or not used.enabled:
            raise Conflict(f"The {used} is turned off or deleted.")
    steps = (step for each in revisions.only("id") for step in walk(routine_of(each.id).steps))
    _require_known({step.id for step in steps}, repeat, "repeat")
    return retry_run(grant, failed, repeat)


def _start(
    grant: Grant, subject: Subject, pins: Pins, mode: str, input: Any, options: dict[str, Any]
) -> Run:
    input = prepare_input(routine_of(pins[subject.reference].id), input)
    return start_run(grant, subject, pins, program=ROUTINE, mode=mode, input=input, options=options)


def _times(
    zone: ZoneInfo, due_at: datetime | None = None, since: datetime | None = None
) -> dict[str, Any]:
    instants = {"due_at": due_at or timezone.now().replace(microsecond=0), "since": since}
    return {name: at and at.astimezone(zone).isoformat() for name, at in instants.items()}


def _valid_drafts(grant: Grant, subject: Subject) -> tuple[Catalog, Pins]:
    """What a draft names may have changed since it was saved."""
    catalog = Catalog(grant, drafts=True, known=[subject])
    if problems := check_routine(subject.latest.text, inventory_of(catalog)).problems:
        raise Invalid(f"The draft of the {subject} is no longer valid. {problems[0]}", problems)
    return catalog, catalog.closure([subject.reference])


def _require_none(subject: Subject, found: list[Problem]) -> None:
    if found:
        reasons = " ".join(f"{each.message} {each.hint or ''}".strip() for each in found[:3])
        raise Conflict(f"The {subject} is not ready to run. {reasons}", found)


def _require_known(step_ids: Collection[str], named: Collection[str], field: str) -> None:
    for name in named:
        if name not in step_ids:
            raise Invalid.at(field, f'No step has the id "{name}".', did_you_mean(name, step_ids))


def _untested(
    pins: Pins, steps: list[Step], max_items: int | None, samples: Collection[str]
) -> Iterator[str]:
    for step in steps:
        if step.id in samples:
            yield f'Step "{step.id}" was replaced by its sample.'
        elif step.in_a_preview:
            yield f'Step "{step.id}" {step.in_a_preview}.'
        if isinstance(step, BatchStep) and max_items is not None:
            yield f'Step "{step.id}" was cut to its first {counted(max_items, "item")}.'
        if step.keeps_state:
            yield f'Step "{step.id}" skipped no item as already done, and claimed none.'
    for ref, revision in pins.items():
        kind, _, slug = ref.partition(":")
        if kind == AGENT and config_of(revision.id).uses():
            yield f'The agent "{slug}" had no tool, skill, knowledge, delegate or routine.'
