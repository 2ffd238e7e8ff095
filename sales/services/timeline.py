"""All that happened with one client, latest first."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from agents.conversations.services import conversations, of_client
from sales.models import Change, Client, Note, Order
from sales.services import changes
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.paging import Page, PageRequest, cursor_at, paginate
from sayso.registry.shapes import Result

_ORDER = ("-at", "-mark")


class Happening(Result):
    kind: Literal["note", "order", "stage", "conversation"]
    id: UUID | None
    at: datetime
    text: str
    author: str = ""


def page_of(grant: Grant, client: Client, request: PageRequest) -> Page[Happening]:
    moves = Change.objects.filter(client_id=client.id, event=changes.STAGE_CHANGED)
    sources: list[tuple[QuerySet[Any], str]] = [
        (Note.objects.filter(client=client), "created_at"),
        (Order.objects.filter(client=client), "placed_at"),
        (moves, "created_at"),
    ]
    if Scope.CONVERSATIONS_READ in grant.scopes:
        chats = of_client(conversations(grant), client.id).select_related("agent")
        sources.append((chats.defer("summary"), "created_at"))
    pages = [
        paginate(rows.annotate(at=F(column), mark=_mark()), request, lambda row: row, _ORDER)
        for rows, column in sources
    ]
    found = [row for page in pages for row in page.items]
    found.sort(key=lambda row: (row.at, row.mark), reverse=True)
    shown = found[: request.limit]
    has_more = len(found) > len(shown) or any(page.next_cursor for page in pages)
    cursor = cursor_at(shown[-1], _ORDER) if has_more else None
    return Page(items=list(map(_happening, shown)), next_cursor=cursor)


def _mark() -> Cast:
    """Ids of different types, in one order."""
    return Cast("id", TextField())


def _amount(total: Decimal) -> str:
    whole, _, cents = f"{total.normalize():,f}".partition(".")
    return f"{whole}.{cents:0<2}" if cents else whole


def _happening(row: Any) -> Happening:
    match row:
        case Note():
            return Happening(
                kind="note", id=row.id, at=row.created_at, text=row.text, author=row.author
            )
        case Order():
            total = "" if row.total is None else f"{_amount(row.total)} {row.currency}".strip()
            text = ", ".join(filter(None, [row.title or "Order", total, row.status]))
            return Happening(kind="order", id=row.id, at=row.placed_at, text=text)
        case Change():
            names = (row.payload[name] or "no stage" for name in ("previous_stage", "stage"))
            text = "From {} to {}".format(*names)
            return Happening(kind="stage", id=None, at=row.created_at, text=text)
    count = "1 message" if row.last_number == 1 else f"{row.last_number} messages"
    text = f'{count} with "{row.agent.slug}" ({row.source})'
    return Happening(kind="conversation", id=row.id, at=row.created_at, text=text)
