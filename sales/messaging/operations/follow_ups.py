from datetime import UTC, datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from pydantic import Field

from agents.conversations.services import conversations
from sales.messaging.config import RULE, RuleConfig, rule_config
from sales.messaging.models import FollowUp
from sales.messaging.operations.staged import READERS, SWITCHERS, WRITERS, Revising, Staged
from sales.messaging.services import staging
from sales.services.clients import access_client
from sales.tools import not_a_tool, on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import NotFound
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import delete_subject

_AREA = on("outreach")


class RuleId(Request):
    rule_id: Slug


class NewRule(RuleConfig, RuleId):
    pass


class RuleUpdate(NewRule, Revising):
    pass


class RuleSwitch(RuleId):
    enabled: bool


class RuleView(Result):
    rule_id: str
    revision: int = Field(description="The draft's.")
    live_revision: int | None
    enabled: bool
    draft: RuleConfig
    live: RuleConfig | None

    @classmethod
    def of(cls, rule: Subject) -> "RuleView":
        return cls(
            rule_id=rule.slug,
            revision=rule.latest.number,
            live_revision=rule.live.number if rule.live else None,
            enabled=rule.enabled,
            draft=rule_config(rule.latest.id),
            live=rule_config(rule.live_id) if rule.live_id else None,
        )


class FollowUpQuery(PageRequest):
    client_id: UUID | None = None
    rule_id: Slug | None = None


class FollowUpId(Request):
    follow_up_id: UUID


class FollowUpView(Result):
    follow_up_id: UUID
    rule_id: str
    client_id: UUID
    client: str
    conversation_id: UUID
    due_at: datetime | None = Field(description="Null while the agent writes it.")

    @classmethod
    def of(cls, row: FollowUp) -> "FollowUpView":
        return cls(
            follow_up_id=row.id,
            rule_id=row.rule.slug,
            client_id=row.client_id,
            client=str(row.client),
            conversation_id=row.thread.conversation_id,
            due_at=datetime.fromtimestamp(row.due_at, UTC) if row.due_at else None,
        )


@operation(READERS, "follow-ups list-rules", surfaces=_AREA)
def list_follow_up_rules(grant: Grant, request: PageRequest) -> Page[RuleView]:
    """List the rules that write to a customer who has not replied."""
    found = subjects(grant, RULE).select_related("draft", "live")
    return paginate(found, request, RuleView.of, ["slug"])


@operation(READERS, "follow-ups get-rule", surfaces=_AREA)
def get_follow_up_rule(grant: Grant, request: RuleId) -> RuleView:
    """Read a follow-up rule, as drafted and as live."""
    return RuleView.of(access_subject(grant, RULE, request.rule_id))


@not_a_tool
@operation(WRITERS, "follow-ups create-rule", Does.ADD, surfaces=_AREA)
def create_follow_up_rule(grant: Grant, request: NewRule) -> Staged:
    """Draft a rule such as "no reply for two days", and stage it for review.

    Once live, it writes once after each of our messages that gets no reply. A reply, an order or
    an opt-out cancels it.
    """
    return Staged.of(staging.stage(grant, request.rule_id, request))


@not_a_tool
@operation(WRITERS, "follow-ups update-rule", Does.ADD, surfaces=_AREA)
def update_follow_up_rule(grant: Grant, request: RuleUpdate) -> Staged:
    """Replace a rule's whole draft and stage it for review. What is live does not change."""
    return Staged.of(staging.stage(grant, request.rule_id, request, request.base_revision))


@not_a_tool
@operation(SWITCHERS, "follow-ups set-rule-enabled", Does.REMOVE, surfaces=_AREA)
def set_follow_up_rule_enabled(grant: Grant, request: RuleSwitch) -> Result:
    """Turn a rule off at once, cancelling all that it had waiting. Turning on needs `activate`."""
    staging.switch(grant, RULE, request.rule_id, request.enabled)
    return Result()


@not_a_tool
@operation(WRITERS, "follow-ups delete-rule", Does.REMOVE, surfaces=_AREA)
def delete_follow_up_rule(grant: Grant, request: RuleId) -> Result:
    """Delete a follow-up rule. Only an owner may delete a live one."""
    delete_subject(grant, RULE, request.rule_id)
    return Result()


@operation(Scope.SALES_READ, "follow-ups list", Does.READ_CUSTOMER_DATA, surfaces=_AREA)
def list_follow_ups(grant: Grant, request: FollowUpQuery) -> Page[FollowUpView]:
    """List the follow-ups that will be made unless the customer is heard from first."""
    found = _follow_ups(grant).select_related("rule", "thread", "client")
    if request.client_id:
        found = found.filter(client=access_client(grant, request.client_id))
    if request.rule_id:
        found = found.filter(rule=access_subject(grant, RULE, request.rule_id))
    return paginate(found, request, FollowUpView.of)


@operation(Scope.SALES_WRITE, "follow-ups cancel", Does.REMOVE, surfaces=_AREA)
def cancel_follow_up(grant: Grant, request: FollowUpId) -> Result:
    """Cancel one follow-up that has not been made yet."""
    if not _follow_ups(grant).filter(id=request.follow_up_id).delete()[0]:
        raise NotFound("There is no such follow-up. It may have been made or cancelled already.")
    return Result()


def _follow_ups(grant: Grant) -> QuerySet[FollowUp]:
    if grant.agent_ids is None:
        return FollowUp.of(grant)
    chat = conversations(grant).filter(id=OuterRef("thread__conversation"))
    return FollowUp.of(grant).filter(Exists(chat))
