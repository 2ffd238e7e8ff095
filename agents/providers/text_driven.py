"""Models that are reached only by text. History and tools become one prompt, and the reply is
either the answer or the next tool to call."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from pydantic_core import from_json, to_json

from agents.providers.adapter import PreparedCall
from agents.providers.messages import Json, Message, OnText, Prompt, Reply, ToolCall, UserText
from connectors.tools import arguments_schema
from sayso.errors import Invalid
from sayso.schemas import read_structured

_HOW = """\
You have the tools listed below. Reply with one JSON object and nothing else: either
{"tool": NAME, "arguments": OBJECT} to call one tool, whose result you will then be shown, or
{"answer": TEXT} with your finished reply."""
_TRANSCRIPT = "The conversation comes as <turn> elements. Write only the assistant's next turn."
_OUR_TAG = re.compile(r"<(?=\s*/?\s*turn\b)", re.IGNORECASE)
# Looser than what is asked for, so that the agent's loop can tell the model of its mistakes.
_CHOICE = {
    "type": "object",
    "anyOf": [
        {"required": ["tool", "arguments"], "properties": {"tool": {"type": "string"}}},
        {"required": ["tool"], "properties": {"tool": {"type": "string"}}, "maxProperties": 1},
        {"required": ["answer"], "maxProperties": 1},
    ],
}


class TextCall:
    def __init__(self, prompt: Prompt, prepare: Callable[[Prompt], PreparedCall]) -> None:
        self._has_tools, self._call_id = bool(prompt.tools), f"call_{len(prompt.messages)}"
        self._call = prepare(render(prompt))
        self.ceiling, self.most_tokens = self._call.ceiling, self._call.most_tokens

    async def send(self, on_text: OnText | None = None) -> Reply:
        if not self._has_tools:
            return await self._call.send(on_text)
        reply = await self._call.send(on_text and _answer_only(on_text))
        reply = replace(reply, native=None)
        if reply.stop != "done":
            return reply
        try:
            choice = read_structured(reply.text, _CHOICE)
        except Invalid:
            return reply  # It answered in plain words.
        if "tool" not in choice:
            answer = choice["answer"]
            return replace(reply, text=answer if isinstance(answer, str) else _json(answer))
        call = ToolCall(self._call_id, choice["tool"], _json(choice.get("arguments") or {}))
        return replace(reply, text="", tool_calls=[call], stop="tool_calls")


def render(prompt: Prompt) -> Prompt:
    turns = (
        f'<turn by="{speaker}">\n{_OUR_TAG.sub("&lt;", text)}\n</turn>'
        for message in prompt.messages
        for speaker, text in _turns(message, bool(prompt.tools))
    )
    system, schema = [prompt.system, _TRANSCRIPT], prompt.output_schema
    if prompt.tools:
        system += [_HOW, "\n".join(map(_json, prompt.tools))]
        names = {"type": "string", "enum": [tool.name for tool in prompt.tools]}
        call = _object(tool=names, arguments={"type": "object"})
        schema = {"anyOf": [call, _object(answer={"type": "string"})]}
    whole = "\n\n".join(filter(None, system))
    return Prompt(whole, [UserText("\n".join(turns))], (), schema, bool(prompt.tools))


def _turns(message: Message, has_tools: bool) -> Iterator[tuple[str, str]]:
    """Earlier replies are shown in the form that the next must take."""
    if isinstance(message, UserText):
        yield "user", message.text
    elif not isinstance(message, Reply):
        yield "tool, which failed" if message.is_error else "tool", message.text
    elif not message.tool_calls:
        yield "assistant", _json({"answer": message.text}) if has_tools else message.text
    else:
        for call in message.tool_calls:
            yield "assistant", f'{{"tool":{_json(call.name)},"arguments":{call.arguments}}}'


def _answer_only(on_text: OnText) -> OnText:
    """Pass on the answer as it grows inside its JSON, and nothing of a tool call."""
    written, passed = "", 0

    def hear(text: str) -> None:
        nonlocal written, passed
        written += text
        with suppress(ValueError):
            so_far = from_json(written, allow_partial="trailing-strings")
            answer = so_far.get("answer") if isinstance(so_far, dict) else None
            if isinstance(answer, str) and len(answer) > passed:
                on_text(answer[passed:])
                passed = len(answer)

    return hear


def _object(**fields: Json) -> Json:
    return arguments_schema(fields, list(fields))


def _json(value: object) -> str:
    return to_json(value).decode()
