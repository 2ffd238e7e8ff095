import json

import pytest

from agents.providers.messages import Prompt, Reply, ToolCall, ToolResult, ToolSpec, Usage, UserText
from agents.providers.model import ADAPTERS
from tests.agents.providers.conftest import KEY, model_at

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = ToolSpec("weather", "The weather in a city.", CITY)
CALL_WEATHER = UserText('[[tool:weather:{"city": "Київ"}]]')
only_anthropic = pytest.mark.parametrize("kind", ["anthropic"], indirect=True)


def saying(text, **options):
    return Prompt("Be brief.", [UserText(text)], **options)


def last_body(server):
    return json.dumps(server.requests()[-1]["body"])


async def test_a_reply_has_its_text_and_usage(model, server, on_text):
    reply = await model.prepare(saying("héllo [[usage:7:3]]")).send(on_text)

    assert reply == Reply("echo: héllo ", [], "done", Usage(7, 3))
    assert "Be brief." in last_body(server)


async def test_text_arrives_in_pieces_when_it_is_listened_for(model):
    pieces = []

    await model.prepare(saying("[[say:abcd]]")).send(pieces.append)

    assert pieces == ["ab", "cd"]


async def test_a_journalled_tool_call_is_replayed_with_its_reasoning(model, server, on_text):
    first = await model.prepare(Prompt("", [CALL_WEATHER], [WEATHER])).send(on_text)
    [call] = first.tool_calls
    restored = Reply.from_json(json.loads(json.dumps(first.as_json())))
    history = [CALL_WEATHER, restored, ToolResult(call.id, "sunny")]

    second = await model.prepare(Prompt("", history, [WEATHER])).send(on_text)

    assert (first.stop, call.name) == ("tool_calls", "weather")
    assert json.loads(call.arguments) == {"city": "Київ"}
    assert restored == first
    assert (second.text, second.stop) == ("sunny", "done")
    assert "sealed-1" in last_body(server)


@pytest.mark.parametrize("kind", ["openai_compatible"], indirect=True)
async def test_reasoning_that_came_in_pieces_goes_back_whole(model, on_text):
    reply = await model.prepare(Prompt("", [CALL_WEATHER], [WEATHER])).send(on_text)

    [detail] = reply.native[0]["reasoning_details"]
    assert reply.native[0]["reasoning"] == detail["text"] == "A tool will help."
    assert detail["signature"] == "sealed-1"


@pytest.mark.parametrize("kind", ["openai_compatible"], indirect=True)
async def test_a_conversation_goes_on_after_malformed_arguments(model, on_text):
    asking = UserText("[[tool:weather:{city]]")
    first = await model.prepare(Prompt("", [asking], [WEATHER])).send(on_text)
    history = [asking, first, ToolResult(first.tool_calls[0].id, "not JSON", is_error=True)]

    second = await model.prepare(Prompt("", history, [WEATHER])).send(on_text)

    assert first.tool_calls == [ToolCall("call_1", "weather", "{city")]
    assert second.text == "not JSON"


@pytest.mark.parametrize("kind", ["openai"], indirect=True)
async def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning_again(server, kind):
    model = model_at(server.url, kind, name="gpt-4.1")

    replies = [await model.prepare(saying(n, output_schema=CITY)).send() for n in "12"]

    assert [reply.text for reply in replies] == ["echo: 1", "echo: 2"]
    assert "json_schema" in last_body(server)


@pytest.mark.parametrize(
    "parameters",
    [
        {"type": "object"},
        {"oneOf": [CITY, {"$ref": "#/$defs/zip"}], "$defs": {"zip": {"properties": {"zip": {}}}}},
        CITY | {"anyOf": [{"required": ["city"]}, {"$ref": "#"}]},
        {"type": "object", "properties": {"city": {"type": "array"}, "zip": True}},
    ],
)
async def test_any_schema_of_a_tool_is_offered_in_a_form_that_is_taken(model, server, parameters):
    reply = await model.prepare(saying("hi", tools=[ToolSpec("t", "", parameters)])).send()

    assert reply.text == "echo: hi"
    for name in ("city", "zip"):
        assert (name in last_body(server)) == (name in str(parameters))


@only_anthropic
async def test_a_turn_goes_on_without_its_thinking_after_the_system_prompt_changes(model, server):
    first = await model.prepare(Prompt("It is Monday.", [CALL_WEATHER], [WEATHER])).send()
    history = [CALL_WEATHER, first, ToolResult(first.tool_calls[0].id, "sunny")]

    second = await model.prepare(Prompt("It is Tuesday.", history, [WEATHER])).send()

    assert second.text == "sunny"
    assert "sealed" not in last_body(server)


@pytest.mark.parametrize("next_kind", ADAPTERS)
async def test_a_turn_goes_on_after_its_alias_moves_to_another_model(model, server, next_kind):
    first = await model.prepare(Prompt("", [CALL_WEATHER], [WEATHER])).send()
    history = [CALL_WEATHER, first, ToolResult(first.tool_calls[0].id, "sunny")]
    other = model_at(server.url, next_kind, name="other")

    second = await other.prepare(Prompt("", history, [WEATHER])).send()

    assert second.text == "sunny"
    assert "sealed" not in last_body(server)


