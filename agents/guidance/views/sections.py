"""What the pages of an agent's guidance share."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count
from django.urls import reverse

from agents.config import AGENT
from agents.guidance.artifacts import LISTED, PENDING
from sayso.accounts.grants import Grant
from sayso.errors import NotFound
from sayso.reviews.access import access_subject


@dataclass(frozen=True)
class Section:
    kind: str
    title: str
    noun: str
    about: str


SECTIONS = [
    Section("qa", "Q&A", "Q&A entry", "Stable facts. The agent is given those that fit."),
    Section("procedure", "Procedures", "procedure", "How to handle a kind of situation."),
    Section("workflow", "Workflows", "workflow", "Forms and fixed paths, checked by code."),
    Section("alert", "Alerts", "alert", "When a person should look at a conversation."),
    Section("voice", "Voice", "voice", "How the agent speaks, in every reply."),
    Section(
        "tool_requirement", "Tool requirements", "tool requirement", "What it needs a tool for."
    ),
]


def section_of(kind: str) -> Section:
    if found := next((each for each in SECTIONS if each.kind == kind), None):
        return found
    raise NotFound("There is no such kind of artifact.")


def frame(grant: Grant, slug: str) -> dict[str, Any]:
    """The context of the heading and the tabs."""
    agent = access_subject(grant, AGENT, slug)
    shown = agent.artifacts.filter(LISTED)
    counts = dict(shown.values_list("draft__kind").annotate(Count("id")))
    return {
        "agent": agent,
        "tabs": [(section, counts.get(section.kind, 0)) for section in SECTIONS],
        "pending": agent.artifacts.filter(PENDING).count(),
    }


def address_of(slug: str, key: str) -> str:
    """A key may hold slashes and dots, so it goes in the query."""
    return f"{reverse('artifact', args=[slug])}?{urlencode({'key': key})}"
