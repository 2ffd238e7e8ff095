"""Bodies, headers, JSON and frames, through each way in."""

import socket
import time

import aiohttp
import pytest

from tests.sales.messaging.desk import Visitor, open_channel
from tests.support.callers import Caller

MB = 2**20
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MCP = JSON | {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
TOOL_CALL = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s}}'


def spaces(client, path, size, declared, headers=JSON):
    parts = (b" " * min(MB, size - start) for start in range(0, size, MB))
    length = {"Content-Length": str(size)} if declared else {}
    return client.post(path, content=parts, headers=headers | length)


def said(response):
    return response.status_code, response.json()["error"]["message"]


@pytest.fixture(params=["REST", "MCP"])
def send(request, key):
    def call(name, arguments):
        if request.param == "REST":
            return key.http.post(f"/api/v1/{name}", content=arguments, headers=JSON)
        return key.http.post("/mcp", content=TOOL_CALL % (name.encode(), arguments), headers=MCP)

    return call


@pytest.mark.parametrize("declared", [True, False])
@pytest.mark.parametrize("size", [32 * MB + 1, pytest.param(300 * MB, marks=pytest.mark.long)])
def test_a_body_past_the_limit_is_refused_and_not_kept(key, memory, size, declared):
    with memory(20):
        for path in ("/api/v1/list_routines", "/mcp", "/oauth/register", "/oauth/token"):
            answer = spaces(key.http, path, size, declared)

            assert said(answer) == (413, "A request may be at most 32 MB.")


def test_a_body_that_is_said_to_be_too_large_is_refused_before_it_has_come(sayso):
    head = f"POST /api/v1/list_routines HTTP/1.1\r\nHost: localhost\r\nContent-Length: {2**40}"
    with socket.create_connection(("127.0.0.1", sayso.port), timeout=60) as connection:
        connection.sendall(f"{head}\r\n\r\n{{".encode())

        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_at_the_limit_is_read(key, memory):
    with memory(150):
        assert key.http.post("/api/v1/list_routines", content=b"{}".ljust(32 * MB)).is_success


@pytest.mark.parametrize(
    "request_parts",
    [
        {"url": f"/healthz?{'a' * 17_000}"},
        {"url": "/healthz", "headers": {f"X-{number}": "a" * 6000 for number in range(3)}},
    ],
    ids=["address", "headers"],
)
def test_long_headers_are_told_the_limit(key, request_parts):
    status, message = said(key.http.get(**request_parts))

    assert (status, "16 KB" in message) == (431, True)


@pytest.mark.parametrize(
    ("value", "named"),
    [
        (lambda: b"[" * 201 + b"]" * 201, "200 levels"),
        (lambda: b"[" * MB, "200 levels"),
        (lambda: b"[" + b"0," * 3_000_000 + b"0]", "3,000,000 values"),
        (lambda: b"[" + b"{}," * 10 * MB + b"0]", "3,000,000 values"),
        (lambda: b"NaN", "not JSON"),
        (lambda: b"-Infinity", "not JSON"),
        (lambda: b"1.5e999", "1.79e308"),
    ],
)
def test_json_past_a_limit_is_refused_alike_over_rest_and_mcp(send, memory, value, named):
    with memory(250):
        status, message = said(send("start_routine_dry_run", b'{"input":%s}' % value()))

    assert status in (400, 413)
    assert named in message


def test_what_is_inside_a_text_is_not_counted_as_values(send):
    text = b'\\"1e999\\\\\\"' + b",[{" * 1_100_000 + b"\\\\"

    answer = send("validate_routine", b'{"yaml":"%s"}' % text)

    assert "1 MB" in answer.text


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        (lambda: dict.fromkeys(map(str, range(300_000)), 1), "300,000 fields"),
        (lambda: {"name": "a", "scopes": [1] * 100_000}, "100,000 mistakes"),
        (lambda: {"name": "a", "scopes": [1] * 2_000_000}, "100,000 items"),
        (lambda: {"name": "a", "scopes": f"[{'[],' * 3_000_000}1]"}, "3,000,000 values"),
    ],
)
def test_a_request_that_is_wrong_all_through_gets_a_short_answer(owner, memory, fields, named):
    with memory(150):
        answer = owner.post("create_api_key", **fields())

    assert named in said(answer)[1]
    assert len(answer.content) < 1000


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (lambda: b"a=".ljust(4 * MB + 1, b"a"), "4 MB"),
        (lambda: b"a=" + b"%41" * 10 * MB, "4 MB"),
        (lambda: b"a=1&" * 20_001, "20,000 fields"),
    ],
)
def test_a_form_past_a_limit_is_refused_unread(sayso, memory, body, named):
    with memory(120):
        status, message = said(
            Caller(sayso.url).http.post("/oauth/token", content=body(), headers=FORM)
        )

    assert (status, named in message) == (413, True)


