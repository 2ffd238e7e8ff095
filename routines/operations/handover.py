"""The note that ends a piece of work on a routine. Every line of it is computed."""

from collections.abc import Iterable

from pydantic import Field

from routines.definitions import ROUTINE
from routines.operations.routines import (
    RoutineId,
    RoutineSummary,
    RoutineText,
    Validation,
    get_routine_readiness,
    validate_routine,
)
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import operation
from sayso.registry.shapes import Result
from sayso.reviews.access import access_subject
from sayso.reviews.kinds import kind_named
from sayso.reviews.models import Subject
from sayso.runs.models import Run
from sayso.runs.services import runs_of

_HALTING = (
    "To stop one run, cancel it (`cancel_routine_run`). Its finished work is kept.",
    "To stop new runs, turn off its schedules and triggers.",
    "To stop it altogether, an owner turns the routine off (`set_routine_enabled`). "
    "`stop_everything` halts the whole account.",
    "After a partial, failed or cancelled run, fix the cause and retry it (`retry_failed_items`). "
    "Finished work is not redone.",
    "If Sayso cannot tell whether an effect happened, it asks in the inbox and does not repeat it.",
    "To go back to an earlier revision, request a rollback (`request_rollback`) and approve it.",
)


class Handover(Result):
    note: str = Field(description="Markdown, for the owner.")


@operation(Scope.READ, "routines handover")
def get_routine_handover(grant: Grant, request: RoutineId) -> Handover:
    """Write the owner's hand-over note for a routine's draft, with no secret or customer data.

    It says what the routine needs, does and costs, what is untested, whether it is on, and how to
    halt or recover it.
    """
    routine = access_subject(grant, ROUTINE, request.routine_id)
    summary = RoutineSummary.of(routine)
    checked = validate_routine.handler(grant, RoutineText(yaml=routine.latest.text))
    blockers = get_routine_readiness.handler(grant, request).blockers
    needs = [f"Uses `{used}`." for used in routine.latest.uses]
    needs += [f"**Blocked:** {blocker}" for blocker in blockers] or ["All that it needs is set up."]
    unknown = ["Unknown until the draft is valid again."]
    sections = {
        "What it needs": needs,
        "What it does": _does(checked) if checked.valid else unknown,
        "What it costs": _costs(checked) if checked.valid else unknown,
        "What is untested": [*_untested(grant, routine), *checked.assumptions],
        "Whether it is on": _state(grant, routine),
        "How to halt or recover it": _HALTING,
    }
    parts = [
        f"# {summary.title or routine.slug}, revision {summary.revision}",
        summary.description,
        summary.url,
    ]
    for title, lines in sections.items():
        parts += [f"## {title}", "\n".join(f"- {line}" for line in lines)]
    return Handover(note="\n\n".join(filter(None, parts)))


def _does(checked: Validation) -> Iterable[str]:
    for leaf in checked.leaves:
        called = f"calls the tool `{leaf.tool}`" if leaf.tool else f"asks the agent `{leaf.agent}`"
        yield f"Step `{leaf.step}` of `{leaf.routine}` {called}."
    yield f"Effects on other systems: {', '.join(checked.effects) or 'none'}."


def _costs(checked: Validation) -> Iterable[str]:
    calls = "no bound" if checked.max_agent_calls is None else f"at most {checked.max_agent_calls}"
    yield f"A run stops at ${checked.max_cost:g}. Agent calls in a run: {calls}."
    if recent := checked.recent_cost:
        average, highest = f"${recent.average:.4f}", f"${recent.highest:.4f}"
        yield f"Recent live runs ({recent.runs}) averaged {average}; the highest was {highest}."


def _untested(grant: Grant, routine: Subject) -> Iterable[str]:
    tried = runs_of(grant, revision=routine.latest.id).order_by("-created_at")
    for mode in (Run.Mode.PREVIEW, Run.Mode.REHEARSAL, Run.Mode.LIVE):
        name = "live run" if mode == Run.Mode.LIVE else mode.value
        if run := tried.filter(mode=mode).first():
            yield f"The latest {name} of this revision: {run.status}."
            yield from run.options.get("untested", [])
        else:
            yield f"This revision has had no {name}."


def _state(grant: Grant, routine: Subject) -> Iterable[str]:
    if not routine.live:
        yield "It is only a draft. It cannot run live until an owner approves it."
    elif routine.live != routine.latest:
        yield f"Revision {routine.live.number} is live. This draft is not approved."
    else:
        yield "This revision is approved and live."
    if not routine.enabled:
        yield "An owner has turned it off."
    if grant.account.stopped:
        yield "An owner has stopped everything in this account."
    automation = kind_named(ROUTINE).staged(grant, routine)
    for each in automation:
        told = each.explanation
        state = "on" if told["enabled"] else "off"
        waits = "" if each.approved else ", and this definition waits for approval"
        remarks = " ".join(filter(None, [told["description"], told["paused"]]))
        yield f"The {each.kind} `{each.id}` is {state}{waits}: {remarks}"
    if not automation:
        yield "It has no schedule or trigger."
