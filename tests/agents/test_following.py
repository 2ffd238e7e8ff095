"""A reply as it is written: by long poll, over a socket, and on the command line."""

import json
import os
import pty
import subprocess

import aiohttp
import pytest

from tests.agents.test_chats import chat
from tests.support.callers import routine_yaml
from tests.support.installation import eventually

ASK = {"id": "when", "ask": {"question": "Ship it?", "choices": ["now", "later"]}}
ASKS = routine_yaml([ASK, {"value": "{steps.when}"}], "confirm")


def follow(caller, said, until):
    updates, cursor = [], str(said["message_number"])
    while not (updates and until(updates[-1])):
        wanted = {"conversation_id": said["conversation_id"], "cursor": cursor, "wait_seconds": 60}
        updates.append(caller.call("follow_chat", **wanted))
        cursor = updates[-1]["cursor"]
    return updates


def on_screen(updates):
    draft = ""
    for event in (event for update in updates for event in update["events"]):
        draft = "" if event["kind"] == "reset" else draft + (event["text"] or "")
    return draft


def test_tool_calls_are_reported_with_their_arguments_and_results(owner, shop, hire):
    hire("clerk", tools=["shop.send"])

    said = chat(owner, '[[tool:send:{"to": 5}]][[tool:send:{"to": "a"}]]', agent_id="clerk")

    shown = [(call["name"], call["arguments"], call["is_error"]) for call in said["tool_calls"]]
    assert shown == [("shop__send", {"to": 5}, True), ("shop__send", {"to": "a"}, False)]
    assert said["reply"] == "\n".join(call["result"] for call in said["tool_calls"])
    latest = owner.call("get_chat", conversation_id=said["conversation_id"])["items"][0]
    assert latest["tool_calls"] == said["tool_calls"]


def test_the_text_of_a_dropped_call_is_taken_back(sayso, owner, model):
    text = "a long reply " * 100
    said = chat(owner, f"[[say:{text}]][[drop:1]]")

    rows = sayso.execute(f"""
        from sayso.runs.models import Entry
        rows = Entry.objects.filter(run__account="{owner.account_id}", key="$text")
        result = [{{"kind": r.kind, "text": r.value}} for r in rows.order_by("number")]
    """)

    assert [row["kind"] for row in rows[:3]] == ["text", "reset", "text"]
    assert (text.startswith(on_screen([{"events": rows}])), said["reply"]) == (True, text)


def test_a_long_poll_sees_a_draft_and_then_the_reply(owner, model):
    said = chat(owner, "[[say:" + "words " * 200 + "]][[drop:2]][[sleep:300]]", wait_seconds=0)

    updates = follow(owner, said, lambda update: update["messages"])

    drafts = {on_screen(updates[:count]) for count in range(len(updates))}
    [reply] = updates[-1]["messages"]
    assert drafts > {""}
    assert all(reply["text"].startswith(draft) for draft in drafts)
    assert updates[-1]["state"] == "idle"


def test_only_its_caller_follows_a_chat_and_only_from_a_real_cursor(owner):
    mine = {"conversation_id": chat(owner, "hi")["conversation_id"]}

    assert owner.new_key("chat").refusal("follow_chat", **mine)["code"] == "not_found"
    assert owner.refusal("follow_chat", **mine, cursor="x")["code"] == "invalid"


async def test_a_socket_resumes_from_its_cursor(sayso, owner, hire):
    hire("shipper", routines=[owner.publish(ASKS)])
    said = chat(owner, "[[tool:confirm:{}]]", agent_id="shipper", wait_seconds=0)
    waiting = follow(owner, said, lambda update: update["state"] == "waiting")[-1]
    url = f"{sayso.url}/ws/chats/{said['conversation_id']}/?cursor={waiting['cursor']}"
    signed_in = {"Cookie": f"sessionid={owner.session}", "Origin": sayso.url}

    async with aiohttp.ClientSession() as http:
        async with http.ws_connect(url, headers={"Origin": sayso.url}) as stranger:
            assert (await stranger.receive(60)).data == 4403
        async with http.ws_connect(url, headers=signed_in) as socket:
            first = await socket.receive_json(timeout=60)
            owner.call("answer_run", run_id=waiting["turn_id"], answer="now")
            while not (last := await socket.receive_json(timeout=60))["messages"]:
                pass

    assert (first["messages"], first["events"], first["state"]) == ([], [], "waiting")
    [reply] = last["messages"]
    assert [call["result"] for call in reply["tool_calls"]] == [reply["text"]] == ["now"]


async def test_a_socket_sends_an_update_of_any_size(sayso, owner):
    said = chat(owner, "[[say:ok]]" + "\N{PARTY POPPER}" * 99_000)
    chat(owner, "[[say:ok]]" + "\N{PARTY POPPER}" * 99_000, said)
    url = f"{sayso.url}/ws/chats/{said['conversation_id']}/?html"

    async with (
        aiohttp.ClientSession(headers={"Cookie": f"sessionid={owner.session}"}) as http,
        http.ws_connect(url) as socket,
    ):
        update = await socket.receive_str(timeout=60)

    assert (len(update.encode()) > 2**20, len(json.loads(update)["messages"])) == (True, 4)


@pytest.fixture
def chat_key(owner):
    return owner.new_key("chat").key


def test_the_command_takes_a_pipe_shows_tools_and_goes_on(sayso, owner, model, hire, chat_key):
    hire("boss", delegates=["assistant"])
    asks = '[[tool:assistant:{"question": "why"}]]'

    first = sayso.run("chat", "boss", input=asks, SAYSO_API_KEY=chat_key)
    again = first.stderr.split("To go on: sayso ")[1].split()
    second = sayso.run(*again, "more\x1b[2J[[drop:1]]", SAYSO_API_KEY=chat_key)

    assert (first.returncode, first.stdout) == (0, "echo: why\n")
    assert '-> ask__assistant {"question": "why"}\n<- echo: why\n' in first.stderr
    assert second.stdout == "echo: more[2J\n"
    assert len(model.requests()[-1]["body"]["messages"]) == 4


def test_the_command_says_when_it_is_refused_or_unanswered(sayso, chat_key):
    refused = sayso.run("chat", "nobody", "hi", "--json", SAYSO_API_KEY=chat_key)
    failed = sayso.run("chat", "assistant", "hi[[fail:401:1]]", SAYSO_API_KEY=chat_key)

    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (1, "not_found")
    assert (failed.returncode, failed.stdout, "was refused" in failed.stderr) == (1, "", True)


def test_the_command_converses_on_a_terminal(sayso, model, chat_key):
    keyboard, terminal = pty.openpty()
    os.set_blocking(keyboard, False)
    environment = sayso.environment | {"SAYSO_URL": sayso.url, "SAYSO_API_KEY": chat_key}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    screen = bytearray()

    def shows(text):
        with open(keyboard, "rb", buffering=0, closefd=False) as shown:
            screen.extend(shown.read() or b"")
        return text in screen and screen.endswith(b"> ")

    process = subprocess.Popen([*sayso.command, "chat", "assistant"], env=environment, **streams)
    try:
        for expected, typed in ((b"", b"one\n"), (b"echo: one", b"two\n"), (b"echo: two", b"\x04")):
            eventually(lambda expected=expected: shows(expected))
            os.write(keyboard, typed)
        assert process.wait(60) == 0
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)
    assert len(model.requests()[-1]["body"]["messages"]) == 4
