import json

import pytest

from agents.providers.connection import list_models
from agents.providers.messages import Prompt, ToolResult, ToolSpec, UserText
from tests.agents.providers.conftest import model_at
from tests.support.llama import real_model

pytestmark = pytest.mark.long

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


@pytest.fixture(scope="module")
def llama():
    with real_model() as served:
        yield served


@pytest.fixture
def model(llama, kind, settings):
    settings.ALLOW_PRIVATE = [llama.address]
    return model_at(llama.url, kind, name=llama.name, key="", max_output_tokens=40)


async def test_it_lists_its_model(model):
    assert await list_models(model.endpoint) == [model.name]


async def test_it_answers_within_the_ceiling(model, on_text):
    call = model.prepare(Prompt("Be brief.", [UserText("Say hello.")]))

    reply = await call.send(on_text)

    assert reply.text
    assert not reply.usage.estimated
    assert 0 < reply.usage.output_tokens <= 40
    assert 0 < model.cost(reply.usage) <= call.ceiling


async def test_it_takes_its_own_reply_back(model):
    history = [UserText("Name a colour.")]
    history += [await model.prepare(Prompt("", history)).send(), UserText("Name another.")]

    reply = await model.prepare(Prompt("", history)).send()

    assert reply.usage.all_input_tokens > history[1].usage.all_input_tokens


async def test_a_long_answer_is_reported_as_cut_off(model, on_text):
    prompt = Prompt("", [UserText("Write a long story about a lighthouse, in ten chapters.")])

    reply = await model.prepare(prompt).send(on_text)

    assert (reply.stop, reply.usage.output_tokens) == ("cut_off", 40)


async def test_it_calls_a_tool_and_takes_the_result(model, on_text):
    tools, history = [ToolSpec("look_up", "Look up a city.", CITY)], [UserText("Look up Kyiv.")]

    first = await model.prepare(Prompt("", history, tools)).send(on_text)
    history += [first, *(ToolResult(call.id, "It is sunny.") for call in first.tool_calls)]
    second = await model.prepare(Prompt("", history, tools)).send(on_text)

    assert first.tool_calls[0].name == "look_up"
    assert isinstance(json.loads(first.tool_calls[0].arguments), dict)
    assert second.usage.all_input_tokens > first.usage.all_input_tokens


async def test_it_accepts_an_output_schema(model):
    schema = CITY | {"properties": {"city": {"type": "string", "enum": ["Lima", "Oslo"]}}}

    reply = await model.prepare(Prompt("", [UserText("Pick a city.")], (), schema)).send()

    assert reply.text
    # In the other formats, llama.cpp takes a schema without enforcing it.
    if model.kind == "openai_compatible":
        assert json.loads(reply.text)["city"] in ("Lima", "Oslo")