async def test_a_later_message_follows_an_earlier_reply_even_an_empty_one(model):
    opening = UserText("[[say:x]][[then:mended]]")
    first = await model.prepare(Prompt("", [opening])).send()
    empty = Reply("", [], "done", Usage())

    second = await model.prepare(Prompt("", [opening, first, UserText("Again.")])).send()
    third = await model.prepare(Prompt("", [UserText("a"), empty, UserText("b")])).send()

    assert (first.text, second.text, third.stop) == ("x", "mended", "done")


@pytest.mark.parametrize("stop", ["refused", "cut_off"])
async def test_a_reply_that_did_not_finish_says_so(model, stop, on_text):
    reply = await model.prepare(saying(f"[[say:partly]][[stop:{stop}]]")).send(on_text)

    assert (reply.stop, reply.text) == (stop, "partly")


async def test_a_tool_call_that_was_cut_off_is_not_offered_for_running(model, on_text):
    prompt = saying(CALL_WEATHER.text + "[[stop:cut_off]]", tools=[WEATHER])

    reply = await model.prepare(prompt).send(on_text)

    assert (reply.stop, reply.tool_calls, reply.native) == ("cut_off", [], None)


@only_anthropic
async def test_a_paused_turn_finishes_when_it_is_sent_back(model):
    opening = UserText("[[stop:paused]]")
    first = await model.prepare(Prompt("", [opening])).send()

    second = await model.prepare(Prompt("", [opening, first])).send()

    assert (first.stop, second.stop) == ("paused", "done")


@only_anthropic
async def test_a_long_anthropic_answer_is_streamed_unasked(server, kind):
    model = model_at(server.url, kind, max_output_tokens=64_000)

    reply = await model.prepare(saying("hi")).send()

    assert reply.text == "echo: hi"
    assert server.requests()[0]["body"]["stream"] is True


async def test_cached_tokens_are_counted_and_priced_apart(model, on_text):
    reply = await model.prepare(saying("[[usage:5:7:100:20]]")).send(on_text)

    assert reply.usage == Usage(5, 7, cache_read_tokens=100, cache_write_tokens=20)
    assert model.cost(reply.usage) == 5 * 2 + 7 * 10 + 100 * 1 + 20 * 3


async def test_a_server_that_reports_no_usage_is_charged_an_estimate(model, on_text):
    call = model.prepare(saying("[[usage:none]]" + "long " * 500))

    reply = await call.send(on_text)

    assert Reply.from_json(reply.as_json()).usage.estimated
    assert 0 < model.cost(reply.usage) <= call.ceiling


async def test_the_ceiling_covers_a_token_for_every_byte_and_the_longest_answer(model):
    text = "字" * 5000
    worst = Usage(cache_write_tokens=len(text.encode()), output_tokens=model.max_output_tokens)

    assert model.cost(worst) < model.prepare(saying(text)).ceiling < 1.1 * model.cost(worst)


async def test_an_ordinary_schema_is_closed_and_enforced(model, server):
    await model.prepare(saying("hi", output_schema=CITY)).send()

    assert json.dumps(CITY | {"additionalProperties": False}) in last_body(server)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"type": "string"}},
        {"type": "object"},
        CITY | {"additionalProperties": True},
        CITY | {"properties": {"city": {"oneOf": [{"type": "string"}, {"type": "null"}]}}},
        CITY | {"properties": {"city": {"type": "array"}}},
        CITY | {"properties": {"city": True}},
    ],
)
async def test_a_loose_schema_is_not_sent_to_be_enforced(model, server, schema):
    await model.prepare(saying("hi", output_schema=schema)).send()

    assert "json_schema" not in last_body(server)


async def test_a_model_that_takes_no_schema_is_asked_without_and_remembered(model, server):
    refusing = "[[fail:400:1]][[error:this output format is not supported]]"

    reply = await model.prepare(saying(refusing, output_schema=CITY)).send()
    await model.prepare(saying("next", output_schema=CITY)).send()

    assert reply.stop == "done"
    assert ["json_schema" in str(r["body"]) for r in server.requests()] == [True, False, False]


@pytest.mark.parametrize("key", [KEY, ""])
async def test_the_hosts_own_sdk_settings_are_never_used(server, kind, key, monkeypatch):
    for maker in ("OPENAI", "ANTHROPIC"):
        for name in ("API_KEY", "ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"{maker}_{name}", "hosts-own")
        monkeypatch.setenv(f"{maker}_BASE_URL", f"{server.url}/hosts-own")
        monkeypatch.setenv(f"{maker}_CUSTOM_HEADERS", "X-A: hosts-own\nAuthorization: hosts-own")
    server.configure(api_key=None)

    await model_at(server.url, kind, key=key).prepare(saying("hi")).send()

    [request] = server.requests()
    assert "hosts-own" not in str(request)
    assert (KEY in str(request["headers"])) == bool(key)
