"""The lists of commands: all groups, one group's verbs, and every operation."""

import shutil
import textwrap

from sayso.cli import SERVER_COMMANDS
from sayso.cli.api import DEFAULT_URL, Json
from sayso.cli.output import columns

Groups = dict[str, dict[str, Json]]

OWN_COMMANDS = {"chat": "Talk to an agent", "completion": "Set up tab completion"}
LIST_OPERATIONS = {
    "description": "List every operation; with --json, print the whole contract.",
    "access": "scope",
}
OVERVIEW = """\
usage: sayso GROUP VERB [FILE | ID] [--FIELD VALUE] [--input JSON] [--json]

Run Sayso:
{server}

Call a running Sayso:
{client}

Examples:
  sayso routines validate weekly-report.yaml
  sayso routines preview weekly-report --follow
  sayso runs list --status failed
  sayso routines --help
  sayso chat assistant

SAYSO_URL is the server's address (default {url}), and SAYSO_API_KEY is your key.
Exit status: 0 done, 1 refused or invalid, 2 wrong command line, 3 no server,
4 a followed run failed or was cancelled, 5 it ended partial."""


def groups_of(contract: Json) -> Groups:
    groups: Groups = {"operations": {"list": LIST_OPERATIONS}}
    for operation in contract["operations"]:
        group, verb = operation["command"].split()
        groups.setdefault(group, {})[verb] = operation
    return groups


def takes_a_key(operation: Json) -> bool:
    """The rest take only a person's sign-in, which the command line does not have."""
    return bool(operation["access"] == "scope")


def overview(groups: Groups, unreachable: str = "") -> str:
    rows = [
        (group, ", ".join(sorted(usable)))
        for group, verbs in sorted(groups.items())
        if (usable := [verb for verb, operation in verbs.items() if takes_a_key(operation)])
    ]
    client = _list([*OWN_COMMANDS.items(), *rows])
    if unreachable:
        client += f"\n  The other commands come from the server.\n  {unreachable}"
    return OVERVIEW.format(
        server=_list(list(SERVER_COMMANDS.items())), client=client, url=DEFAULT_URL
    )


def group_help(group: str, verbs: dict[str, Json]) -> str:
    usable = {verb: each for verb, each in sorted(verbs.items()) if takes_a_key(each)}
    examples = [line for each in usable.values() for line in each.get("examples", [])[:1]]
    others = ", ".join(sorted(verbs.keys() - usable.keys()))
    parts = [
        f"usage: sayso {group} VERB [options]",
        _list([(verb, _summary(operation)) for verb, operation in usable.items()]),
        others and f"These take a person's sign-in, so use the dashboard: {others}.",
        examples and "\n  ".join(["Examples:", *examples]),
        f"`sayso {group} VERB --help` lists a verb's fields.",
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def operation_list(operations: list[Json]) -> str:
    rows = [
        (each["command"], each["name"], ", ".join(each["scopes"]) or each["access"], _summary(each))
        for each in operations
    ]
    return columns([("COMMAND", "OPERATION", "NEEDS", "DESCRIPTION"), *sorted(rows)])


def _list(rows: list[tuple[str, str]]) -> str:
    indent = max((len(name) for name, _ in rows), default=0) + 4
    width = max(shutil.get_terminal_size().columns, indent + 30)
    return "\n".join(
        textwrap.fill(
            text,
            width,
            initial_indent=f"  {name}".ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
        for name, text in rows
    )


def _summary(operation: Json) -> str:
    description: str = operation["description"]
    return " ".join(description.split()).partition(". ")[0].removesuffix(".")
