"""What routines need of Sales: its connector, and its feed of changes."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import Field

from agents.conversations.services import conversations
from connectors.operations.shapes import InventoriedConnector
from sales.models import Change
from sales.services import changes
from sales.services.connecting import connect
from sales.tools import Area, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Invalid, did_you_mean
from sayso.registry.operation import Does, Surface, operation
from sayso.registry.paging import Page, PageRequest
from sayso.registry.shapes import Request, Result

_BESIDE_THE_TRANSCRIPT = ("client_id", "client", "conversation_id")


class Areas(Request):
    areas: list[Area] = Field(min_length=1, description="They replace those chosen before.")


class ChangeQuery(PageRequest):
    cursor: str | None = Field(
        None, pattern=r"^\d{1,18}$", description="The last `next_cursor` that was not null."
    )
    event: str | None = Field(None, description=f"One of: {', '.join(changes.EVENTS)}.")


class ChangeView(Result):
    id: int = Field(description="Changes are numbered in the order in which they were committed.")
    event: str
    at: datetime
    client_id: UUID | None
    data: dict[str, Any] = Field(description="What a trigger gets as `event`.")


@operation(Scope.AGENTS_WRITE, "sales connect", Does.SET, surfaces=(Surface.AGENTS, Surface.SALES))
def connect_sales_platform_connector(grant: Grant, request: Areas) -> InventoriedConnector:
    """Give routines and agents these areas of Sales, as the connector `sales`.

    Drafts can name its tools and events at once. They run when an owner has confirmed it.
    """
    return InventoriedConnector.of(connect(grant, request.areas))


@operation(
    Scope.SALES_READ,
    "sales changes",
    Does.READ_CUSTOMER_DATA,
    surfaces=on("clients", "chats", "pipeline", "orders"),
)
def list_sales_changes(grant: Grant, request: ChangeQuery) -> Page[ChangeView]:
    """List what has changed in Sales since a cursor, oldest first, with no gap. It serves `poll`.

    `next_cursor` is null when nothing is new. A routine is not shown its own writes.
    """
    rows = Change.objects.filter(account=grant.account, number__gt=int(request.cursor or 0))
    if request.event:
        if request.event not in changes.EVENTS:
            hint = did_you_mean(request.event, changes.EVENTS)
            raise Invalid.at("event", f"The events are: {', '.join(changes.EVENTS)}.", hint)
        rows = rows.filter(event=request.event)
    if own := changes.subject_of(grant.run_id):
        rows = rows.exclude(caused_by=own)
    found = list(rows.order_by("number")[: request.limit])
    return Page(
        items=[_view(grant, change) for change in _within(grant, found)],
        next_cursor=str(found[-1].number) if found else None,
    )


def _within(grant: Grant, found: list[Change]) -> list[Change]:
    """Without what happened in the chats of agents outside the grant."""
    if grant.agent_ids is None:
        return found
    in_chats = (change for change in found if change.event in changes.CHAT_EVENTS)
    chat_of = {change.id: UUID(change.payload["conversation_id"]) for change in in_chats}
    own = set(conversations(grant).filter(id__in=chat_of.values()).values_list("id", flat=True))
    return [change for change in found if change.id not in chat_of or chat_of[change.id] in own]


def _view(grant: Grant, change: Change) -> ChangeView:
    data = change.payload
    # A key reads transcripts only through the operations that check each agent's opt-in.
    may_read = Scope.CONVERSATIONS_READ in grant.scopes and grant.credential_id is None
    if change.event in changes.CHAT_EVENTS and not may_read:
        data = {name: data[name] for name in _BESIDE_THE_TRANSCRIPT if name in data}
    return ChangeView.from_row(change, id=change.number, at=change.created_at, data=data)
