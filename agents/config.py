"""An agent's configuration, and the canonical text that its revisions hold."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from sayso.registry.shapes import Request, Slug
from sayso.reviews.catalog import revision_by_id
from sayso.reviews.memo import kept
from sayso.reviews.models import Subject, reference
from sayso.reviews.services.drafts import Draft
from sayso.yaml_text import split_front_matter, with_front_matter

AGENT = "agent"
ASSISTANT = "assistant"
DEFAULT_ALIAS = "default"
Names = Annotated[list[Slug], Field(max_length=200)]


class AgentConfig(Request):
    title: str = Field("", max_length=200)
    description: str = Field("", max_length=2000, description="What it is for.")
    instructions: str = Field(min_length=1, max_length=200_000, description="Its system prompt.")
    model: Slug = Field(DEFAULT_ALIAS, description="A model alias.")
    tools: list[Annotated[str, Field(max_length=300)]] = Field(
        [], max_length=200, description="Each as CONNECTOR.TOOL."
    )
    fixed_arguments: dict[str, dict[str, Any]] = Field(
        {}, description="By tool: arguments that the model can neither see nor set."
    )
    skills: Names = []
    knowledge: Names = []
    delegates: Names = Field([], description="Agents that it may ask.")
    routines: Names = Field([], description="Routines that it may run.")
    memory: bool = Field(True, description="It keeps documents and notes between tasks.")
    builder: bool = Field(False, description="In a member's own chat, it may draft for them.")
    daily_tokens: int | None = Field(None, ge=1, description="Its budget for a day.")
    max_turns: int = Field(10, ge=1, le=200, description="The most model turns for one task.")

    def uses(self) -> list[str]:
        return [
            *(reference("connector", tool.partition(".")[0]) for tool in self.tools),
            *(reference("tool", tool) for tool in self.tools),
            *(reference(AGENT, delegate) for delegate in self.delegates),
            *(reference("routine", routine) for routine in self.routines),
            *(reference("skill", skill) for skill in self.skills),
            *(reference("source", source) for source in self.knowledge),
        ]

    def as_draft(self) -> Draft:
        """Settings as YAML front matter, then the instructions as they are, so diffs read well."""
        fields = self.model_dump(include=set(AgentConfig.model_fields) - {"instructions"})
        settings = {name: value for name, value in fields.items() if value or value is False}
        text = with_front_matter(settings, self.instructions)
        return Draft(text, self.uses(), self.title, self.description)


@kept(512)
def config_of(revision_id: UUID) -> AgentConfig:
    return parse_config(revision_by_id(revision_id).text)


def live_config(agent: Subject) -> AgentConfig | None:
    return config_of(agent.live_id) if agent.live_id else None


def parse_config(text: str) -> AgentConfig:
    settings, instructions = split_front_matter(text)
    return AgentConfig(**settings, instructions=instructions)
