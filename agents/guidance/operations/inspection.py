from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import Field

from agents.config import AGENT, live_config
from agents.conversations.models import Conversation
from agents.guidance.artifacts import artifacts_of, shape_of
from agents.guidance.channels import channels_of
from agents.guidance.masking import masked
from agents.guidance.models import Artifact
from agents.guidance.quality import RECENT, Doubt, doubts_about, is_connected, unanswered
from agents.guidance.shapes import Shape, ToolRequirement
from agents.guidance.transcripts import NOTICE, may_read_transcripts
from agents.knowledge.sources import SOURCE
from connectors.directory import Directory
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.accounts.services.audit import audit
from sayso.registry.operation import Surface, operation
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects
from sayso.reviews.models import Subject

Items = list[dict[str, Any]] | None
_LIST_OF_KIND = {
    "qa": "qa",
    "procedure": "procedures",
    "workflow": "workflows",
    "alert": "alerts",
    "voice": "voice",
    "tool_requirement": "tool_requirements",
}
_WITH = {"tools": "tool_requirements", "quality_warnings": "unanswered_questions"}
_OF_ALL, _OF_A_PART, _QUESTIONS = 100, 1000, 20


class InspectionQuery(Request):
    agent_id: Slug
    scope: Literal[
        "all",
        "sources",
        "qa",
        "procedures",
        "workflows",
        "alerts",
        "voice",
        "tools",
        "channels",
        "quality_warnings",
        "warnings",
    ] = Field("all", description=f"A list has {_OF_ALL} items at most, or alone {_OF_A_PART:,}.")
    offset: int = Field(0, ge=0, description="How many items of each list to pass over.")


class Question(Result):
    conversation_id: UUID
    at: datetime
    text: str
    notice: str = NOTICE


class Inspection(Result):
    """A part that was not asked for is null."""

    agent_id: str
    live_revision: int | None
    instructions: str | None
    transcripts_readable: bool = Field(description="By you: it takes the scope and the opt-in.")
    pending_drafts: int = Field(description="Of artifacts. `list_artifacts` shows them.")
    counts: dict[str, int] = Field(description="The whole length of each list.")
    truncated: list[str] = Field(description="Lists that go on: use `scope` and `offset`.")
    sources: Items = None
    qa: Items = None
    procedures: Items = None
    workflows: Items = None
    alerts: Items = None
    voice: Items = None
    tools: Items = None
    tool_requirements: Items = None
    channels: Items = None
    quality_warnings: list[Doubt] | None = None
    unanswered_questions: list[Question] | None = Field(
        None, description="The latest, if you may read transcripts."
    )


@operation(Scope.READ, "agents inspect", surfaces=(Surface.WORKBENCH,), examples=["support"])
def inspect_agent(grant: Grant, request: InspectionQuery) -> Inspection:
    """See what an agent has live, and what is wrong with it. Do this before you propose anything.

    It gives its sources, Q&A, procedures, workflows, alerts, voice, tools and channels, and
    quality warnings. It calls no model.
    """
    agent = access_subject(grant, AGENT, request.agent_id)
    config, directory = live_config(agent), Directory(grant)
    artifacts = list(artifacts_of(agent))
    live = [(each, shape_of(each.in_force)) for each in artifacts if each.in_force]
    scope = "quality_warnings" if request.scope == "warnings" else request.scope
    may_read = may_read_transcripts(grant, agent)

    lists: dict[str, list[Any]] = {name: [] for name in _LIST_OF_KIND.values()}
    for artifact, shape in live:
        lists[_LIST_OF_KIND[shape.kind]].append(_item(directory, agent, artifact, shape))
    lists["sources"] = _sources(grant, config.knowledge if config else [])
    lists["tools"] = [_tool(directory, agent, name) for name in (config.tools if config else [])]
    lists["channels"] = channels_of(grant, agent)
    if scope in ("all", "quality_warnings"):
        # Q&A that is disabled cannot conflict with anything.
        shapes = {a.key: shape for a, shape in live if a.enabled or shape.starts_disabled}
        lists["quality_warnings"] = [*unanswered(grant, agent), *doubts_about(grant, agent, shapes)]
        if may_read:
            lists["unanswered_questions"] = _questions(grant, agent)

    end = request.offset + (_OF_ALL if scope == "all" else _OF_A_PART)
    asked = [name for name in lists if scope in ("all", name) or name == _WITH.get(scope)]
    return Inspection(
        agent_id=agent.slug,
        live_revision=agent.live.number if agent.live else None,
        instructions=config.instructions if config and scope == "all" else None,
        transcripts_readable=may_read,
        pending_drafts=sum(each.is_pending for each in artifacts),
        counts={name: len(items) for name, items in lists.items()},
        truncated=[name for name in asked if len(lists[name]) > end],
        **{name: lists[name][request.offset : end] for name in asked},
    )


def _item(directory: Directory, agent: Subject, artifact: Artifact, shape: Shape) -> dict[str, Any]:
    item = shape.without_transcripts().model_dump(mode="json", exclude_defaults=True)
    item |= shape.model_dump(include={"artifact_key", "answer", "status"})
    item |= {"enabled": artifact.enabled, "revision": artifact.live and artifact.live.number}
    if isinstance(shape, ToolRequirement):
        item["tool"] = artifact.tool or None
        if is_connected(directory, agent, artifact.tool):
            item["status"] = "connected"
    return item


def _sources(grant: Grant, slugs: list[str]) -> list[dict[str, Any]]:
    found = subjects(grant, SOURCE).filter(slug__in=slugs).exclude(live=None).order_by("slug")
    rows = found.values_list("slug", "live__title", "live__description", "live__number")
    names = ("source_id", "title", "description", "revision")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _tool(directory: Directory, agent: Subject, name: str) -> dict[str, Any]:
    tool, connected = directory.tool(name), is_connected(directory, agent, name)
    return {"name": name, "effect": tool and tool.effect, "connected": connected}


def _questions(grant: Grant, agent: Subject) -> list[Question]:
    real = agent.misses.exclude(message__conversation__source=Conversation.TEST)
    latest = (miss.message for miss in real.select_related("message").order_by("-pk")[:_QUESTIONS])
    said = [message for message in latest if message.created_at > timezone.now() - RECENT]
    if said:
        audit(grant, "inspect_agent", agent_id=agent.slug)
    return [
        Question(conversation_id=m.conversation_id, at=m.created_at, text=masked(m.text)[:500])
        for m in said
    ]
