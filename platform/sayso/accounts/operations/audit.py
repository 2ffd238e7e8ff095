import csv
import io
import json
from datetime import date, datetime, time
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from sayso.accounts.grants import Grant
from sayso.accounts.models import AuditEvent
from sayso.errors import TooLarge
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import PageRequest
from sayso.registry.searching import Searched, search
from sayso.registry.shapes import Request, Result
from sayso.spreadsheets import as_text

MAX_EXPORTED = 200_000
Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 12, 31))]


class AuditFilter(Request):
    actor: str = Field("", max_length=200, description="Part of a person's or a key's name.")
    action: str = Field("", max_length=64, description="Part of an action's name.")
    target: str = Field("", max_length=200, description="Part of the id of what was acted on.")
    since: Day | None = Field(None, description="The first day, in the account's time zone.")
    until: Day | None = Field(None, description="The last day.")

    def matching(self) -> Q:
        parts = {"actor": self.actor, "action": self.action, "targets": self.target}
        return Q(*((f"{column}__icontains", part) for column, part in parts.items() if part))

    def in_period(self, grant: Grant) -> QuerySet[AuditEvent]:
        zone = grant.account.zone
        wanted = {
            "created_at__gte": self.since and datetime.combine(self.since, time.min, zone),
            "created_at__lte": self.until and datetime.combine(self.until, time.max, zone),
        }
        given = {lookup: value for lookup, value in wanted.items() if value}
        return AuditEvent.objects.filter(account_id=grant.account.id, **given)


class AuditQuery(AuditFilter, PageRequest):
    pass


class AuditRecord(Result):
    created_at: datetime
    actor: str
    credential_id: UUID | None
    action: str
    targets: dict[str, Any]


class AuditExport(Result):
    csv: str


@operation(SignedIn.OWNER, "audit list")
def list_audit_events(grant: Grant, request: AuditQuery) -> Searched[AuditRecord]:
    """List who did what, newest first: changes, sign-ins and reads of customer data."""
    return search(request.in_period(grant), request.matching(), request, AuditRecord.from_row)


@operation(SignedIn.OWNER, "audit export", Does.READ_CUSTOMER_DATA)
def export_audit_events(grant: Grant, request: AuditFilter) -> AuditExport:
    """Export the audit trail as CSV, oldest first."""
    events = request.in_period(grant).filter(request.matching()).order_by("created_at", "id")
    if events[MAX_EXPORTED:].exists():
        raise TooLarge(f"An export holds at most {MAX_EXPORTED:,} events. Choose fewer days.")
    text, zone = io.StringIO(), grant.account.zone
    writer = csv.writer(text)
    writer.writerow(["time", "actor", "credential_id", "action", "targets"])
    rows = events.values_list("created_at", "actor", "credential_id", "action", "targets")
    for at, actor, credential_id, action, targets in rows.iterator():
        when = at.astimezone(zone).isoformat(timespec="seconds")
        named = json.dumps(targets, ensure_ascii=False)
        writer.writerow([when, as_text(actor), credential_id, action, named])
    return AuditExport(csv=text.getvalue())
