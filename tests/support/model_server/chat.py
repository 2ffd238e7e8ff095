"""Chat Completions. A tool call comes with reasoning, as it does from OpenRouter."""

import json
import time

from tests.support.model_server.script import (
    Answer,
    Conversation,
    Json,
    check_parameters,
    openai_error,
    text_of,
)

PATH = "/v1/chat/completions"
FINISH = {"cut_off": "length", "abort": "abort"}
THOUGHT = "A tool will help."
error = openai_error


def read(body: Json) -> Conversation:
    offered = [tool["function"]["name"] for tool in body.get("tools") or ()]
    conversation = Conversation([], [], offered, 0)
    for tool in body.get("tools") or ():
        check_parameters(tool["function"]["parameters"])
    for message in body["messages"]:
        for call in message.get("tool_calls") or ():
            json.loads(call["function"]["arguments"])  # As Ollama does, to fill its template.
        text = text_of(message.get("content"))
        conversation.characters += len(text)
        if message["role"] == "user":
            conversation.user_messages.append(text)
            conversation.results.clear()
        elif message["role"] == "tool":
            conversation.results.append(text)
    return conversation


def whole(body: Json, answer: Answer) -> Json:
    message: Json = {"role": "assistant", "content": None}
    if answer.tool:
        function = {"name": answer.tool[0], "arguments": answer.tool[1]}
        call = {"id": f"call_{answer.number}", "type": "function", "function": function}
        message |= {"tool_calls": [call], "reasoning": THOUGHT}
        sealed = {"text": THOUGHT, "signature": f"sealed-{answer.number}"}
        message["reasoning_details"] = [{"type": "reasoning.text", "index": 0, **sealed}]
    else:
        message["refusal" if answer.stop == "refused" else "content"] = answer.text
    finish = FINISH.get(answer.stop, "tool_calls" if answer.tool else "stop")
    completion = {
        "id": f"chatcmpl-{answer.number}",
        "created": int(time.time()),
        "model": body.get("model"),
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    if ":" in str(body.get("model")):
        completion["system_fingerprint"] = "fp_ollama"
    if answer.usage:
        uncached, output, read, written = answer.usage
        prompt = uncached + read + written
        usage: Json = {"prompt_tokens": prompt, "completion_tokens": output}
        usage["total_tokens"] = prompt + output
        if read or written:
            usage["prompt_tokens_details"] = {"cached_tokens": read, "cache_write_tokens": written}
        completion["usage"] = usage
    return completion


def stream(body: Json, answer: Answer) -> list[str]:
    head = whole(body, answer) | {"object": "chat.completion.chunk"}
    [choice], usage = head.pop("choices"), head.pop("usage", None)
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    if answer.tool:
        [call], [detail] = (choice["message"][n] for n in ("tool_calls", "reasoning_details"))
        deltas += [
            {"reasoning": piece, "reasoning_details": [detail | {"text": piece, "signature": None}]}
            for piece in (THOUGHT[:6], THOUGHT[6:])
        ]
        deltas.append({"reasoning_details": [detail | {"text": ""}]})
        call["function"]["arguments"] = ""
        parts = [call, *({"function": {"arguments": half}} for half in answer.halves)]
        deltas += [{"tool_calls": [{"index": 0, **part}]} for part in parts]
    else:
        name = "refusal" if answer.stop == "refused" else "content"
        deltas += [{name: half} for half in answer.halves]
    steps = [*((delta, None) for delta in deltas), ({}, choice["finish_reason"])]
    chunks = [{**head, "choices": [{"index": 0, "delta": d, "finish_reason": f}]} for d, f in steps]
    if usage and (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({**head, "choices": [], "usage": usage})
    return [*(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), "data: [DONE]\n\n"]
