"""Other agents as tools. The configuration names the delegate; the model writes the question."""

from functools import partial
from typing import Any
from uuid import UUID

from agents.config import AGENT, config_of
from agents.loop import Task, call_agent
from agents.own_tools import spec_of
from agents.purse import Purse
from agents.toolbox import AgentTool, Equipping, Toolbox
from sayso.reviews.models import reference
from sayso.runs.journal import CHILD, Place

_QUESTION = {"question": {"type": "string", "minLength": 1, "description": "It sees nothing else."}}


def add_delegates(equipping: Equipping, toolbox: Toolbox) -> None:
    if equipping.only is not None:
        return
    pins = equipping.purse.execution.run.pins
    for slug in dict.fromkeys(equipping.config.delegates):
        config = config_of(UUID(pins[reference(AGENT, slug)]))
        about = config.description or config.title
        spec = spec_of(toolbox.name_for("ask", slug), f'Ask the agent "{slug}". {about}', _QUESTION)
        may_act = any((config.memory, config.tools, config.routines, config.delegates))
        toolbox.tools[spec.name] = AgentTool(spec, partial(_ask, equipping.purse, slug), may_act)


async def _ask(purse: Purse, slug: str, place: Place, arguments: dict[str, Any]) -> Any:
    inner = Place(f"{place.key}{CHILD}{slug}", f"{place.step}{CHILD}{slug}")
    return await call_agent(purse.deeper(), inner, Task(slug, arguments["question"]))
