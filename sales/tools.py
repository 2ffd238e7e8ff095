"""Which operations are tools of the connector `sales`.

An operation on the surface `sales/AREA` is one, if a scope of `TOOL_SCOPES` allows it, it takes no
file and it has no `before` or `after`. A read has the effect `read`, a `delete_…` or `erase_…` has
`delete`, and any other has `write`, unless `as_tool` says otherwise.

Its handler is given the run's grant, with `run_id`, and runs in the transaction of the run's
journal row. In a customer's chat the grant also has `client_id`, which narrows `Client.of`,
`ClientRow.of` and `conversations(grant)`. There, a `client_id` argument is always that client's,
and a tool that names no client, conversation or order is refused unless it is `for_customers`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from connectors.tools import Effect
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Operation, Surface, all_operations

Area = Literal[
    "assistants", "clients", "chats", "channels", "pipeline", "orders", "knowledge", "outreach"
]
TOOL_SCOPES = frozenset({Scope.READ, Scope.SALES_READ, Scope.SALES_WRITE, Scope.CONVERSATIONS_READ})
_READ_DRAFTS = ("list_agents", "get_agent", "list_knowledge_sources", "get_knowledge_source")
"""What no owner has approved must not reach a live run."""
_ABOUT_ONE_CLIENT = ("client_id", "conversation_id", "order_id")

Declared = TypeVar("Declared", bound=Operation[Any])


@dataclass(frozen=True)
class SalesTool:
    operation: Operation[Any]
    areas: frozenset[str]
    effect: Effect
    for_customers: bool


_said: dict[str, dict[str, Any]] = {}


def on(*areas: str) -> tuple[str, ...]:
    """For `surfaces=`."""
    return tuple(f"{Surface.SALES}/{area}" for area in areas)


def as_tool(
    *areas: str, effect: Effect | None = None, for_customers: bool | None = None
) -> Callable[[Declared], Declared]:
    """Put it above `@operation`. With `areas`, one that is on no MCP surface is a tool as well."""

    def remember(operation: Declared) -> Declared:
        _said[operation.name] = {"areas": areas, "effect": effect, "for_customers": for_customers}
        return operation

    return remember


def not_a_tool(operation: Declared) -> Declared:
    """Put it above `@operation`, for what no run may do."""
    _said[operation.name] = {"never": True}
    return operation


def sales_tools() -> dict[str, SalesTool]:
    return {name: tool for name, each in all_operations().items() if (tool := _tool_of(each))}


def _tool_of(operation: Operation[Any]) -> SalesTool | None:
    said = _said.get(operation.name, {})
    areas = {area for area in get_args(Area) if on(area)[0] in operation.surfaces}.union(
        said.get("areas", ())
    )
    is_allowed = operation.for_runs or not TOOL_SCOPES.isdisjoint(operation.scopes)
    unfit = operation.waits or operation.file_field or not is_allowed
    if not areas or unfit or said.get("never") or operation.name in _READ_DRAFTS:
        return None
    if operation.read_only:
        effect = Effect.READ
    else:
        effect = Effect.DELETE if operation.name.startswith(("delete_", "erase_")) else Effect.WRITE
    if (for_customers := said.get("for_customers")) is None:
        names_one = any(name in operation.input.model_fields for name in _ABOUT_ONE_CLIENT)
        for_customers = names_one and effect != Effect.DELETE
    return SalesTool(operation, frozenset(areas), said.get("effect") or effect, for_customers)
