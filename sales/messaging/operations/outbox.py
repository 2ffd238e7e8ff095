from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, time
from typing import Annotated, Self
from uuid import UUID

from pydantic import Field, StringConstraints, WithJsonSchema, field_validator

from connectors.tools import Effect
from sales.messaging.config import CHANNEL
from sales.messaging.models import Outgoing
from sales.messaging.services import limits, outbox
from sales.messaging.services.channels import live_rows
from sales.services import changes
from sales.services.clients import access_client
from sales.services.search import of_matching_clients
from sales.tools import as_tool, not_a_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Conflict, NotFound
from sayso.inbox.services import entries as inbox
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, SearchedPage, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects

_AREA = on("outreach")
Status = Outgoing.Status
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]

# JSON Schema's format "time" requires an offset, which these must not have.
LocalTime = Annotated[time, WithJsonSchema({"type": "string", "examples": ["21:00"]})]


class NewMessage(Request):
    client_id: UUID
    text: Text
    subject: str = Field(
        "", max_length=200, description="Starts a new thread, if it goes by email."
    )
    channel_id: Slug | None = Field(None, description="By default where they last wrote, or email.")


class MessageId(Request):
    message_id: UUID


class DraftEdit(MessageId):
    text: Text
    subject: str = Field("", max_length=200)


class MessageIds(Request):
    message_ids: list[UUID] = Field(min_length=1, max_length=1000)


class OutboxQuery(SearchedPage):
    status: Status | None = None
    client_id: UUID | None = None


class Outcome(Result):
    message_id: UUID
    sent: bool = Field(description="It has gone, or goes now.")
    status: str = Field(description=", ".join(Status.values))
    reason: str | None = Field(description="Such as opted_out, cap_reached or quiet_hours.")
    detail: str
    send_at: datetime | None = Field(description="If it is queued.")

    @classmethod
    def of(cls, message: Outgoing, **more: object) -> Self:
        due_at = message.due_at if message.status == Status.QUEUED else None
        return cls.from_row(
            message,
            message_id=message.id,
            sent=message.status in (*Outgoing.UNDER_WAY, Status.SENT) and not message.reason,
            reason=message.reason or None,
            send_at=due_at and datetime.fromtimestamp(due_at, UTC),
            **more,
        )


class OutboxItem(Outcome):
    client_id: UUID
    client: str
    channel_id: str | None
    conversation_id: UUID | None
    is_outreach: bool
    author: str
    created_at: datetime
    subject: str | None
    text: str | None = Field(description="Only for a person who is signed in.")


class Decided(Result):
    statuses: dict[str, int] = Field(description="How many are now in each.")
    skipped: int = Field(description="Those that were decided already, or do not exist.")


class Limits(Request):
    quiet_from: LocalTime = Field(description="In the account's time zone. Equal times mean none.")
    quiet_until: LocalTime
    max_messages: int = Field(ge=0, le=1000, description="To one client.")
    per_days: int = Field(ge=1, le=365)

    @field_validator("quiet_from", "quiet_until")
    @classmethod
    def _is_local(cls, value: time) -> time:
        if value.tzinfo:
            raise ValueError("Give it without a time zone, such as 21:00")
        return value


class LimitsView(Result):
    quiet_from: LocalTime
    quiet_until: LocalTime
    max_messages: int
    per_days: int


@as_tool("outreach", effect=Effect.MESSAGE, for_customers=False)
@operation(SignedIn.OPERATOR, "messages send", Does.ADD, for_runs=True)
def send_message(grant: Grant, request: NewMessage) -> Outcome:
    """Send a client a message. If a limit stops or delays it, `sent` is false, with a reason."""
    return _add(grant, request, as_draft=False)


@operation(Scope.SALES_WRITE, "messages draft", Does.ADD, surfaces=_AREA)
def draft_message(grant: Grant, request: NewMessage) -> Outcome:
    """Draft a message to a client. It is sent only once a person approves it in the outbox."""
    return _add(grant, request, as_draft=True)


def _add(grant: Grant, request: NewMessage, *, as_draft: bool) -> Outcome:
    client = access_client(grant, request.client_id, lock=True)
    among = live_rows().filter(subject__in=subjects(grant, CHANNEL))
    if request.channel_id:
        among = among.filter(subject=access_subject(grant, CHANNEL, request.channel_id))
    message = outbox.add_outreach(
        client,
        among,
        as_draft=as_draft,
        any_channel=request.channel_id is None,
        text=request.text,
        subject=request.subject,
        author=grant.actor,
        by_person=grant.signed_in,
    )
    return Outcome.of(message)


