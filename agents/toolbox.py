"""The tools that an agent is handed for one task."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.utils.module_loading import import_string

from agents.audience import Audience, audience_of
from agents.config import AgentConfig
from agents.providers.messages import ToolSpec
from agents.purse import NotForTheModel, Purse
from sayso.errors import Failure
from sayso.runs.journal import DONE, Journal, Place, digest_of
from sayso.runs.models import Run

_LONGEST_NAME = 64


class ToolFailed(Exception):
    """Its text is for the model or the script that made the call, which goes on."""


@dataclass(frozen=True)
class AgentTool:
    spec: ToolSpec
    call: Callable[[Place, dict[str, Any]], Awaitable[Any]]
    """Journals its own result at the place."""
    has_effect: bool = False

    async def use(
        self,
        journal: Journal,
        place: Place,
        arguments: dict[str, Any],
        digest: str,
        before_effect: Callable[[], None],
    ) -> Any:
        """Raises `ToolFailed`. A replay raises it again, and does not call the tool."""
        error = place.within("error")
        if failed := journal.find(error, digest):
            raise ToolFailed(failed.value)
        if self.has_effect:
            before_effect()
        try:
            return await self.call(place, arguments)
        except NotForTheModel:
            raise
        except Failure as failure:
            text = f"{failure.message} {failure.detail}".strip()
            journal.record(error, "error", DONE, text, digest=digest)
            raise ToolFailed(text) from None


@dataclass
class Toolbox:
    tools: dict[str, AgentTool] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Added to the system prompt."""

    def name_for(self, group: str, own: str) -> str:
        """A free name that ends with the tool's own, in what every provider accepts."""
        mark, own = digest_of(group, own)[:6], re.sub(r"[^A-Za-z0-9_-]", "_", own)
        for name in (f"{group}__{own}", f"{mark}_{own}", own):
            if len(name) <= _LONGEST_NAME and name not in self.tools:
                return name
        return f"{mark}_{own[7 - _LONGEST_NAME :]}"


@dataclass(frozen=True)
class Equipping:
    """What a source of tools needs to know."""

    purse: Purse
    agent_id: str
    config: AgentConfig
    only: Sequence[str] | None
    """The subset of the agent's connector tools that a step allows, or None for all."""

    @property
    def audience(self) -> Audience:
        return audience_of(self.purse.execution.run)


TOOL_SOURCES = [
    "agents.connector_tools.add_connector_tools",
    "agents.delegation.add_delegates",
    "routines.as_tools.add_routines",
    "sales.messaging.for_agents.add_hand_over",
    "agents.builder.tools.add_operations",
    "agents.conversations.run_tool.add_run_reader",
    "agents.memory.tools.add_folder_tools",
    "agents.knowledge.tools.add_knowledge_tools",
    "agents.skills.tools.add_skill_tools",
]
"""Dotted paths of functions `(Equipping, Toolbox) -> None`."""


def toolbox_for(equipping: Equipping) -> Toolbox:
    toolbox = Toolbox()
    if equipping.purse.execution.run.mode != Run.Mode.PREVIEW:
        for source in TOOL_SOURCES:
            import_string(source)(equipping, toolbox)
    return toolbox
