"""What every kind of step has in common: samples, timeouts, retries and failures."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from connectors.calls import UNMADE
from routines.interpreter.frame import Frame
from routines.language import Step, format_duration, walk
from sayso.errors import Failure
from sayso.monitoring.tracing import Attributes, traced
from sayso.outbound.retrying import backoff
from sayso.runs.fanout import is_whole_run
from sayso.runs.journal import CONTINUED, DONE, FAILED, RUNNING, Place

S = TypeVar("S", bound=Step)
Runner = Callable[[S, Frame, Place], Awaitable[Any]]

_runners: dict[type[Step], Runner[Any]] = {}
_KEPT = ("steps", "failures")
_READING_FAILURES = (
    "missing_reference",
    "expression_failed",
    "script_failed",
    "not_a_list",
    "wrong_arguments",
    "wrong_input",
)


def runs(kind: type[S]) -> Callable[[Runner[S]], Runner[S]]:
    """Register how a kind of step runs. One with no steps inside journals its own result."""

    def register(runner: Runner[S]) -> Runner[S]:
        _runners[kind] = runner
        return runner

    return register


async def run_steps(steps: Iterable[Step], frame: Frame, prefix: Place, previous: Any) -> Any:
    for step in steps:
        previous = await run_step(step, frame, prefix, previous)
    return previous


def _span(step: Step, frame: Frame, prefix: Place, previous: Any) -> tuple[str, Attributes]:
    return f"step {step.id}", {"sayso.step": prefix.step + step.id, "sayso.kind": step.kind}


@traced(_span)
async def run_step(step: Step, frame: Frame, prefix: Place, previous: Any) -> Any:
    place = Place(prefix.key + step.id, prefix.step + step.id)
    if frame.execution.should_take_turn():
        await asyncio.sleep(0)
    frame.execution.check()
    if step.id in frame.samples and step.sample_is_output:
        output = frame.samples[step.id]
        frame.journal.note(place, step.kind, DONE, output, sample=True)
    elif step.retries:
        output = await _with_retries(step, frame, place, previous)
    else:
        output = await _attempt(step, frame, place, previous, step.continue_on_error)
    frame.names["steps"][step.id] = output
    return output


async def _with_retries(step: Step, frame: Frame, place: Place, previous: Any) -> Any:
    for number in range(step.retries + 1):
        is_last, trial = number == step.retries, frame.fork()
        trial.attempt = (*frame.attempt, number)
        if number and _is_yet_to_begin(trial, place):
            await frame.execution.pause(backoff(number))
            frame.journal.begin_again(place, trial.attempt)
        try:
            output = await _attempt(
                step, trial, place, previous, is_last and step.continue_on_error
            )
        except Failure:
            if is_last:
                raise
        else:
            break
    for name in _KEPT:
        frame.names[name].update(trial.names[name])
    return output


def _is_yet_to_begin(trial: Frame, place: Place) -> bool:
    """False when a replay passes through an attempt that was made, or begun, before."""
    last = trial.journal.latest.get(place.key)
    return bool(last and last.status == FAILED and last.detail["attempt"] < list(trial.attempt))


async def _attempt(step: Step, frame: Frame, place: Place, previous: Any, tolerate: bool) -> Any:
    journal, has_steps = frame.journal, bool(step.children)
    failed = journal.failures.get(place.key)
    if failed and failed.detail["attempt"] >= list(frame.attempt):
        # A replay takes the same path, and what failed inside may have depended on timing.
        for name, outputs in failed.detail.get("state", {}).items():
            frame.names[name].update(outputs)
        if tolerate:
            return None
        raise Failure(**failed.detail["error"])

    frame.names["previous"] = previous
    if has_steps or "[" not in place.key:
        journal.note(place, step.kind, RUNNING)
    try:
        work = _runners[type(step)](step, frame, place)
        output = await (work if step.timeout is None else within(step.timeout, work, "step"))
    except Failure as failure:
        if not failure.step and not frame.is_live:
            _explain_unmade(failure, frame)
        failure.step = failure.step or place.step
        detail: dict[str, Any] = {"error": failure.as_json(), "attempt": list(frame.attempt)}
        if tolerate and has_steps:
            detail["state"] = outputs_within(step, frame)
        journal.record(place, step.kind, CONTINUED if tolerate else FAILED, detail=detail)
        if tolerate:
            return None
        raise
    if has_steps:
        journal.note(place, step.kind, DONE)
    return output


def _explain_unmade(failure: Failure, frame: Frame) -> None:
    outputs = frame.names["steps"].items()
    unmade = [id for id, output in outputs if isinstance(output, dict) and UNMADE in output]
    if unmade and failure.code in _READING_FAILURES:
        names = ", ".join(f'"{id}"' for id in unmade)
        failure.message += (
            f" This rehearsal did not make the call of {names}, so there is no real result to "
            "read. If this step needs one, a preview can test it with `samples`."
        )


def outputs_within(step: Step, frame: Frame) -> dict[str, dict[str, Any]]:
    """What the step, and those inside it, have left for later steps to name."""
    ids = [each.id for each in walk([step])]
    kept = {name: frame.names[name] for name in _KEPT}
    return {name: {id: known[id] for id in ids if id in known} for name, known in kept.items()}


async def within(seconds: float, work: Awaitable[Any], what: str) -> Any:
    was_whole = is_whole_run.set(False)
    try:
        async with asyncio.timeout(seconds) as timer:
            return await work
    except TimeoutError:
        if not timer.expired():
            raise
        raise timed_out(what, seconds) from None
    finally:
        is_whole_run.reset(was_whole)


def timed_out(what: str, seconds: float) -> Failure:
    return Failure("timeout", f"The {what} ran past its timeout of {format_duration(seconds)}.")
