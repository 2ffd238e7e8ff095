"""The steps that compute a value: `agent`, `value` and `script`."""

from typing import Any

from agents.loop import Task, call_agent
from routines.interpreter.frame import Frame
from routines.interpreter.steps import runs
from routines.language import AgentStep, ScriptStep, ValueStep
from sayso.runs.journal import DONE, Place, digest_of
from sayso.sandbox.scripts import run_script


@runs(AgentStep)
async def _run_agent(step: AgentStep, frame: Frame, place: Place) -> Any:
    text = step.task.render_text(frame.names)
    task = Task(step.agent, text, step.model, step.tools, step.output, attempt=frame.attempt)
    return await call_agent(frame.purse, place, task)


@runs(ValueStep)
async def _run_value(step: ValueStep, frame: Frame, place: Place) -> Any:
    value = step.value.render(frame.names)
    frame.journal.note(place, step.kind, DONE, value)
    return value


@runs(ScriptStep)
async def _run_script(step: ScriptStep, frame: Frame, place: Place) -> Any:
    variables = step.variables(frame.names)
    digest = digest_of(variables)
    if found := frame.journal.find(place, digest):
        return found.value
    value = await run_script(step.code, variables)
    frame.journal.record(place, step.kind, DONE, value, digest=digest)
    return value