@as_tool(for_customers=False)
@operation(Scope.SALES_READ, "messages list", Does.READ_CUSTOMER_DATA, surfaces=_AREA)
def list_outbox(grant: Grant, request: OutboxQuery) -> Page[OutboxItem]:
    """List drafts, outreach and replies, newest first, with what became of each."""
    found = outbox.messages(grant).select_related("client", "channel__subject", "thread")
    if request.status:
        found = found.filter(status=request.status)
    if request.query.strip():
        found = of_matching_clients(found, request.query)
    if request.client_id:
        found = found.filter(client=access_client(grant, request.client_id))
    return paginate(found, request, lambda message: _item(grant, message))


@operation(Scope.SALES_READ, "messages get", Does.READ_CUSTOMER_DATA, surfaces=_AREA)
def get_outbox_message(grant: Grant, request: MessageId) -> OutboxItem:
    """See what became of one message."""
    return _item(grant, _access(grant, request.message_id))


def _item(grant: Grant, message: Outgoing) -> OutboxItem:
    reads = grant.signed_in and Scope.CONVERSATIONS_READ in grant.scopes
    return OutboxItem.of(
        message,
        client=str(message.client),
        channel_id=message.channel and message.channel.subject.slug,
        conversation_id=message.thread and message.thread.conversation_id,
        subject=message.subject if reads else None,
        text=message.text if reads else None,
    )


def _access(grant: Grant, message_id: UUID) -> Outgoing:
    if (message := outbox.messages(grant).filter(id=message_id).first()) is None:
        raise NotFound("There is no such message.")
    return message


@operation(SignedIn.OPERATOR, "messages edit-draft", Does.REMOVE)
def update_draft(grant: Grant, request: DraftEdit) -> Outcome:
    """Change the words of a draft."""
    changes.lock(grant.account.id)
    if (message := _access(grant, request.message_id)).status != Status.DRAFT:
        raise Conflict(f"This message is {message.status}, so it can no longer be changed.")
    message.text, message.subject = request.text, request.subject
    message.save()
    return Outcome.of(message)


@operation(SignedIn.OPERATOR, "messages approve", Does.SET)
def approve_drafts(grant: Grant, request: MessageIds) -> Decided:
    """Send these drafts. Opt-outs, quiet hours and the cap still apply."""
    return _decide(grant, request, [Status.DRAFT], outbox.approve)


@operation(SignedIn.OPERATOR, "messages retry", Does.ADD)
def retry_messages(grant: Grant, request: MessageIds) -> Decided:
    """Send again those that failed or are unknown. An unknown one may then arrive twice."""
    return _decide(grant, request, [Status.FAILED, Status.UNKNOWN], outbox.release)


@not_a_tool
@operation(Scope.SALES_WRITE, "messages discard", Does.REMOVE, surfaces=_AREA)
def discard_messages(grant: Grant, request: MessageIds) -> Decided:
    """Withdraw drafts. A person who is signed in can also withdraw queued and failed messages."""
    among = [Status.DRAFT, *([Status.QUEUED, Status.FAILED] if grant.signed_in else [])]
    return _decide(grant, request, among, lambda m: outbox.mark(m, Status.DISCARDED, "discarded"))


def _decide(
    grant: Grant, request: MessageIds, among: list[Status], decide: Callable[[Outgoing], None]
) -> Decided:
    changes.lock(grant.account.id)
    found = outbox.messages(grant).filter(id__in=request.message_ids, status__in=among)
    chosen = list(found.select_related("client", "account").order_by("created_at"))
    for message in chosen:
        decide(message)
    inbox.resolve(grant.account.id, *(message.about for message in chosen))
    outbox.tidy_inbox(grant.account.id)
    statuses = Counter(str(message.status) for message in chosen)
    return Decided(statuses=statuses, skipped=len(set(request.message_ids)) - len(chosen))


@operation((Scope.READ, Scope.SALES_READ), "messages get-limits", surfaces=_AREA)
def get_outreach_limits(grant: Grant, request: Request) -> LimitsView:
    """Read the quiet hours, and the cap on outreach to one client."""
    return LimitsView.from_row(limits.limits_of(grant.account.id))


@operation(SignedIn.OWNER, "messages set-limits", Does.SET)
def set_outreach_limits(grant: Grant, request: Limits) -> LimitsView:
    """Set the quiet hours and the cap. They also apply to what is queued already."""
    return LimitsView.from_row(outbox.set_limits(grant.account.id, request.model_dump()))
