"""A whole routine: as a run's program, or as a child inside another's run."""

import asyncio
from typing import Any
from uuid import UUID

from agents.purse import Purse
from routines.definitions import ROUTINE, routine_of
from routines.interpreter.frame import Frame, inside
from routines.interpreter.steps import run_steps, runs, timed_out, within
from routines.language import Routine, RoutineStep, prepare_input
from sayso.errors import Failure, Invalid
from sayso.reviews.models import reference
from sayso.runs.execution import Execution
from sayso.runs.fanout import is_whole_run
from sayso.runs.interrupts import Halt
from sayso.runs.journal import CHILD, DONE, Place
from sayso.spend.allowance import Allowance, UsedUp
from sayso.spend.money import nanos


async def run_routine(execution: Execution) -> Any:
    routine = routine_of(execution.run.revision_id)
    allowance = _allowance(routine, execution.cost, execution.journal.calls)
    frame = _frame(Purse(execution, routine.name, (allowance,)), execution.input)
    is_whole_run.set(True)
    steps = run_steps(routine.steps, frame, Place("", ""), execution.input)
    if (limit := routine.limits.timeout) is None:
        return await steps
    timer = asyncio.create_task(_halt_after(limit, execution))
    try:
        return await steps
    finally:
        timer.cancel()


async def _halt_after(limit: float, execution: Execution) -> None:
    while (left := limit - execution.worked) > 0:  # noqa: ASYNC110  # Resting does not count.
        await asyncio.sleep(left)
    execution.stop(Halt(timed_out("run", limit)))


@runs(RoutineStep)
async def _run_child_step(step: RoutineStep, frame: Frame, place: Place) -> Any:
    input = step.input.render(frame.names)
    return await run_child(frame.purse, place, step.routine, input, frame.attempt)


async def run_child(
    purse: Purse, place: Place, slug: str, input: Any, attempt: tuple[int, ...] = ()
) -> Any:
    """It shares its caller's journal, waits and limits, and has its own limits within them."""
    execution, journal = purse.execution, purse.execution.journal
    if (pin := execution.run.pins.get(reference(ROUTINE, slug))) is None:
        raise Failure("turned_off", f'The routine "{slug}" is turned off.')
    routine = routine_of(UUID(pin))
    try:
        input = prepare_input(routine, input)
    except Invalid as misfit:
        message = f'The input does not fit the routine "{slug}".'
        raise Failure("wrong_input", message, " ".join(map(str, misfit.problems))) from None
    own = _allowance(routine, journal.cost_under[place.key], journal.calls_under[place.key])
    frame = _frame(Purse(execution, slug, (own, *purse.allowances), purse.depth), input)
    frame.attempt = attempt
    steps = run_steps(routine.steps, frame, inside(place, CHILD), input)
    limit = routine.limits.timeout
    try:
        output = await (steps if limit is None else within(limit, steps, f'routine "{slug}"'))
    except Halt as halt:
        if isinstance(halt.failure, UsedUp) and halt.failure.allowance is own:
            raise halt.failure from None
        raise
    journal.note(place, ROUTINE, DONE)
    return output


def _allowance(routine: Routine, spent: int, calls: int) -> Allowance:
    limits = routine.limits
    return Allowance(routine.name, nanos(limits.max_cost), limits.max_calls, spent, calls)


def _frame(purse: Purse, input: Any) -> Frame:
    run = purse.execution.run
    about = {
        "id": run.origin,
        "due_at": run.options.get("due_at"),
        "since": run.options.get("since"),
    }
    names = {"input": input, "steps": {}, "failures": {}, "run": about}
    samples = run.options.get("samples", {})
    return Frame(purse.execution, purse.execution.journal, purse, names, samples)
