"""The connector `sales`: Sales' own operations as tools, under a grant derived from the run."""

import asyncio
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any
from uuid import UUID

from pydantic import Field

from agents.audience import Listener, audience_of
from agents.conversations.senders import require_proven_sender
from connectors.events import Event
from connectors.kind import ConnectorFault, ConnectorKind, Link, Offer, ToolUse
from connectors.tools import CLIENT_ARGUMENT, LOCAL_WRITE, Tool
from sales.payloads import PAYLOADS
from sales.services.changes import EVENTS, SOURCE
from sales.tools import TOOL_SCOPES, Area, SalesTool, sales_tools
from sayso.accounts.grants import Grant
from sayso.accounts.models import Account
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Forbidden, SaysoError
from sayso.registry.contract import input_schema, output_schema
from sayso.registry.invoke import invoke
from sayso.registry.shapes import Request

_tools = cache(sales_tools)


class SalesSettings(Request):
    areas: list[Area] = Field(["clients"], min_length=1, description="Whose tools runs may use.")


class SalesKind(ConnectorKind):
    """This account's own clients, chats, pipeline and orders. Its id is always `sales`."""

    title = "Sales"
    Settings = SalesSettings

    def addresses(self, settings: Any) -> list[str]:
        return []

    def payload_schema(self, event: str) -> Mapping[str, Any]:
        return PAYLOADS.get(event, {})

    async def describe(self, link: Link) -> Offer:
        if link.connector_id != SOURCE:
            raise ConnectorFault("wrong_id", f'A connector of this kind has the id "{SOURCE}".')
        return offer_of(link.settings.areas)

    def is_still(self, confirmed: dict[str, Any], offered: dict[str, Any]) -> bool:
        """Only a release of Sayso changes these tools, and an upgrade must not stop routines."""
        return bool(offered["effect"] == confirmed["effect"])

    async def prepare(self, link: Link, use: ToolUse) -> None:
        if not _tools.cache_info().currsize:
            # A worker has not loaded the operations, which would hold its loop for a while.
            await asyncio.to_thread(_tools)

    async def call(self, link: Link, use: ToolUse) -> Any:
        return await in_thread(self.call_locally, link, use)

    def call_locally(self, link: Link, use: ToolUse) -> Any:
        if (tool := _tools().get(use.tool.name)) is None:
            raise ConnectorFault("no_tool", f"{use.tool.full_name} is gone. Probe the connector.")
        try:
            grant, arguments = _grant(link, use), use.arguments
            if grant.client_id:
                if not tool.for_customers:
                    raise Forbidden("This tool is not available in a customer's chat.")
                if not tool.operation.read_only:
                    require_proven_sender(audience_of(use.execution.run))
                if name := _client_argument(tool):
                    arguments = arguments | {name: grant.client_id}
            return invoke(grant, tool.operation, arguments).model_dump(mode="json")
        except SaysoError as refusal:
            message = f"Sales refused the call to {use.tool.full_name} ({refusal.code})."
            raise ConnectorFault(refusal.code, message, refusal.message) from None


def offer_of(areas: Collection[str]) -> Offer:
    tools = [_offered(tool) for tool in _tools().values() if not tool.areas.isdisjoint(areas)]
    events = [Event(name, about, "internal") for name, about in EVENTS.items()]
    return Offer(tools, events)


def _offered(tool: SalesTool) -> Tool:
    operation = tool.operation
    schema = input_schema(operation)
    # A write shares its transaction with its journal row, and so has no use for a key.
    properties = {k: part for k, part in schema["properties"].items() if k != "idempotency_key"}
    return Tool(
        SOURCE,
        operation.name,
        operation.description,
        schema | {"properties": properties},
        output_schema(operation.output),
        tool.effect,
        pages="next_cursor" in operation.output.model_fields and "cursor" in properties,
        idempotent=True,
        binding={LOCAL_WRITE: not operation.read_only, CLIENT_ARGUMENT: _client_argument(tool)},
    )


def _client_argument(tool: SalesTool) -> str | None:
    if tool.operation.name == "upsert_client":
        return "id"
    return "client_id" if "client_id" in tool.operation.input.model_fields else None


def _grant(link: Link, use: ToolUse) -> Grant:
    """Delegates and routines work inside the chat's own run, and so have its audience."""
    run = use.execution.run
    audience = audience_of(run)
    if audience.listener == Listener.CUSTOMER and not audience.client_id:
        raise Forbidden("This chat has no client, so it reaches no records.")
    reads_chats = "chats" in link.settings.areas
    return Grant(
        Account.objects.get(id=run.account_id),
        TOOL_SCOPES if reads_chats else TOOL_SCOPES - {Scope.CONVERSATIONS_READ},
        f'A run of "{run.slug}"',
        run_id=run.id,
        client_id=UUID(audience.client_id) if audience.client_id else None,
    )
