import json
import shlex
from pathlib import Path

import pytest

from sayso.cli import main
from sayso.cli.arguments import parse
from sayso.registry.contract import contract
from sayso.registry.operation import all_operations

ROUTINE = "name: hello\nsteps:\n  - value: 1\n"


def test_a_result_is_for_people_or_with_json_for_programs(command):
    assert "name: Corner Bakery\n" in command("account", "get").stdout
    assert json.loads(command("account", "get", "--json").stdout)["name"] == "Corner Bakery"


def test_client_commands_import_nothing_heavy(command):
    done = command("account", "get", python_options=["-X", "importtime"])

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "sayso.cli.client" in imported
    assert imported.isdisjoint({"django", "pydantic", "yaml", "httpx2", "asyncio"})


def test_the_contract_lists_every_operation_and_needs_no_key(command):
    contract = json.loads(command("operations", "list", "--json", key="").stdout)

    assert contract["version"] == 1
    assert {each["name"] for each in contract["operations"]} == set(all_operations())


def test_every_operation_has_help(live_server, monkeypatch, capsys):
    monkeypatch.setenv("SAYSO_URL", live_server.url)
    for operation in all_operations().values():
        with pytest.raises(SystemExit, match="0"):
            main([*operation.command.split(), "--help"])
        text = capsys.readouterr().out
        assert operation.name in text
        assert f"examples:\n  sayso {operation.command}" in text


def test_each_example_spells_a_valid_request(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = [(each, line) for each in contract()["operations"] for line in each["examples"]]
    assert examples
    for operation, line in examples:
        words = shlex.split(line)[3:]
        if operation["file_field"]:
            Path(words[0]).write_text(ROUTINE)
        for name in (word[1:] for word in words if word.startswith("@")):
            Path(name).write_text("{}")
        all_operations()[operation["name"]].input.model_validate(parse(operation, words).request)


def test_help_leaves_out_what_no_key_can_call(command):
    assert "approve" not in command("--help").stdout
    assert "so use the dashboard: approve, reject." in command("help", "reviews").stdout


def test_a_refusal_exits_1_with_the_servers_error(command):
    done = command("keys", "create", "--name", "Another", "--json")

    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "forbidden")


def test_a_missing_key_says_where_to_get_one(command):
    done = command("account", "get", key="")

    assert (done.returncode, done.stdout) == (1, "")
    assert "SAYSO_API_KEY" in done.stderr


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["acount", "get"], 'Did you mean "account"?'),
        (["keys", "craete"], 'Did you mean "create"?'),
        (["keys", "create", "--nmae", "x"], 'Did you mean "--name"?'),
        (["account", "get", "--input", "{"], "--input is not JSON"),
        (["account", "get", "--input", "[]"], "must be a JSON object"),
        (["account", "get", "--input", "@absent.json"], "Cannot read absent.json"),
    ],
)
def test_a_wrong_command_line_exits_2_with_the_fix(command, words, advice):
    done = command(*words)

    assert done.returncode == 2
    assert advice in done.stderr


def test_validating_a_file_names_the_line_and_sets_the_exit_status(command, tmp_path):
    file = tmp_path / "hello.yaml"
    file.write_text(ROUTINE + "    retrys: 2\n")

    done = command("routines", "validate", file)

    assert done.returncode == 1
    assert f"{file}:4: steps[0]" in done.stdout
    assert command("routines", "validate", "-", stdin=ROUTINE).returncode == 0
