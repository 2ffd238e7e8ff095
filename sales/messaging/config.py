"""What the revisions of channels and of follow-up rules say."""

from functools import cached_property, lru_cache
from typing import Any, Self
from uuid import UUID

import yaml
from pydantic import Field, ValidationError, model_validator

from agents.config import AGENT
from sales.messaging.channels import KindName, channel_kind
from sales.messaging.channels.kind import MAX_TEXT
from sayso.bounded import first_mistakes
from sayso.errors import Invalid, Problem
from sayso.registry.shapes import Request, Slug
from sayso.reviews.access import ABOUT_ALL
from sayso.reviews.catalog import revision_by_id
from sayso.reviews.models import reference
from sayso.reviews.services.drafts import Draft
from sayso.yaml_text import as_yaml

CHANNEL, RULE = "channel", "rule"


class ChannelConfig(Request):
    kind: KindName
    title: str = Field("", max_length=100, description="A web chat shows it to customers.")
    agent_id: Slug = Field(description="The agent that answers.")
    settings: dict[str, Any] = Field(
        {}, description="As `list_channel_kinds` describes them. Never a secret."
    )

    @cached_property
    def checked_settings(self) -> Any:
        try:
            return channel_kind(self.kind).Settings.model_validate(self.settings)
        except ValidationError as error:
            problems = [
                Problem(f"settings.{each['loc'][0]}", each["msg"].removeprefix("Value error, "))
                for each in first_mistakes(error, 50)
                if each["loc"]
            ]
        raise Invalid(" ".join(["The channel was not saved.", *map(str, problems[:3])]), problems)

    def as_draft(self) -> Draft:
        fields = self.model_dump(include=set(ChannelConfig.model_fields))
        fields["settings"] = self.checked_settings.model_dump(mode="json")
        return Draft(_as_text(fields), [reference(AGENT, self.agent_id)], self.title)


class RuleConfig(Request):
    title: str = Field("", max_length=100)
    after_hours: float = Field(gt=0, le=24 * 365, description="How long there has been no reply.")
    channels: list[Slug] = Field([], max_length=50, description="By default, every channel.")
    text: str = Field("", max_length=MAX_TEXT, description="The message, word for word.")
    instructions: str = Field(
        "", max_length=MAX_TEXT, description="In place of a text: what the agent should write."
    )
    needs_approval: bool = Field(False, description="Leave each one as a draft for a person.")

    @model_validator(mode="after")
    def _says_what_to_send(self) -> Self:
        if bool(self.text.strip()) == bool(self.instructions.strip()):
            raise ValueError("Give either a text, or instructions for the agent")
        return self

    def as_draft(self) -> Draft:
        fields = self.model_dump(include=set(RuleConfig.model_fields))
        uses = [reference(CHANNEL, slug) for slug in self.channels] or [ABOUT_ALL]
        return Draft(_as_text(fields), uses, self.title)


def _as_text(fields: dict[str, Any]) -> str:
    given = {name: value for name, value in fields.items() if value != ""}
    return as_yaml(given)


@lru_cache(maxsize=512)
def channel_config(revision_id: UUID) -> ChannelConfig:
    return ChannelConfig(**yaml.safe_load(revision_by_id(revision_id).text))


@lru_cache(maxsize=512)
def rule_config(revision_id: UUID) -> RuleConfig:
    return RuleConfig(**yaml.safe_load(revision_by_id(revision_id).text))
