"""What an account has, as far as a routine can name it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sayso.schemas import Schema

if TYPE_CHECKING:
    from routines.language.routine import Routine

DEFAULT_ALIAS = "default"


@dataclass(frozen=True)
class AgentInfo:
    model: str = DEFAULT_ALIAS
    tools: Collection[str] = ()
    effects: Collection[str] = ()
    hands_on: bool = False
    """It has delegates or routines as tools."""


@dataclass(frozen=True)
class ToolInfo:
    input_schema: Schema = field(default_factory=dict)
    output_schema: Schema | None = None
    effect: str = "read"
    pages: bool = False


@dataclass(frozen=True)
class Inventory:
    """Entries are looked up by name. A mapping is listed only to suggest a fix, so may be lazy."""

    agents: Mapping[str, AgentInfo] = field(default_factory=dict)
    aliases: Collection[str] = ()
    routines: Mapping[str, "Routine"] = field(default_factory=dict)
    tools: Mapping[str, ToolInfo] = field(default_factory=dict)


@dataclass(frozen=True)
class Uses:
    """What a routine, or one step, names directly."""

    agents: frozenset[str] = frozenset()
    routines: frozenset[str] = frozenset()
    tools: frozenset[str] = frozenset()
