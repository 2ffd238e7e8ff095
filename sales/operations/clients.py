"""Clients, their notes and their timelines."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Self
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from pydantic import Field, StringConstraints

from sales.contacts import email_key, folded
from sales.details import ClientDetails, Moment
from sales.models import Client, Note, Stage, title_of
from sales.services import clients, search, timeline, upserting
from sales.tools import as_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import NotFound
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest
from sayso.registry.shapes import Request, Result

_CLIENTS = on("clients")
NoteText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class ClientId(Request):
    client_id: UUID


class ClientQuery(PageRequest):
    query: str = Field(
        "", max_length=200, description="Part of a name, email, phone, external id or tag."
    )
    email: str | None = Field(None, description="Exact, but for letter case.")
    external_id: str | None = None
    stage: str | None = Field(None, description="A stage's name, or empty for those in none.")
    tag: str = ""
    added_since: Moment | None = None
    inactive_days: float | None = Field(
        None,
        ge=0,
        le=36_500,
        description="At least this long since the last message or order, else since creation.",
    )


class ClientView(Result):
    id: UUID
    name: str
    email: str
    phone: str
    external_id: str | None
    stage: str | None
    tags: list[str]
    fields: dict[str, Any]
    notes: str
    opted_out: bool
    last_activity_at: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, client: Client) -> Self:
        return cls.from_row(client, stage=client.stage and client.stage.name)

    @property
    def title(self) -> str:
        return title_of(self)


class Saved(Result):
    id: UUID
    created: bool


class NewNote(ClientId):
    text: NoteText


class NoteId(Request):
    note_id: UUID


class NoteUpdate(NoteId):
    text: NoteText


class SavedNote(Result):
    note_id: UUID


class DeletedNote(Result):
    client_id: UUID


class TimelineQuery(PageRequest, ClientId):
    pass


@as_tool(for_customers=True)
@operation(
    Scope.SALES_READ,
    "clients list",
    Does.READ_CUSTOMER_DATA,
    surfaces=_CLIENTS,
    examples=["--inactive-days 90", "--query bakery"],
)
def list_clients(grant: Grant, request: ClientQuery) -> Page[ClientView]:
    """List clients, newest first. By `stage` or `inactive_days`, the latest active come first."""
    rows, order = Client.of(grant), ("-created_at", "-id")
    if request.stage is not None:
        stage = Stage.of(grant).filter(key=folded(request.stage)).first()
        rows = rows.filter(stage=stage) if stage or not request.stage else rows.none()
    if request.inactive_days is not None:
        rows = rows.filter(quiet_since__lte=timezone.now() - timedelta(request.inactive_days))
    if by_activity := request.stage is not None or request.inactive_days is not None:
        order = ("-quiet_since", "-id")
    if request.added_since:
        since = upserting.in_zone(grant, request.added_since)
        rows = rows.filter(
            search.added_since(grant, since) if by_activity else Q(created_at__gte=since)
        )
    if request.email is not None:
        rows = rows.filter(email_key=email_key(request.email) or "")
    if request.external_id is not None:
        rows = rows.filter(external_id=request.external_id)
    return search.page_of(
        grant, rows, request, ClientView.of, query=request.query, tag=request.tag, order=order
    )


@operation(Scope.SALES_READ, "clients get", Does.READ_CUSTOMER_DATA, surfaces=_CLIENTS)
def get_client(grant: Grant, request: ClientId) -> ClientView:
    """Read one client."""
    return ClientView.of(clients.access_client(grant, request.client_id))


@as_tool(for_customers=True)
@operation(
    Scope.SALES_WRITE,
    "clients upsert",
    Does.REMOVE,
    surfaces=_CLIENTS,
    examples=["--email orders@example.com --name 'Corner Bakery'"],
)
def upsert_client(grant: Grant, request: ClientDetails) -> Saved:
    """Add a client, or change one. Only the keys given change, also within `fields`."""
    client, is_new = upserting.upsert(grant, request)
    return Saved(id=client.id, created=is_new)


@operation(Scope.SALES_READ, "clients timeline", Does.READ_CUSTOMER_DATA, surfaces=_CLIENTS)
def get_client_timeline(grant: Grant, request: TimelineQuery) -> Page[timeline.Happening]:
    """List a client's notes, orders, stage changes and conversations, latest first.

    Conversations need the scope `conversations_read`, and their text is not shown here.
    """
    return timeline.page_of(grant, clients.access_client(grant, request.client_id), request)


@operation(Scope.SALES_WRITE, "clients add-note", Does.ADD, surfaces=_CLIENTS)
def add_client_note(grant: Grant, request: NewNote) -> SavedNote:
    """Add a dated note to a client's timeline."""
    client = clients.access_client(grant, request.client_id, lock=True)
    note = Note(account=grant.account, client=client, text=request.text, author=grant.actor)
    note.save()
    return SavedNote(note_id=note.id)


@operation(Scope.SALES_WRITE, "clients update-note", Does.REMOVE, surfaces=_CLIENTS)
def update_client_note(grant: Grant, request: NoteUpdate) -> SavedNote:
    """Replace a note's text."""
    if not Note.of(grant).filter(id=request.note_id).update(text=request.text, author=grant.actor):
        raise NotFound("There is no such note.")
    return SavedNote(note_id=request.note_id)


@operation(Scope.SALES_WRITE, "clients delete-note", Does.REMOVE, surfaces=_CLIENTS)
def delete_client_note(grant: Grant, request: NoteId) -> DeletedNote:
    """Delete a note."""
    if (note := Note.of(grant).filter(id=request.note_id).first()) is None:
        raise NotFound("There is no such note.")
    note.delete()
    return DeletedNote(client_id=note.client_id)
