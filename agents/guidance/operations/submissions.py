"""What customers answered in an agent's workflows. Each read is audited."""

from datetime import datetime
from typing import Any, Self
from uuid import UUID

from django.db.models import Exists, OuterRef
from pydantic import Field

from agents.config import AGENT
from agents.conversations.services import own_chats
from agents.guidance.models import Submission
from agents.guidance.operations.transcripts import Untrusted
from agents.guidance.shapes import Key
from agents.guidance.transcripts import production
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, Surface, operation
from sayso.registry.paging import PageRequest, paginate
from sayso.registry.shapes import Result, Slug
from sayso.reviews.access import access_subject


class SubmissionQuery(PageRequest):
    agent_id: Slug
    artifact_key: Key | None = None
    tests: bool = Field(False, description="Those of your own test chats, in place of customers'.")


class Submitted(Result):
    submission_id: UUID
    artifact_key: str
    conversation_id: UUID
    client_id: UUID | None
    created_at: datetime
    answers: dict[str, Any]

    @property
    def pairs(self) -> list[tuple[str, Any]]:
        """For a template, in which an answer named "items" would hide that method."""
        return list(self.answers.items())

    @classmethod
    def of(cls, row: Submission) -> Self:
        key, client = row.version.artifact.key, row.conversation.client_id
        return cls.from_row(row, submission_id=row.id, artifact_key=key, client_id=client)


class Submissions(Untrusted):
    items: list[Submitted]
    next_cursor: str | None


@operation(
    Scope.SALES_READ, "submissions list", Does.READ_CUSTOMER_DATA, surfaces=(Surface.WORKBENCH,)
)
def list_submissions(grant: Grant, request: SubmissionQuery) -> Submissions:
    """List the answers that customers gave in an agent's workflows and forms, latest first."""
    agent = access_subject(grant, AGENT, request.agent_id)
    # Each is read from the side that has fewer rows to pass over.
    if request.tests:
        found = Submission.objects.filter(conversation__in=own_chats(grant))
    else:
        in_reach = Exists(production(grant).filter(id=OuterRef("conversation")))
        found = Submission.of(grant).filter(in_reach)
    found = found.filter(version__artifact__agent=agent)
    if request.artifact_key:
        found = found.filter(version__artifact__key=request.artifact_key)
    page = paginate(
        found.select_related("version__artifact", "conversation"), request, Submitted.of
    )
    return Submissions(items=page.items, next_cursor=page.next_cursor)
