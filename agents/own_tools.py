"""What the tools of an agent's skills, knowledge and folder have in common."""

from collections.abc import Awaitable, Callable
from typing import Any

from agents.providers.messages import Json, ToolSpec
from agents.toolbox import AgentTool, Toolbox
from connectors.calls import TOOL
from connectors.tools import Effect, arguments_schema
from sayso.errors import Failure, SaysoError
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place, digest_of

WINDOW = 30_000
"""The most characters that one call shows a model."""
OFFSET: Json = {"type": "integer", "minimum": 0, "description": "The character to start from."}


def spec_of(name: str, description: str, required: Json, optional: Json | None = None) -> ToolSpec:
    parameters = arguments_schema(required | (optional or {}), list(required))
    return ToolSpec(name, description, parameters)


def offer(
    toolbox: Toolbox,
    execution: Execution,
    spec: ToolSpec,
    work: Callable[..., Awaitable[Any]],
    *,
    has_effect: bool = False,
) -> None:
    """Add `work(place, **arguments)` as a tool, which a replay does not call again.

    Its result is journalled here, unless it has done that itself, with a write.
    """

    async def call(place: Place, arguments: Json) -> Any:
        if found := execution.journal.find(place, digest_of(spec.name, arguments)):
            return found.value
        execution.check()
        try:
            value = await work(place, **arguments)
        except SaysoError as refusal:
            raise Failure(refusal.code, f"{spec.name} was refused.", refusal.message) from None
        if not execution.journal.find(place, digest_of(spec.name, arguments)):
            record_call(execution, place, spec.name, arguments, value)
        return value

    toolbox.tools[spec.name] = AgentTool(spec, call, has_effect)


def record_call(
    execution: Execution,
    place: Place,
    name: str,
    arguments: Json,
    value: Any,
    *,
    acted: bool = False,
    **more: Any,
) -> None:
    effect = Effect.WRITE if acted else Effect.READ
    detail = {"tool": name, "effect": effect, "arguments": arguments, **more}
    digest = digest_of(name, arguments)
    execution.journal.record(place, TOOL, DONE, value, digest=digest, effect=acted, detail=detail)


def window(text: str, offset: int) -> str:
    start = int(offset)
    end = start + WINDOW
    if end >= len(text):
        return text[start:]
    return f"{text[start:end]}\n\n[{len(text) - end:,} more characters. Go on with offset {end}.]"