def test_a_page_takes_a_routine_of_a_megabyte_with_every_byte_escaped(owner, memory):
    text = f"name: long\nsteps:\n  - value: {'я' * 495_000}\n"
    with memory(400):
        owner.http.post("/routines/-/new/", data={"yaml": text})

    assert owner.call("get_routine", routine_id="long")["revision"] == 1


def test_an_upload_that_is_too_large_is_explained_on_the_page_it_came_from(owner, memory):
    page = f"{owner.url}/sources/-/new/"
    with memory(50):
        answer = owner.http.post(
            page,
            files={"file": ("handbook.txt", bytes(80 * MB))},
            headers={"Accept": "text/html", "Referer": page},
            follow_redirects=True,
        )

    assert answer.url == page
    assert "A request may be at most 32 MB." in answer.text


@pytest.mark.parametrize("declared", [True, False])
def test_an_event_of_any_size_past_the_limit_is_in_the_triggers_log(sayso, owner, memory, declared):
    trigger = owner.call("create_trigger", routine_id=owner.publish([{"value": 1}]))
    trigger = {"trigger_id": trigger["trigger_id"]}
    url, sender = owner.call("get_trigger_url", **trigger)["url"], Caller(sayso.url).http

    with memory(30):
        answers = [said(spaces(sender, url, n, declared)) for n in (MB + 1, 33 * MB, 200 * MB)]

    assert all(status == 413 and "1 MB" in message for status, message in answers)
    lines = owner.call("list_trigger_events", **trigger)["items"]
    assert {(line["outcome"], "1 MB" in line["reason"]) for line in lines} == {("refused", True)}
    assert len(lines) == 3


def test_a_visitors_message_past_the_limit_is_refused_where_the_widget_can_read_why(owner, memory):
    visitor = Visitor(open_channel(owner))
    with memory(30):
        answers = [visitor.post("x" * length) for length in (8001, 100_001, 40 * MB)]
        assert visitor.post("😀" * 8000).is_success

    assert {said(answer) for answer in answers} == {
        (413, "A message may have at most 8,000 characters.")
    }
    assert all("Access-Control-Allow-Origin" in answer.headers for answer in answers)


@pytest.mark.parametrize("size", [MB + 1, 8 * MB])
async def test_a_socket_is_closed_on_a_frame_past_the_limit(owner, memory, size):
    run = owner.run([{"wait": "1h"}])
    async with (
        aiohttp.ClientSession(headers={"Cookie": f"sessionid={owner.session}"}) as client,
        client.ws_connect(f"{owner.url}/ws/runs/{run['run_id']}/") as progress,
    ):
        await progress.receive_json()
        with memory(30):
            await progress.send_bytes(bytes(size))
            ending = await progress.receive(timeout=60)

    assert (ending.data, "1048576" in ending.extra) == (1009, True)


@pytest.mark.long
def test_a_slow_reader_gets_all_of_a_large_answer(owner):
    run = owner.run([{"script": "'a' * 9_000_000"}])
    asked = {"run_id": run["run_id"]}

    with owner.http.stream("POST", "/api/v1/get_routine_session_history", json=asked) as answer:
        time.sleep(80)  # By itself, Twisted would hang up after 75 seconds.

        assert len(answer.read()) > 9_000_000


def test_a_time_may_have_any_offset_but_not_any_year(owner):
    owner.new_key(expires_at="2999-01-01T00:00:00-23:59")
    refusal = owner.refusal("create_api_key", name="a", expires_at="9999-12-31T23:59:59-23:59")

    assert owner.call("list_api_keys")["items"][0]["expires_at"] == "2999-01-01T23:59:00Z"
    assert "3000" in refusal["message"]
