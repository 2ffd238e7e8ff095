"""Anthropic Messages. A tool call comes with a thinking block, as it does from a thinking model."""

import json
from zlib import crc32

from tests.support.model_server.script import Answer, Conversation, Json, check_parameters, text_of

PATH = "/v1/messages"
STOP_REASONS = {"cut_off": "max_tokens", "refused": "refusal", "paused": "pause_turn"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def error(status: int, message: str) -> Json:
    kind = ERROR_TYPES.get(status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def seal(body: Json) -> str:
    """A thinking block is valid only under the system prompt that it was written under."""
    return f"{crc32(text_of(body.get('system')).encode()):x}"


def read(body: Json) -> Conversation:
    if body["max_tokens"] < 1:
        raise ValueError("max_tokens must be positive")
    offered = [tool["name"] for tool in body.get("tools") or ()]
    conversation = Conversation([], [], offered, len(text_of(body.get("system"))))
    for tool in body.get("tools") or ():
        check_parameters(tool["input_schema"])
    called: set[str] = set()
    for message in body["messages"]:
        blocks = message["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        if not blocks or any(block.get("text") == "" for block in blocks):
            raise ValueError("content must not be empty")
        if not all(b["signature"].endswith(seal(body)) for b in blocks if "signature" in b):
            raise ValueError("Invalid `signature` in `thinking` block. It is bound elsewhere.")
        results = {
            b["tool_use_id"]: text_of(b.get("content")) for b in blocks if "tool_use_id" in b
        }
        if results.keys() != called:
            raise ValueError("each tool_use needs its tool_result in the next message")
        called = {block["id"] for block in blocks if block["type"] == "tool_use"}
        conversation.results += results.values()
        conversation.characters += len(text_of(blocks)) + sum(map(len, results.values()))
        conversation.resumes_reply = message["role"] == "assistant"
        if message["role"] == "user" and not results:
            conversation.user_messages.append(text_of(blocks))
            conversation.results.clear()
    return conversation


def whole(body: Json, answer: Answer) -> Json:
    number = answer.number
    content: list[Json] = [{"type": "text", "text": answer.text}]
    if answer.tool:
        name, arguments = answer.tool
        content = [
            {
                "type": "thinking",
                "thinking": "A tool will help.",
                "signature": f"sealed-{number}-{seal(body)}",
            },
            {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": name,
                "input": json.loads(arguments),
            },
        ]
    names = ("input", "output", "cache_read_input", "cache_creation_input")
    counts = zip(names, answer.usage or (0, 0, 0, 0), strict=True)
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": content,
        "stop_reason": STOP_REASONS.get(answer.stop, "tool_use" if answer.tool else "end_turn"),
        "stop_sequence": None,
        "usage": {f"{name}_tokens": count for name, count in counts},
    }


def stream(body: Json, answer: Answer) -> list[str]:
    message = whole(body, answer)
    usage = message["usage"]
    begun = {**message, "content": [], "stop_reason": None, "usage": usage | {"output_tokens": 0}}
    events: list[Json] = [{"type": "message_start", "message": begun}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "thinking":
            blank: Json = {"thinking": "", "signature": ""}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in blank]
        elif block["type"] == "tool_use":
            blank = {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in answer.halves]
        else:
            blank = {"text": ""}
            deltas = [{"type": "text_delta", "text": half} for half in answer.halves]
        events.append(
            {"type": "content_block_start", "index": index, "content_block": block | blank}
        )
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    output = {"output_tokens": usage["output_tokens"]}
    events += [
        {"type": "message_delta", "delta": ending, "usage": output},
        {"type": "message_stop"},
    ]
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events]
