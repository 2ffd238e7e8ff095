"""Reading directives and deciding the answer, in no provider's format."""

import contextlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]

ECHO_PREFIX = "echo: "
OPENING = re.compile(r"\[\[(sleep|say|list|fail|error|drop|tool|then|stop|usage):")
CLOSING = re.compile(r"\]\](?!\])")
DECODER = json.JSONDecoder()


@dataclass
class Script:
    """What a user message asks the server to do."""

    reply: str = ""
    sleep_ms: float = 0.0
    fail_status: int = 0
    fail_times: int = 0
    fail_message: str = ""
    drop_times: int = 0
    tools: list[tuple[str, str]] = field(default_factory=list)
    later: list[str] = field(default_factory=list)
    stop: str = "done"
    usage: str = ""


@dataclass
class Conversation:
    user_messages: list[str]
    # The tool results since the last user message.
    results: list[str]
    offered: list[str]
    characters: int
    resumes_reply: bool = False


@dataclass
class Answer:
    number: int
    text: str
    stop: str
    tool: tuple[str, str] | None = None
    # Uncached input, output, cache reads and cache writes.
    usage: tuple[int, ...] | None = None

    @property
    def halves(self) -> list[str]:
        """The text, or the tool's arguments, as a stream delivers it."""
        whole = self.tool[1] if self.tool else self.text
        return [whole[: len(whole) // 2], whole[len(whole) // 2 :]]


def argument_end(message: str, kind: str, start: int) -> int | None:
    """Find a directive's closing brackets, stepping over any inside a JSON argument."""
    if kind in ("say", "then", "tool"):
        value_at = message.find(":", start) + 1 if kind == "tool" else start
        with contextlib.suppress(ValueError):
            _, end = DECODER.raw_decode(message, value_at)
            if end > start and message.startswith("]]", end):
                return end
    closing = CLOSING.search(message, start)
    return closing.start() if closing else None


def parse_script(message: str) -> Script:
    """Read the directives in a message; a malformed one raises ValueError."""
    script, plain, position = Script(), "", 0
    reply: str | None = None
    while opening := OPENING.search(message, position):
        kind = opening[1]
        end = argument_end(message, kind, opening.end())
        if end is None:
            break
        argument = message[opening.end() : end]
        plain += message[position : opening.start()]
        position = end + 2
        match kind:
            case "sleep":
                script.sleep_ms += float(argument)
            case "say":
                reply = argument
            case "list":
                reply = json.dumps([f"item-{n}" for n in range(int(argument))])
            case "fail":
                script.fail_status, script.fail_times = map(int, argument.split(":"))
            case "error":
                script.fail_message = argument
            case "drop":
                script.drop_times = int(argument)
            case "then":
                script.later.append(argument)
            case "stop":
                script.stop = argument
            case "usage":
                script.usage = argument
            case "tool":
                name, _, arguments = argument.partition(":")
                script.tools.append((name, arguments or "{}"))
    script.reply = ECHO_PREFIX + plain + message[position:] if reply is None else reply
    return script


def script_for(user_messages: list[str]) -> Script:
    for distance, earlier in enumerate(reversed(user_messages[:-1])):
        if "[[then:" in earlier and distance < len(later := parse_script(earlier).later):
            return Script(reply=later[distance])
    return parse_script(user_messages[-1])


def answer_to(conversation: Conversation, script: Script, number: int) -> Answer:
    answer = Answer(number, script.reply, "done" if conversation.resumes_reply else script.stop)
    results = conversation.results
    if len(results) < len(script.tools):
        suffix, arguments = script.tools[len(results)]
        name = next((name for name in conversation.offered if name.endswith(suffix)), None)
        answer.text = "" if name else f"tool not offered: {suffix}"
        answer.tool = (name, arguments) if name else None
    elif script.tools:
        answer.text = "\n".join(results)
    if not script.usage:
        # Four characters count as a token.
        answer.usage = (1 + conversation.characters // 4, 1 + len(answer.text) // 4, 0, 0)
    elif script.usage != "none":
        answer.usage = (*map(int, script.usage.split(":")), 0, 0)[:4]
    return answer


def text_of(content: str | list[Json] | None) -> str:
    content = content or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def check_parameters(schema: Json) -> None:
    """What OpenAI and Anthropic ask of a tool's arguments, between them."""
    if schema.get("type") != "object" or "properties" not in schema:
        raise ValueError("object schema missing properties")
    if schema.keys() & {"oneOf", "allOf", "anyOf"}:
        raise ValueError("input_schema does not support oneOf, allOf, or anyOf at the top level")
    for argument in schema["properties"].values():
        if not isinstance(argument, dict):
            raise ValueError("cannot unmarshal bool into a property")
        if argument.get("type") == "array" and "items" not in argument:
            raise ValueError("array schema missing items")


def openai_error(status: int, message: str) -> Json:
    return {"error": {"message": message, "type": "mock_error", "code": str(status)}}
