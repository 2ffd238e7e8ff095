"""OpenAI Responses. A tool call comes with a reasoning item, as it does from a reasoning model."""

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

PATH = "/v1/responses"
error = openai_error


def read(body: Json) -> Conversation:
    if body["model"].startswith("gpt-4") and body.get("include"):
        raise ValueError("Encrypted content is not supported with this model.")
    offered = []
    for tool in body.get("tools") or ():
        if tool.get("type") == "namespace":
            offered += [f"{tool['name']}/{inner['name']}" for inner in tool["tools"]]
        elif "name" in tool:
            offered.append(tool["name"])
            if tool["type"] == "function":
                check_parameters(tool["parameters"])
    conversation = Conversation([], [], offered, len(body.get("instructions") or ""))
    items = body["input"]
    unanswered = set()
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        text = text_of(item.get("content") or item.get("output"))
        conversation.characters += len(text)
        if item.get("role") == "user":
            conversation.user_messages.append(text)
            conversation.results.clear()
        elif item.get("type") == "function_call":
            unanswered.add(item["call_id"])
        elif item.get("type") == "function_call_output":
            unanswered.remove(item["call_id"])
            conversation.results.append(text)
    if unanswered:
        raise ValueError(f"no output for the function calls {unanswered}")
    return conversation


def output_items(answer: Answer) -> list[Json]:
    number = answer.number
    status = "incomplete" if answer.stop == "cut_off" else "completed"
    if answer.tool:
        reasoning = {"type": "reasoning", "id": f"rs_{number}", "summary": []}
        call = {"type": "function_call", "id": f"fc_{number}", "call_id": f"call_{number}"}
        namespace, _, name = answer.tool[0].rpartition("/")
        if namespace:
            call["namespace"] = namespace
        return [
            {**reasoning, "encrypted_content": f"sealed-{number}"},
            {**call, "name": name, "arguments": answer.tool[1], "status": status},
        ]
    part: Json = {"type": "output_text", "text": answer.text, "annotations": []}
    if answer.stop == "refused":
        part = {"type": "refusal", "refusal": answer.text}
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": status}
    return [{**message, "content": [part]}]


def whole(body: Json, answer: Answer) -> Json:
    response = {
        "id": f"resp_{answer.number}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model"),
        "status": "completed",
        "output": output_items(answer),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }
    if answer.stop == "cut_off":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    if answer.usage:
        uncached, output, read, written = answer.usage
        response["usage"] = {
            "input_tokens": uncached + read + written,
            "input_tokens_details": {"cached_tokens": read, "cache_write_tokens": written},
            "output_tokens": output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(answer.usage),
        }
    return response


def stream(body: Json, answer: Answer) -> list[str]:
    response = whole(body, answer)
    begun = {**response, "status": "in_progress", "output": [], "usage": None}
    events: list[tuple[str, Json]] = [("created", {"response": begun})]
    for index, item in enumerate(response["output"]):
        place = {"output_index": index}
        blank = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(
            item["type"], {}
        )
        events.append(("output_item.added", {**place, "item": item | blank}))
        within = {**place, "item_id": item["id"]}
        if item["type"] == "function_call":
            kind = "function_call_arguments.delta"
            events += [(kind, {**within, "delta": half}) for half in answer.halves]
        elif item["type"] == "message":
            [part] = item["content"]
            within["content_index"] = 0
            is_text = part["type"] == "output_text"
            empty = part | {"text" if is_text else "refusal": ""}
            extra: Json = {"logprobs": []} if is_text else {}
            events.append(("content_part.added", {**within, "part": empty}))
            kind = f"{part['type']}.delta"
            events += [(kind, {**within, **extra, "delta": half}) for half in answer.halves]
            events.append(("content_part.done", {**within, "part": part}))
        events.append(("output_item.done", {**place, "item": item}))
    events.append((response["status"], {"response": response}))
    numbered = (
        {"type": f"response.{kind}", "sequence_number": number, **fields}
        for number, (kind, fields) in enumerate(events)
    )
    return [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in numbered]
