from datetime import datetime
from uuid import UUID

from pydantic import Field

from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Forbidden, NotFound
from sayso.inbox.models import InboxEntry
from sayso.inbox.services.entries import PASSABLE, PROBLEMS, Kind, entries, resolve
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result


class InboxQuery(PageRequest):
    resolved: bool = Field(False, description="List the resolved entries instead.")
    kind: Kind | None = None


class EntrySummary(Result):
    id: UUID
    kind: str
    title: str
    body: str
    url: str
    run_id: UUID | None
    created_at: datetime
    resolved_at: datetime | None
    passed_by: str = Field(description="Who passed it to the owners, if anyone did.")
    note: str


class EntryId(Request):
    entry_id: UUID


class Passing(EntryId):
    note: str = Field("", max_length=2000, description="What the owners should know.")


@operation(SignedIn.MEMBER, "inbox list")
def list_inbox(grant: Grant, request: InboxQuery) -> Page[EntrySummary]:
    """List what needs a person, newest first."""
    found = entries(grant).filter(resolved_at__isnull=not request.resolved)
    if request.kind:
        found = found.filter(kind=request.kind)
    return paginate(found, request, EntrySummary.from_row)


@operation(SignedIn.OPERATOR, "inbox dismiss", Does.SET)
def dismiss_inbox_entry(grant: Grant, request: EntryId) -> Result:
    """Mark an entry as dealt with. A review or a question leaves only by being decided."""
    entry = _access(grant, request.entry_id)
    if entry.resolved_at is None:
        if entry.kind in (Kind.REVIEW, Kind.QUESTION):
            raise Conflict(f"This {entry.kind} waits for a decision. Open it to make one.")
        if entry.kind in PROBLEMS and not grant.is_owner:
            raise Forbidden("Dismissing this would hide it from the owners. Pass it to them.")
        resolve(grant.account.id, entry.about)
    return Result()


@operation(SignedIn.OPERATOR, "inbox pass", Does.SET)
def pass_inbox_entry(grant: Grant, request: Passing) -> Result:
    """Leave a problem or a routine's message to the owners, who are notified of it again."""
    entry = _access(grant, request.entry_id)
    if entry.kind not in PASSABLE:
        raise Conflict("Only a problem or a routine's message can be passed on.")
    untouched = InboxEntry.objects.filter(id=entry.id, resolved_at=None, passed_by="")
    if not untouched.update(passed_by=grant.actor, note=request.note, announced=False):
        raise Conflict("Someone has dealt with this already.")
    return Result()


def _access(grant: Grant, entry_id: UUID) -> InboxEntry:
    if (entry := entries(grant).filter(id=entry_id).first()) is None:
        raise NotFound("The inbox has no such entry.")
    return entry
