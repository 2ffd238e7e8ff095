"""`sayso GROUP VERB`: any operation of a running server, found in the contract that it serves."""

import json

from sayso.cli import SERVER_COMMANDS, api, arguments, output
from sayso.cli.api import Json
from sayso.cli.errors import OK, REFUSED, CommandError, Refused, Unreachable, UsageError
from sayso.cli.help import (
    LIST_OPERATIONS,
    OWN_COMMANDS,
    group_help,
    groups_of,
    operation_list,
    overview,
)
from sayso.cli.progress import note, working

HELP = {"-h", "--help", "help"}


def main(argv: list[str]) -> int:
    as_json = "--json" in argv
    try:
        if argv[:1] == ["completion"]:
            from sayso.cli import completion

            return completion.main(argv[1:])
        return _run([word for word in argv if word != "--json"], as_json)
    except CommandError as error:
        if as_json:
            print(_json(error.as_json()))
        else:
            note(output.refusal_text(error.as_json()["error"], error.file))
            if error.code == "unauthenticated":
                note(f"Set SAYSO_API_KEY to a key from {api.server_url()}/keys/")
        return error.exit_status


def _run(words: list[str], as_json: bool) -> int:
    match words:
        case ["--version"]:
            from importlib.metadata import version

            print(f"sayso {version('sayso')}")
        case ["help", *command] if command:
            from sayso.cli import main as sayso

            return sayso([*command, "--help"])
        case ["chat", *rest]:
            from sayso.cli import chat

            return chat.main(rest, as_json)
        case ["operations", "list", *rest]:
            text = LIST_OPERATIONS["description"]
            arguments.Parser("sayso operations list", description=text).parse_args(rest)
            contract = api.read_contract()
            print(_json(contract) if as_json else operation_list(contract["operations"]))
        case [group, *rest] if group not in HELP:
            verbs = _verbs_of(group)
            if not rest or rest[0] in HELP:
                print(group_help(group, verbs))
            elif rest[0] in verbs:
                return _call(verbs[rest[0]], rest[1:], as_json)
            else:
                hint = arguments.hint(rest[0], list(verbs))
                raise UsageError(f'There is no command "{group} {rest[0]}". {hint}')
        case _:
            try:
                print(overview(groups_of(api.read_contract())))
            except Unreachable as error:
                print(overview({}, str(error)))
    return OK


def _verbs_of(group: str) -> dict[str, Json]:
    try:
        if verbs := groups_of(api.read_contract(group)).get(group):
            return verbs
    except Unreachable as error:
        from sayso.errors import did_you_mean

        # With no server yet, `sayso server` is a typo and not a connection problem.
        if hint := did_you_mean(group, [c for c in SERVER_COMMANDS if c[:1] == group[:1]]):
            raise Unreachable(f"{error} {hint}") from error
        raise
    known = [*OWN_COMMANDS, *groups_of(api.read_contract()), *SERVER_COMMANDS]
    raise UsageError(f'There is no command "{group}". {arguments.hint(group, known)}')


def _call(operation: Json, argv: list[str], as_json: bool) -> int:
    line, name = arguments.parse(operation, argv), operation["name"]
    if name == "export_clients" and not as_json:
        from sayso.cli.transfers import export_as_csv

        export_as_csv(line.request)
        return OK
    try:
        answer, status = _answer(name, line)
    except Refused as refused:
        refused.file = line.file
        raise
    if "content_base64" in answer and (line.output or not as_json):
        from sayso.cli.folders import save_download

        answer = save_download(answer, line.output)
    print(_json(answer) if as_json else output.result_text(answer, line.file))
    return status


def _answer(name: str, line: arguments.CommandLine) -> tuple[Json, int]:
    """The result, and the exit status that it calls for."""
    if name == "import_clients":
        from sayso.cli.transfers import import_with_progress

        return import_with_progress(line.request), OK
    with working("Waiting for Sayso"):
        answer = api.result_of(name, line.request)
    if line.follow or name == "follow_run":
        from sayso.cli.following import EXIT_STATUS, follow

        run = follow(answer["run_id"], line.request.get("after", 0))
        return run, EXIT_STATUS[run["status"]]
    return answer, REFUSED if answer.get("valid") is False else OK


def _json(answer: Json) -> str:
    return json.dumps(answer, indent=2)
