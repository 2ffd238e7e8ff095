"""OpenAI's Responses format, used statelessly: OpenAI stores nothing, so reasoning is replayed."""

from collections.abc import AsyncIterator
from typing import ClassVar

from agents.providers.adapter import Target
from agents.providers.faults import ReportedError
from agents.providers.messages import (
    Json,
    Message,
    OnText,
    Prompt,
    Reply,
    ToolCall,
    ToolResult,
    Usage,
    UserText,
)
from agents.providers.schemas import as_parameters, enforceable

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


class OpenAIResponses:
    path: ClassVar[str] = "/responses"
    stream_fields: ClassVar[Json] = {"stream": True}

    def request(self, target: Target, prompt: Prompt) -> Json:
        body: Json = {
            "model": target.name,
            "input": [item for message in prompt.messages for item in _items(message, target)],
            "max_output_tokens": target.max_output_tokens,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if prompt.system:
            body["instructions"] = prompt.system
        if prompt.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": as_parameters(tool.parameters),
                    # Strict, the default, would make every optional parameter required.
                    "strict": False,
                }
                for tool in prompt.tools
            ]
        return body

    def output_format(self, prompt: Prompt, schema: Json) -> Json:
        closed = enforceable(schema, optional_fields=False, bounds=True)
        described = {"type": "json_schema", "name": "output", "schema": closed, "strict": True}
        return {"text": {"format": described}} if closed else {}

    def must_stream(self, target: Target) -> bool:
        return False

    async def assemble(self, events: AsyncIterator[Json], on_text: OnText) -> Json | None:
        response = None
        async for event in events:
            kind = event.get("type")
            if kind == "response.output_text.delta":
                on_text(event["delta"])
            elif kind in _LAST_EVENTS:
                response = event["response"]
            elif kind == "error" or event.get("error"):
                raise ReportedError(event.get("error") or event)
        return response

    def reply(self, target: Target, response: Json) -> Reply:
        status = response.get("status") or "completed"
        if response.get("error") or status not in ("completed", "incomplete"):
            raise ReportedError(response.get("error") or status)
        items, usage = response["output"], _usage(response.get("usage") or {})
        messages = [item for item in items if item["type"] == "message"]
        # Commentary is what a model says on its way to the answer.
        answers = [item for item in messages if item.get("phase") != "commentary"] or messages
        parts = [part for item in answers for part in item["content"]]
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        reason = (response.get("incomplete_details") or {}).get("reason")
        if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
            return Reply(text, [], "refused", usage)
        # llama.cpp calls a response completed even when the limit ended it.
        if status == "incomplete" or usage.output_tokens == target.max_output_tokens:
            return Reply(text, [], "cut_off", usage)
        calls = [
            ToolCall(item["call_id"], item["name"], item["arguments"] or "{}")
            for item in items
            if item["type"] == "function_call"
        ]
        # Reasoning matters only until the turn ends, so a final answer is replayed as its text.
        return Reply(
            text, calls, "tool_calls" if calls else "done", usage, items if calls else None
        )


def _usage(reported: Json) -> Usage:
    details = reported.get("input_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    uncached = max((reported.get("input_tokens") or 0) - read - written, 0)
    return Usage(uncached, reported.get("output_tokens") or 0, read, written)


def _items(message: Message, target: Target) -> list[Json]:
    if isinstance(message, UserText):
        return [{"type": "message", "role": "user", "content": message.text}]
    if isinstance(message, ToolResult):
        return [
            {"type": "function_call_output", "call_id": message.call_id, "output": message.text}
        ]
    if message.native and message.origin == target.origin:
        return message.native
    said = [{"type": "message", "role": "assistant", "content": message.text}]
    return (said if message.text else []) + [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in message.tool_calls
    ]
