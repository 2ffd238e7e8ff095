"""OpenAI's Chat Completions format, which nearly every other model server speaks too."""

from collections.abc import AsyncIterator
from itertools import groupby
from typing import ClassVar
from uuid import uuid4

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

# Some servers refuse a tool's result unless the reasoning behind the call comes back with it.
_REASONING_TEXTS = ("reasoning", "reasoning_content")
_REASONING_FIELDS = (*_REASONING_TEXTS, "reasoning_details")


class ChatCompletions:
    path: ClassVar[str] = "/chat/completions"
    stream_fields: ClassVar[Json] = {"stream": True, "stream_options": {"include_usage": True}}

    def request(self, target: Target, prompt: Prompt) -> Json:
        messages = [_message(message, target) for message in prompt.messages]
        if prompt.system:
            messages.insert(0, {"role": "system", "content": prompt.system})
        # OpenAI's newer models refuse the old name; other servers may ignore the new one.
        is_openai = "//api.openai.com/" in target.base_url or ".azure.com/" in target.base_url
        limit = "max_completion_tokens" if is_openai else "max_tokens"
        body: Json = {"model": target.name, "messages": messages, limit: target.max_output_tokens}
        if prompt.tools:
            functions = (
                {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": as_parameters(tool.parameters),
                }
                for tool in prompt.tools
            )
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        return body

    def output_format(self, prompt: Prompt, schema: Json) -> Json:
        # Local servers enforce a schema with a grammar, which would rule out calling a tool.
        closed = None if prompt.tools else enforceable(schema, optional_fields=False, bounds=True)
        if closed is None and not prompt.plain_schema:
            return {}
        described = {"name": "output", "schema": closed or schema, "strict": bool(closed)}
        return {"response_format": {"type": "json_schema", "json_schema": described}}

    def must_stream(self, target: Target) -> bool:
        return False

    async def assemble(self, events: AsyncIterator[Json], on_text: OnText) -> Json | None:
        texts: dict[str, list[str]] = {n: [] for n in ("content", "refusal", *_REASONING_TEXTS)}
        calls: dict[object, Json] = {}
        arguments: dict[object, list[str]] = {}
        details: list[Json] = []
        finish = usage = server = None
        async for event in events:
            if event.get("error"):
                raise ReportedError(event["error"])
            usage = event.get("usage") or usage
            server = server or event.get("system_fingerprint")
            for choice in event.get("choices") or ():
                finish = choice.get("finish_reason") or finish
                delta = choice.get("delta") or {}
                for name, parts in texts.items():
                    parts.append(delta.get(name) or "")
                if delta.get("content"):
                    on_text(delta["content"])
                details += delta.get("reasoning_details") or ()
                for part in delta.get("tool_calls") or ():
                    index = part.pop("index", part.get("id"))
                    calls.setdefault(index, part)
                    piece = (part.get("function") or {}).get("arguments") or ""
                    arguments.setdefault(index, []).append(piece)
        if finish is None:
            return None
        for index, call in calls.items():
            call["function"]["arguments"] = "".join(arguments[index])
        message: Json = {name: "".join(parts) for name, parts in texts.items()}
        message |= {"tool_calls": list(calls.values()), "reasoning_details": _joined(details)}
        choices = [{"message": message, "finish_reason": finish}]
        return {"choices": choices, "usage": usage, "system_fingerprint": server}

    def reply(self, target: Target, response: Json) -> Reply:
        if response.get("error"):
            raise ReportedError(response["error"])
        choice = response["choices"][0]
        message, finish = choice["message"], choice.get("finish_reason")
        # vLLM gives "abort" with whatever was written when its engine stopped.
        if finish in ("error", "abort"):
            raise ReportedError(choice.get("error") or finish)
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        usage = _usage(response.get("usage") or {})
        stop: Stop = "done"
        if finish == "content_filter" or message.get("refusal"):
            stop = "refused"
        elif finish in ("length", "repetition"):
            stop = "cut_off"
        calls_tools = stop == "done" and message.get("tool_calls")
        reply = _tool_reply(message, text, usage) if calls_tools else Reply(text, [], stop, usage)
        reply.may_have_skipped = response.get("system_fingerprint") == "fp_ollama"
        return reply


def _joined(details: list[Json]) -> list[Json]:
    """OpenRouter streams a thought in pieces, and its signature holds only for the whole."""
    whole: list[Json] = []
    for kind, run in groupby(details, lambda detail: (detail.get("type"), detail.get("index"))):
        pieces = list(run)
        if kind[0] == "reasoning.text":
            given = {name: part for piece in pieces for name, part in piece.items() if part}
            text = "".join(piece.get("text") or "" for piece in pieces)
            pieces = [pieces[0] | given | {"text": text}]
        whole += pieces
    return whole


def _sent_back(call: ToolCall) -> str:
    return call.arguments if readable_arguments(call.arguments) else "{}"


def _tool_reply(message: Json, text: str, usage: Usage) -> Reply:
    calls = []
    for call in message["tool_calls"]:
        call["id"] = call.get("id") or f"call_{uuid4().hex}"
        function = call["function"]
        calls.append(ToolCall(call["id"], function["name"], function.get("arguments") or "{}"))
        function["arguments"] = _sent_back(calls[-1])
    native = {"role": "assistant", "content": text or None, "tool_calls": message["tool_calls"]}
    native |= {name: message[name] for name in _REASONING_FIELDS if message.get(name)}
    return Reply(text, calls, "tool_calls", usage, [native])


def _usage(reported: Json) -> Usage:
    details = reported.get("prompt_tokens_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    prompt = reported.get("prompt_tokens") or 0
    # Some servers count reasoning in the total only, and still charge for it.
    output = max(
        reported.get("completion_tokens") or 0, (reported.get("total_tokens") or 0) - prompt
    )
    return Usage(max(prompt - read - written, 0), output, read, written)


def _message(message: Message, target: Target) -> Json:
    if isinstance(message, UserText):
        return {"role": "user", "content": message.text}
    if isinstance(message, ToolResult):
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if message.native and message.origin == target.origin:
        return message.native[0]
    written: Json = {"role": "assistant", "content": message.text}
    if message.tool_calls:
        written["tool_calls"] = [
            {
                "id": c.id,
                "type": "function",
                "function": {"name": c.name, "arguments": _sent_back(c)},
            }
            for c in message.tool_calls
        ]
    return written
