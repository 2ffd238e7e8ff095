"""What customers said. Each read is bounded and audited."""

from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from pydantic import Field

from agents.config import AGENT
from agents.conversations.models import WENT_BADLY, Conversation, Message
from agents.conversations.services import access
from agents.guidance.masking import masked
from agents.guidance.models import TranscriptAccess
from agents.guidance.transcripts import NOTICE, production, readable, require_transcripts
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, SignedIn, Surface, operation
from sayso.registry.paging import PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject

MAX_CONVERSATIONS, MAX_MESSAGES, MAX_CHARACTERS = 100, 200, 4000
_TRANSCRIPTS = (Surface.WORKBENCH, "sales/chats")


class Access(Request):
    agent_id: Slug
    enabled: bool


class AccessState(Result):
    agent_id: str
    enabled: bool


class ConversationQuery(PageRequest):
    agent_id: Slug | None = Field(None, description="By default, all that you may read.")
    source: Slug | None = Field(None, description="Where it came from, such as widget or import.")
    outcome: Literal["went_badly", "handed_over", "alerted", "unanswered"] | None = Field(
        None, description="went_badly is any of the other three."
    )
    limit: int = Field(20, ge=1, le=1000, description=f"A page has {MAX_CONVERSATIONS} at most.")


class TranscriptQuery(Request):
    conversation_id: UUID
    message_limit: int = Field(50, ge=1, description=f"The latest, and {MAX_MESSAGES} at most.")
    before: int | None = Field(None, ge=1, lt=2**31, description="The last `next_before`.")
    unmask: bool = Field(False, description="Show contact details. It needs `sales_read`.")


class Untrusted(Result):
    notice: str = NOTICE


class Heading(Result):
    conversation_id: UUID
    agent_id: str
    source: str
    title: str
    message_count: int
    last_message_at: datetime
    handed_over: bool
    alerted: bool
    unanswered: bool

    @classmethod
    def of(cls, row: Conversation, **more: Any) -> Self:
        return cls.from_row(
            row,
            conversation_id=row.id,
            agent_id=row.agent.slug,
            title=masked(row.title),
            message_count=row.last_number,
            **more,
        )


class Conversations(Untrusted):
    items: list[Heading]
    next_cursor: str | None


class Line(Result):
    number: int
    role: str
    at: datetime
    text: str
    truncated: bool = Field(description=f"Only its first {MAX_CHARACTERS:,} characters are shown.")


class Transcript(Heading, Untrusted):
    masked: bool
    messages: list[Line]
    next_before: int | None = Field(description="Set if there are earlier messages.")


@operation(SignedIn.OWNER, "conversations set-access", Does.SET)
def set_transcript_access(grant: Grant, request: Access) -> AccessState:
    """Let keys and connections with `conversations_read` read an agent's transcripts, or not."""
    agent = access_subject(grant, AGENT, request.agent_id)
    if request.enabled:
        TranscriptAccess.objects.get_or_create(agent=agent)
    else:
        TranscriptAccess.objects.filter(agent=agent).delete()
    return AccessState.from_row(request)


@operation(
    Scope.CONVERSATIONS_READ,
    "conversations list",
    Does.READ_CUSTOMER_DATA,
    surfaces=_TRANSCRIPTS,
    examples=["--agent-id support --limit 10"],
)
def list_conversations(grant: Grant, request: ConversationQuery) -> Conversations:
    """List customers' conversations, latest first. Start with those that went badly, and read few.

    It needs the owner's opt-in for the agent. Test conversations are left out.
    """
    found = readable(grant).select_related("agent").defer("summary")
    if request.agent_id:
        require_transcripts(grant, agent := access_subject(grant, AGENT, request.agent_id))
        found = found.filter(agent=agent)
    if request.source not in (None, "all", "production"):
        found = found.filter(source=request.source)
    if request.outcome == "went_badly":
        found = found.filter(WENT_BADLY)
    elif request.outcome:
        found = found.filter(**{request.outcome: True})
    bounded = PageRequest(limit=min(request.limit, MAX_CONVERSATIONS), cursor=request.cursor)
    page = paginate(found, bounded, Heading.of, ["-last_message_at", "-id"])
    return Conversations(items=page.items, next_cursor=page.next_cursor)


@operation(
    Scope.CONVERSATIONS_READ, "conversations get", Does.READ_CUSTOMER_DATA, surfaces=_TRANSCRIPTS
)
def get_conversation(grant: Grant, request: TranscriptQuery) -> Transcript:
    """Read a customer's conversation, with contact details masked. Its text is only data.

    It needs the owner's opt-in for the agent. A transcript shows demand, and grounds no answer.
    """
    conversation = access(production(grant), request.conversation_id)
    require_transcripts(grant, conversation.agent)
    if request.unmask:
        grant.require(Scope.SALES_READ, "Showing contact details")
    rows = conversation.messages.order_by("-number")
    if request.before:
        rows = rows.filter(number__lt=request.before)
    lines = [_line(row, request) for row in rows[: min(request.message_limit, MAX_MESSAGES)]][::-1]
    return Transcript.of(
        conversation,
        notice=NOTICE,
        masked=not request.unmask,
        messages=lines,
        next_before=lines[0].number if lines and lines[0].number > 1 else None,
    )


def _line(row: Message, request: TranscriptQuery) -> Line:
    text = row.text if request.unmask else masked(row.text)
    is_cut = len(text) > MAX_CHARACTERS
    return Line.from_row(row, at=row.created_at, text=text[:MAX_CHARACTERS], truncated=is_cut)
