"""Anthropic's Messages format."""

from collections import defaultdict
from collections.abc import AsyncIterator
from typing import ClassVar

import orjson

from agents.providers.adapter import Target
from agents.providers.faults import ReportedError
from agents.providers.messages import (
    Json,
    Message,
    OnText,
    Prompt,
    Reply,
    Stop,
    ToolCall,
    ToolResult,
    Usage,
    UserText,
    readable_arguments,
)
from agents.providers.schemas import as_parameters, enforceable

# Past this, an answer may take longer than the ten minutes that an unstreamed call is given.
_MOST_UNSTREAMED_TOKENS = 8192
_STOPS: dict[str, Stop] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
    "pause_turn": "paused",
}
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}


class AnthropicMessages:
    path: ClassVar[str] = "/v1/messages"
    stream_fields: ClassVar[Json] = {"stream": True}

    def request(self, target: Target, prompt: Prompt) -> Json:
        turns: list[Json] = []
        for message in prompt.messages:
            role = "assistant" if isinstance(message, Reply) else "user"
            blocks = _blocks(message, target)
            # The results of parallel tool calls must share one turn.
            if turns and turns[-1]["role"] == role:
                turns[-1]["content"] += blocks
            elif blocks:
                turns.append({"role": role, "content": list(blocks)})
        body: Json = {
            "model": target.name,
            "max_tokens": target.max_output_tokens,
            "messages": turns,
        }
        if prompt.system:
            body["system"] = prompt.system
        if prompt.tools:
            body["tools"] = [
                {
                    "name": t.name,
                    "description": t.description,
                    "input_schema": as_parameters(t.parameters),
                }
                for t in prompt.tools
            ]
            # Writing the cache costs extra, and pays only when a later call extends this one.
            body["cache_control"] = {"type": "ephemeral"}
        return body

    def output_format(self, prompt: Prompt, schema: Json) -> Json:
        closed = enforceable(schema, optional_fields=True, bounds=False)
        described = {"type": "json_schema", "schema": closed}
        return {"output_config": {"format": described}} if closed else {}

    def must_stream(self, target: Target) -> bool:
        return target.max_output_tokens > _MOST_UNSTREAMED_TOKENS

    async def assemble(self, events: AsyncIterator[Json], on_text: OnText) -> Json | None:
        blocks: dict[int, Json] = {}
        pieces: dict[tuple[int, str], list[str]] = defaultdict(list)
        usage: Json = {}
        stop_reason = None
        async for event in events:
            kind = event.get("type")
            if kind == "message_start":
                usage = event["message"].get("usage") or {}
            elif kind == "content_block_start":
                blocks[event["index"]] = event["content_block"]
            elif kind == "content_block_delta":
                if name := _DELTA_FIELDS.get(event["delta"]["type"]):
                    pieces[event["index"], name].append(event["delta"][name])
                if name == "text":
                    on_text(event["delta"]["text"])
            elif kind == "message_delta":
                stop_reason = event["delta"].get("stop_reason")
                usage |= {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
            elif kind == "error" or event.get("error"):
                raise ReportedError(event.get("error") or event)
        if stop_reason is None:
            return None
        for (index, name), parts in pieces.items():
            if name == "partial_json":
                blocks[index]["input"] = readable_arguments("".join(parts))
            else:
                blocks[index][name] = (blocks[index].get(name) or "") + "".join(parts)
        return {"content": list(blocks.values()), "stop_reason": stop_reason, "usage": usage}

    def reply(self, target: Target, response: Json) -> Reply:
        if response.get("error"):
            raise ReportedError(response["error"])
        reported = response.get("usage") or {}
        usage = Usage(
            reported.get("input_tokens") or 0,
            reported.get("output_tokens") or 0,
            reported.get("cache_read_input_tokens") or 0,
            reported.get("cache_creation_input_tokens") or 0,
        )
        blocks, reason = response["content"], response["stop_reason"]
        if reason == "schema_enforcement_failed":
            # The content must be discarded. An empty answer fails the caller's own check.
            return Reply("", [], "done", usage)
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        stop = _STOPS.get(reason, "done")
        if stop in ("cut_off", "refused"):
            return Reply(text, [], stop, usage)
        calls = [
            ToolCall(block["id"], block["name"], orjson.dumps(block["input"]).decode())
            for block in blocks
            if block["type"] == "tool_use"
        ]
        native = None
        if any(block["type"] != "text" for block in blocks):
            # An empty text block may be received, but not sent.
            native = [block for block in blocks if block.get("text") != ""]
        return Reply(text, calls, "tool_calls" if calls else stop, usage, native)


def _blocks(message: Message, target: Target) -> list[Json]:
    if isinstance(message, UserText):
        # Blank text is refused, and a conversation cannot go without the turn.
        return [{"type": "text", "text": message.text if message.text.strip() else "(empty)"}]
    if isinstance(message, ToolResult):
        result = {"tool_use_id": message.call_id, "content": message.text}
        return [{"type": "tool_result", **result, "is_error": message.is_error}]
    if message.native and message.origin == target.origin:
        return message.native
    said: list[Json] = [{"type": "text", "text": message.text}] if message.text.strip() else []
    return said + [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": readable_arguments(c.arguments)}
        for c in message.tool_calls
    ]
