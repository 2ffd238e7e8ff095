"""Following runs, completion and tables, against a real server with a worker."""

import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.support.programs import require

BATCH = [
    {"id": "list", "value": [1, 0, 2]},
    {
        "id": "each",
        "foreach": {"items": "{previous}", "steps": [{"id": "divide", "script": "1 / item"}]},
    },
]


@pytest.fixture
def command(sayso, key):
    return lambda *words: sayso.run(*words, SAYSO_API_KEY=key.key)


def test_following_names_each_step_and_failed_item_and_exits_5_when_partial(command, owner):
    done = command("runs", "follow", owner.start(BATCH), "--json")

    steps = [line.split(":")[0].split(None, 1) for line in done.stderr.splitlines()]
    assert steps == [
        ["done", "list"],
        ["failed", "each[1]"],
        ["done", "each (2 of 3 items done, 1 failed)"],
    ]
    assert (done.returncode, json.loads(done.stdout)["status"]) == (5, "partial")


@pytest.mark.parametrize(("script", "status", "said"), [("6 * 7", 0, "42"), ("1 / 0", 4, "failed")])
def test_a_preview_can_be_followed_from_its_start(command, key, script, status, said):
    done = command("routines", "preview", key.draft([{"script": script}]), "--follow")

    assert done.returncode == status
    assert said in done.stdout


def test_following_goes_on_through_a_question(sayso, owner, key):
    run_id = owner.start([{"ask": {"question": "Go on?"}}, {"value": "{previous}"}])
    environment = sayso.environment | {"SAYSO_URL": sayso.url, "SAYSO_API_KEY": key.key}
    command = [*sayso.command, "runs", "follow", run_id]

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as following:
        assert "It waits" in following.stderr.readline()
        owner.call("answer_run", run_id=run_id, answer="yes")
        assert following.wait(60) == 0


def test_following_that_is_cut_off_names_the_run(sayso, owner, key):
    run_id = owner.start([{"ask": {"question": "Go on?"}}, {"value": "{previous}"}])
    environment = sayso.environment | {"SAYSO_URL": sayso.url, "SAYSO_API_KEY": key.key}
    command = [*sayso.command, "runs", "follow", run_id]

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as following:
        assert "It waits" in following.stderr.readline()
        owner.call("revoke_api_key", key_id=owner.call("list_api_keys")["items"][0]["key_id"])
        owner.call("answer_run", run_id=run_id, answer="yes")
        assert f"sayso runs follow {run_id}" in following.stderr.read()
        assert following.wait(60) == 1


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("rout", ["routines"]),
        ("reviews r", ["request"]),
        ("routines preview --f", ["--follow"]),
        ("routines get ''", ["example"]),
        ("routines preview --follow ''", ["example"]),
        ("runs list --status f", ["failed"]),
        ("admin res", ["reset-password", "restore"]),
        ("serve --p", ["--port"]),
    ],
)
def test_bash_completes_commands_options_values_and_ids(sayso, key, line, offered):
    key.draft([{"value": 1}])
    script = f"""
        sayso() {{ "$SAYSO" "$@"; }}
        eval "$(sayso completion bash)"
        COMP_WORDS=(sayso {line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _sayso; echo "${{COMPREPLY[@]}}"
    """
    environment = {"SAYSO": sayso.command[0], "SAYSO_URL": sayso.url, "SAYSO_API_KEY": key.key}

    done = subprocess.run([require("bash"), "-c", script], env=environment, capture_output=True)

    assert done.stdout.decode().split() == offered


def test_a_table_fits_the_terminal_and_names_what_it_leaves_out(sayso, owner, key):
    owner.run([{"value": 1}])
    screen, terminal = pty.openpty()
    environment = {"SAYSO_URL": sayso.url, "SAYSO_API_KEY": key.key, "COLUMNS": "80"}

    subprocess.run([*sayso.command, "runs", "list"], env=environment, stdout=terminal, check=True)

    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while chunk := os.read(screen, 4096):
            shown += chunk
    os.close(screen)
    header, row, rest = shown.decode().splitlines()
    assert header.split()[:3] == ["RUN_ID", "STATUS", "ROUTINE_ID"]
    assert len(row) <= 80
    assert rest.startswith("No room for: url")
