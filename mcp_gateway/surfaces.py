"""The MCP addresses: which operations each lists, and which of them a token is good for."""

from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from mcp_gateway.oauth.redirects import LOOPBACK_HOSTS
from sayso.accounts.scopes import CUSTOMER_DATA_SCOPES, Scope
from sayso.errors import NotFound
from sayso.registry.operation import FOR_ROUTINES, Operation, Surface, all_operations

_ROUTINES_ONLY = (
    *FOR_ROUTINES,
    *("get_account", "list_routines", "get_review", "get_routine_handover"),
    *("cancel_routine_run", "list_trigger_events"),
    *("get_connector_docs", "create_connector", "update_connector", "probe_connector"),
    "connect_sales_platform_connector",
)


@dataclass(frozen=True, eq=False)
class Address:
    path: str
    """`/mcp`, `/mcp/SURFACE`, `/mcp/agents/routines` or `/mcp/sales/AREA`."""
    operations: dict[str, Operation[Any]]
    scopes: frozenset[Scope]
    """Those that are of any use here."""

    def is_within(self, path: str) -> bool:
        return f"{self.path}/".startswith(f"{path}/")


@cache
def addresses() -> dict[str, Address]:
    offered = [operation for operation in all_operations().values() if operation.scopes]
    found = [
        Address("/mcp", {operation.name: operation for operation in offered}, frozenset(Scope))
    ]
    for surface in {*Surface, *(on for operation in offered for on in operation.surfaces)}:
        # Sales lists all its areas, and each area lists what is declared on Sales as a whole.
        whole = surface.partition("/")[0]
        listed = {
            operation.name: operation
            for operation in offered
            if any(
                on in (surface, whole) or on.startswith(f"{surface}/") for on in operation.surfaces
            )
        }
        scopes = frozenset(scope for operation in listed.values() for scope in operation.scopes)
        if surface == Surface.AGENTS:
            scopes -= CUSTOMER_DATA_SCOPES
            few = {name: each for name, each in listed.items() if name in _ROUTINES_ONLY}
            found.append(Address(f"/mcp/{surface}/routines", few, scopes))
        else:
            # No operation need name it: some only show more to a grant that also has it.
            scopes |= {Scope.CONVERSATIONS_READ}
        found.append(Address(f"/mcp/{surface}", listed, scopes))
    return {address.path: address for address in found}


def address_at(path: str) -> Address:
    if address := addresses().get(path.removesuffix("/")):
        return address
    raise NotFound(f"There is no such MCP address. There are: {', '.join(sorted(addresses()))}.")


def address_of(resource: str) -> Address | None:
    """What an OAuth `resource` names, if that is this server or one of its addresses."""
    for origin in _origins():
        if resource[: len(origin)].lower() == origin.lower():
            return addresses().get(resource[len(origin) :].removesuffix("/") or "/mcp")
    return None


def origin_for(host: str) -> str:
    """Sayso's URL as this client spells it, since a client checks that the two are the same."""
    return next((o for o in _origins() if urlsplit(o).netloc == host), settings.PUBLIC_URL)


def _origins() -> list[str]:
    public = urlsplit(settings.PUBLIC_URL)
    if public.hostname not in LOOPBACK_HOSTS:
        return [settings.PUBLIC_URL]
    port = f":{public.port}" if public.port else ""
    return [f"{public.scheme}://{host}{port}" for host in ("localhost", "127.0.0.1", "[::1]")]
