"""What the command sends and how it takes odd answers, seen from a server that records it."""

import base64
import json
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.cli.conftest import run_sayso

FIELDS = {
    "title": {"type": "string"},
    "limit": {"type": "integer"},
    "enabled": {"type": "boolean"},
    "tags": {"type": "array", "items": {"type": "string"}},
    "input": {},
}
OPERATION = {
    "name": "add_things",
    "command": "things add",
    "description": "Add things.",
    "access": "scope",
    "scopes": ["read"],
    "file_field": "content_base64",
    "input_schema": {"properties": FIELDS},
}


class Recorder(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.reads.append((self.path, self.headers["Authorization"]))
        self.answer(200, {"version": 1, "operations": [OPERATION]})

    def do_POST(self):
        self.server.calls.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.answer(*self.server.reply)

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def recorder():
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        server.reads, server.calls, server.reply = [], [], (200, {})
        url = f"http://127.0.0.1:{server.server_port}"
        server.add = lambda *words, **options: run_sayso(url, "things", "add", *words, **options)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_flags_take_their_fields_types_and_override_input(recorder):
    flags = '--title 007 --limit 5 --enabled --tags a,b --run-input {"a":1} --idempotency-key k'

    recorder.add("--input", "-", *flags.split(), stdin='{"limit": 1, "other": true}')

    assert recorder.calls == [
        {
            "title": "007",
            "limit": 5,
            "enabled": True,
            "tags": ["a", "b"],
            "input": {"a": 1},
            "idempotency_key": "k",
            "other": True,
        }
    ]


def test_a_binary_file_goes_as_base64_with_its_name(recorder, tmp_path):
    (tmp_path / "list.xlsx").write_bytes(b"\xff\x00")

    recorder.add(tmp_path / "list.xlsx")

    content = base64.b64encode(b"\xff\x00").decode()
    assert recorder.calls == [{"content_base64": content, "filename": "list.xlsx"}]


def test_items_are_a_table_whose_text_cannot_steer_the_terminal(recorder):
    items = [{"name": "a\x1b[2J", "live": True}, {"name": "two\nlines", "live": None}]
    recorder.reply = (200, {"items": items, "next_cursor": "abc"})

    rows = [line.split() for line in recorder.add().stdout.splitlines()]

    assert rows[:3] == [["NAME", "LIVE"], ["a\\x1b[2J", "yes"], ["two", "lines", "-"]]
    assert rows[3][-1] == "--cursor=abc"


def test_a_table_gives_wide_letters_two_places(recorder):
    names = ["Ann", "東京", "東" * 40]
    recorder.reply = 200, {"items": [{"name": name, "stage": "new"} for name in names]}

    assert recorder.add().stdout.splitlines()[1:] == [
        "Ann" + " " * 56 + "  new",
        "東京" + " " * 55 + "  new",
        "東" * 28 + "...  new",
    ]


def test_a_result_that_describes_an_error_is_not_a_refusal(recorder):
    recorder.reply = (200, {"status": "failed", "error": {"code": "timeout"}})

    assert recorder.add().returncode == 0


@pytest.mark.parametrize("status", [302, 307, 502])
def test_a_redirect_or_a_foreign_answer_exits_3_and_the_key_goes_no_further(recorder, status):
    recorder.reply = (status, "moved")

    assert recorder.add(key="sayso_secret").returncode == 3
    assert len(recorder.calls) == 1
    assert recorder.reads == [("/api/v1/?group=things", None)]


def test_with_no_server_a_call_exits_3_and_help_still_works():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        call, help_ = run_sayso(url, "things", "add", "--json"), run_sayso(url, "--help")

    assert (call.returncode, json.loads(call.stdout)["error"]["code"]) == (3, "unreachable")
    assert help_.returncode == 0
    assert "serve" in help_.stdout
