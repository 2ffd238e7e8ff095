"""Routines as an agent's tools. Each runs whole, inside the agent's own run."""

from functools import partial
from typing import Any
from uuid import UUID

from agents.providers.messages import ToolSpec
from agents.purse import Purse
from agents.toolbox import AgentTool, Equipping, Toolbox
from routines.definitions import ROUTINE, routine_of
from routines.interpreter.program import run_child
from sayso.reviews.models import reference
from sayso.runs.journal import Place


def add_routines(equipping: Equipping, toolbox: Toolbox) -> None:
    if equipping.only is not None or equipping.audience.is_restricted:
        return
    pins = equipping.purse.execution.run.pins
    for slug in dict.fromkeys(equipping.config.routines):
        if pin := pins.get(reference(ROUTINE, slug)):
            routine = routine_of(UUID(pin))
            about = f'Run the routine "{slug}". {routine.description or routine.title}'
            parameters = routine.input_schema or {"type": "object", "properties": {}}
            spec = ToolSpec(toolbox.name_for("run", slug), about, parameters)
            toolbox.tools[spec.name] = AgentTool(spec, partial(_run, equipping.purse, slug), True)


async def _run(purse: Purse, slug: str, place: Place, arguments: dict[str, Any]) -> Any:
    return await run_child(purse.deeper(), place, slug, arguments)
