"""What is said to a model and what it answers, in no provider's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import orjson

Json = dict[str, Any]
Stop = Literal["done", "tool_calls", "cut_off", "refused", "paused"]
OnText = Callable[[str], None]


@dataclass(slots=True)
class Usage:
    """Tokens of one call. The three kinds of input do not overlap."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    # The server reported nothing, so the counts come from the lengths of the texts.
    estimated: bool = False

    @property
    def all_input_tokens(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """A tool on offer. Its name must match `[A-Za-z0-9_-]{1,64}`."""

    name: str
    description: str
    parameters: Json


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    # JSON text as the model wrote it, so it may be malformed.
    arguments: str


def readable_arguments(arguments: str) -> Json:
    """Servers refuse a conversation that holds arguments that were cut off or malformed."""
    try:
        value = orjson.loads(arguments)
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


@dataclass(slots=True)
class UserText:
    text: str


@dataclass(slots=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False


@dataclass(slots=True)
class Reply:
    """A model's answer. `tool_calls` is empty unless `stop` is `tool_calls`."""

    text: str
    tool_calls: list[ToolCall]
    stop: Stop
    usage: Usage
    # The provider's own items, when they hold more than the fields above, such as reasoning.
    # They are sent back unchanged, and only to the model that `origin` names.
    native: list[Json] | None = None
    origin: str = ""
    # Its server drops what does not fit the context, and only `usage` shows that.
    may_have_skipped: bool = False

    def as_json(self) -> Json:
        """A compact form for the journal, which leaves out whatever is usual."""
        usage = self.usage
        counts = [usage.input_tokens, usage.output_tokens]
        counts += [usage.cache_read_tokens, usage.cache_write_tokens]
        saved: Json = {"text": self.text, "stop": self.stop, "usage": counts}
        if usage.estimated:
            saved["estimated"] = True
        if self.tool_calls:
            saved["tool_calls"] = [
                {"id": call.id, "name": call.name, "arguments": call.arguments}
                for call in self.tool_calls
            ]
        if self.native:
            saved |= {"native": self.native, "origin": self.origin}
        return saved

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        usage = Usage(*saved["usage"])
        usage.estimated = "estimated" in saved
        calls = [ToolCall(**call) for call in saved.get("tool_calls", ())]
        native, origin = saved.get("native"), saved.get("origin", "")
        return cls(saved["text"], calls, saved["stop"], usage, native, origin)


Message = UserText | Reply | ToolResult


@dataclass(slots=True)
class Prompt:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    # Enforced by the provider where it can be. The caller must still check the reply.
    output_schema: Json | None = None
    # The schema is Sayso's own, and a local server can make a grammar of it as it stands.
    plain_schema: bool = False
