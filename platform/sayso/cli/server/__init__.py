"""The commands that run on the server's host. Only these load Django."""

import argparse
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from sayso.errors import SaysoError

_EXAMPLES = {
    "serve": "--host 0.0.0.0 --port 8080 --workers 2",
    "web": "--host 0.0.0.0",
    "worker": "--workers 4",
    "add-account": '"Corner Bakery" --owner owner@example.com --timezone Europe/Lisbon',
    "reset-password": "owner@example.com",
    "set-staff": "owner@example.com",
    "backup": "monday.sayso",
    "restore": "monday.sayso",
}


def main(argv: list[str]) -> int:
    arguments = vars(_parser().parse_args(argv))
    module, _, name = arguments.pop("command").partition(":")
    os.environ["DJANGO_SETTINGS_MODULE"] = "sayso.settings"
    try:
        command: Callable[..., int | None] = getattr(import_module(f"{__name__}.{module}"), name)
        return command(**arguments) or 0
    except SaysoError as error:
        print(f"sayso: {error.message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def words_after(words: list[str]) -> list[str]:
    """The commands and options that may follow these words, for tab completion."""
    parser = _parser()
    for word in words:
        parser = _commands_of(parser).get(word, parser)
    flags = [name for name in parser._option_string_actions if name not in ("-h", "--parent")]
    return list(_commands_of(parser)) or flags


def _commands_of(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    return next((a.choices for a in parser._actions if isinstance(a.choices, dict)), {})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sayso")
    commands = parser.add_subparsers(required=True)

    def add(
        under: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        command: str,
        text: str,
    ) -> argparse.ArgumentParser:
        added = under.add_parser(name, help=text, description=text)
        added.epilog = f"Example: {added.prog} {_EXAMPLES[name]}" if name in _EXAMPLES else None
        added.set_defaults(command=command)
        return added

    serve = add(commands, "serve", "serve:serve", "Migrate, then run the web server and workers.")
    web = add(commands, "web", "serve:web", "Migrate, then run only the web server.")
    worker = add(commands, "worker", "serve:worker", "Run only workers.")
    for listens in (serve, web):
        listens.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        listens.add_argument("--port", type=_between(1, 65535), default=8000, help="default: 8000")
    for works in (serve, worker):
        works.add_argument("--workers", type=_between(1, 256), default=1, help="default: 1")
    worker.add_argument("--parent", type=int, help=argparse.SUPPRESS)

    admin = commands.add_parser("admin", help="Look after this installation.")
    chores = admin.add_subparsers(required=True)
    text = "Add an account. A new owner's password is asked for, or read from piped input."
    account = add(chores, "add-account", "accounts:add_account", text)
    account.add_argument("name", metavar="NAME")
    account.add_argument("--owner", metavar="EMAIL", required=True)
    account.add_argument("--timezone", default="UTC", help="default: %(default)s")
    text = "Set a person's password, which is asked for or read from piped input."
    reset = add(chores, "reset-password", "accounts:reset_password", text)
    reset.add_argument("email", metavar="EMAIL")
    reset.add_argument("--remove-totp", action="store_true", help="also turn off two-step sign-in")
    staff = add(chores, "set-staff", "accounts:set_staff", "Let a person use the staff console.")
    staff.add_argument("email", metavar="EMAIL")
    staff.add_argument("--remove", dest="staff", action="store_false", help="take that away")
    text = (
        "Write the whole installation, without its secret key, to one file. Sayso may be running."
    )
    add(chores, "backup", "data:backup", text).add_argument("file", metavar="FILE", type=Path)
    text = "Restore a backup into this installation's database, SQLite or PostgreSQL."
    restore = add(chores, "restore", "data:restore", text)
    restore.add_argument("file", metavar="FILE", type=Path)
    restore.add_argument("--replace", action="store_true", help="overwrite what is there")
    text = "Change the secret key, and encrypt every stored secret under the new one."
    rotate = add(chores, "rotate-key", "data:rotate_key", text)
    rotate.add_argument("--old-key-lost", action="store_true", help="go on without the old key")
    add(commands, "doctor", "doctor:doctor", "Find misconfigurations. It changes nothing.")
    return parser


def _between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return number
