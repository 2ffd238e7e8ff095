"""The adapters are tested on the scripted server, so it is held to the SDKs' own types."""

import anthropic
import openai
import pytest

from tests.agents.providers.conftest import KEY

STRICT = {"api_key": KEY, "_strict_response_validation": True}
TOOL = {"name": "find", "parameters": {"type": "object", "properties": {}}}
pytestmark = pytest.mark.parametrize(
    "text", ["hi", '[[tool:find:{"a": 1}]]', "[[stop:refused]]", "[[stop:cut_off]]"]
)


def test_chat_completions_fit_the_sdk(server, text):
    request = {"model": "mock", "messages": [{"role": "user", "content": text}]}
    request["tools"] = [{"type": "function", "function": TOOL}]
    with openai.OpenAI(base_url=server.url, **STRICT) as client:
        whole = client.chat.completions.create(**request)
        chunks = list(client.chat.completions.create(**request, stream=True))

    assert chunks[-1].choices[0].finish_reason == whole.choices[0].finish_reason


def test_responses_fit_the_sdk(server, text):
    request = {"model": "mock", "input": text, "tools": [{"type": "function", **TOOL}]}
    with openai.OpenAI(base_url=server.url, **STRICT) as client:
        whole = client.responses.create(**request)
        events = list(client.responses.create(**request, stream=True))

    assert events[-1].type == f"response.{whole.status}"


def test_messages_fit_the_sdk(server, text):
    request = {"model": "mock", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    request["tools"] = [{"name": "find", "input_schema": {"type": "object", "properties": {}}}]
    with anthropic.Anthropic(base_url=f"http://{server.address}", **STRICT) as client:
        whole = client.messages.create(**request)
        with client.messages.stream(**request) as stream:
            streamed = stream.get_final_message()

    assert (streamed.stop_reason, streamed.usage) == (whole.stop_reason, whole.usage)
