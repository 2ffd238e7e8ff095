"""Conversations on a model with no tool calling, and on the real local model."""

import pytest

from tests.agents.test_chats import chat, last_prompt
from tests.support.callers import routine_yaml
from tests.support.llama import real_model

CALLS = '[[say:{"tool": "run__report", "arguments": {}}]]'
REPORT = routine_yaml([{"value": "[[say:All is well.]]"}], "report")


def test_an_alias_for_text_only_gets_its_tools_in_the_prompt(owner, model, hire):
    owner.use_model(model, text_only=True)
    hire("clerk", routines=[owner.publish(REPORT)])

    said = chat(owner, CALLS, agent_id="clerk")

    assert (said["reply"], said["tool_calls"][0]["name"]) == ("All is well.", "run__report")
    (_, system), (_, transcript) = last_prompt(model)
    assert ('"name":"run__report"' in system, transcript.count("<turn")) == (True, 3)
    assert model.stats()["tools_offered"] == []
    assert "run__report" in str(model.requests()[-1]["body"]["response_format"])


def test_only_staff_can_enable_the_hosts_program(owner):
    refusal = owner.refusal("save_model_provider", provider_id="host", kind="claude_code")

    assert refusal["code"] == "forbidden"


@pytest.mark.timeout(600)
@pytest.mark.long
def test_the_real_model_calls_a_tool_in_a_conversation(sayso, owner, hire):
    inputs = {"city": {"type": "string"}}
    owner.publish(routine_yaml([{"value": "Sunny in {input.city}."}], "weather", inputs=inputs))
    hire("guide", routines=["weather"], memory=False, max_turns=2)

    with real_model() as llama:
        owner.use_model(llama, max_output_tokens=60)
        said = chat(owner, "Look up Kyiv.", agent_id="guide", wait_seconds=300)

    [call] = said["tool_calls"]
    assert (call["name"], said["status"]) == ("run__weather", "answered")
    assert call["result"] == f"Sunny in {call['arguments']['city']}."
    assert "sunny" in said["reply"].lower()  # Only the tool's result has that word.
