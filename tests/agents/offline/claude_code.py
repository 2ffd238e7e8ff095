"""The real `claude` as a provider. test_text_driven.py runs these, with only loopback in reach."""

import json
from contextlib import suppress

import psutil
import pytest

from tests.agents.test_chats import chat
from tests.agents.test_other_brains import CALLS, REPORT
from tests.mcp_gateway.offline.programs import Shell
from tests.support.installation import Installation, eventually, free_port


@pytest.fixture(scope="module")
def sayso(tmp_path_factory, _model_server):
    host = Shell(tmp_path_factory.mktemp("host")).environment
    host |= {"SAYSO_ALLOW_PRIVATE": _model_server.address, "HOST_SECRET": "the host's own"}
    with Installation(tmp_path_factory.mktemp("sayso"), environment=host) as installation:
        yield installation
        assert "Traceback" not in installation.log(), installation.log()


@pytest.fixture
def owner(sayso, model):
    staff = sayso.new_owner(staff=True)
    staff.use_model(model, "claude_code", max_output_tokens=300)
    return staff


def programs(sayso):
    found = []
    for child in psutil.Process(sayso.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * ("--safe-mode" in child.cmdline())
    return found


def test_it_calls_saysos_tools_has_none_of_its_own_and_is_metered(owner, model, hire):
    hire("clerk", routines=[owner.publish(REPORT)])

    said = chat(owner, CALLS + "[[usage:1000:100]]", agent_id="clerk")

    assert (said["reply"], said["tool_calls"][0]["name"]) == ("All is well.", "run__report")
    spend, request = owner.call("get_spend"), model.requests()[-1]
    assert (spend["day_spent"], spend["reserved"]) == (0.0022, 0)
    assert (model.stats()["calls"], model.stats()["tools_offered"]) == (2, [])
    assert (request["headers"]["x-api-key"], request["body"]["max_tokens"]) == ("sk-test", 300)


def test_a_path_in_a_message_stays_text(owner, model, tmp_path):
    (tmp_path / "notes.txt").write_text("only for the host")

    assert chat(owner, f"See @{tmp_path}/notes.txt please")["status"] == "answered"
    assert "only for the host" not in json.dumps(model.requests())


def test_it_has_a_bare_environment_and_is_killed_when_stopped(sayso, owner, model):
    said = chat(owner, "[[sleep:100000]]", wait_seconds=0)
    eventually(lambda: model.stats()["in_flight"])
    [program] = programs(sayso)
    assert not {"HOST_SECRET", "SAYSO_HOME"} & program.environ().keys()

    owner.call("stop_chat_turn", conversation_id=said["conversation_id"])

    eventually(lambda: not programs(sayso))


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("[[fail:401:9]]", "provider_key"),
        (
            "[[fail:400:9]][[error:You have reached your specified API usage limits.]]",
            "provider_quota",
        ),
        ("[[stop:cut_off]]", "cut_off"),
    ],
)
def test_a_fault_is_named(owner, message, code):
    assert chat(owner, message)["error"]["code"] == code


def test_a_passing_fault_is_tried_again(owner):
    assert chat(owner, "[[fail:500:1]][[say:Back.]]")["reply"] == "Back."


def test_the_address_guard_applies(owner, model):
    owner.use_model(model, "claude_code", {"base_url": f"http://127.0.0.1:{free_port()}"})

    assert chat(owner, "hi")["error"]["code"] == "blocked_address"


def test_with_no_key_and_no_sign_in_it_says_so(owner, model):
    owner.use_model(model, "claude_code", {"base_url": "", "api_key": ""})

    assert "is not signed in" in chat(owner, "hi")["reply"]
