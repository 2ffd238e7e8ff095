"""An operation's command line, made from its input schema, and the request that it spells."""

import argparse
import base64
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from sayso.cli.api import Json
from sayso.cli.errors import UsageError

# The most that the server takes in one request.
LARGEST_FILE = 32 * 2**20
OWN_FLAGS = {"input", "json", "help", "idempotency_key"}


@dataclass
class CommandLine:
    request: Json
    file: str | None
    output: str | None
    follow: bool


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        super().__init__(prog, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(operation: Json, argv: list[str]) -> CommandLine:
    """FILE, ID and flags override --input."""
    parser = _parser(operation)
    options, unknown = parser.parse_known_intermixed_args(argv)
    if unknown:
        word, flags = unknown[0].partition("=")[0], flags_of(operation)
        raise UsageError(f'"{word}" is not an option of `{parser.prog}`. {hint(word, flags)}')
    request = _input(options.input) if options.input else {}
    file = getattr(options, "file", None)
    if file:
        request |= _file_fields(operation["file_field"], file)
    if (field := id_field(operation)) and options.id:
        request[field] = options.id
    for name, value in vars(options).items():
        if name.startswith("field:") and value is not None:
            request[name.removeprefix("field:")] = value
    if options.idempotency_key:
        request["idempotency_key"] = options.idempotency_key
    return CommandLine(request, file, getattr(options, "output", None), "follow" in options)


def flags_of(operation: Json) -> list[str]:
    return [name for name in _parser(operation)._option_string_actions if name.startswith("--")]


def id_field(operation: Json) -> str | None:
    """The field that a bare word fills, in a command that takes no FILE."""
    first: str = next(iter(operation["input_schema"].get("required", [])), "")
    return first if first.endswith("_id") and not operation["file_field"] else None


def hint(word: str, known: list[str]) -> str:
    from sayso.errors import did_you_mean

    return did_you_mean(word, known) or f"Choose from: {', '.join(sorted(known))}."


def _parser(operation: Json) -> Parser:
    access = ", ".join(operation["scopes"]) or operation["access"]
    word = "FILE" if operation["file_field"] else (id_field(operation) or "").upper()
    examples = "\n  ".join(operation.get("examples") or [_shortest_example(operation, word)])
    parser = Parser(
        f"sayso {operation['command']}",
        usage=f"%(prog)s {word and f'[{word}] '}[options]",
        description=operation["description"],
        epilog=f"examples:\n  {examples}\n\nOperation: {operation['name']}. Needs: {access}.",
        allow_abbrev=False,
    )
    if field := operation["file_field"]:
        parser.add_argument("file", nargs="?", metavar="FILE", help=f"fills {field}; - for stdin")
    elif field := id_field(operation):
        parser.add_argument("id", nargs="?", metavar=word, help=f"the same as {flag(field)}")
    results = operation.get("output_schema", {}).get("properties", {})
    if {"run_id", "url"} <= results.keys():
        text = "show its steps until the run ends, and exit with how it ended"
        parser.add_argument("--follow", action="store_true", default=argparse.SUPPRESS, help=text)
    if "content_base64" in results:
        parser.add_argument("--output", metavar="PATH", help="the file, or a new folder for a zip")
    parser.add_argument("--input", metavar="JSON", help="the whole request: JSON, @FILE or -")
    parser.add_argument("--json", action="store_true", help="print the server's JSON")
    parser.add_argument("--idempotency-key", metavar="KEY", help="makes a write safe to repeat")
    group = parser.add_argument_group("fields")
    required = operation["input_schema"].get("required", [])
    for name, schema in fields_of(operation).items():
        kind = _kind(schema)
        notes = [schema.get("description", "")]
        if "enum" in schema:
            notes.append(f"One of: {', '.join(map(str, schema['enum']))}.")
        if name in required:
            notes.append("(required)")
        elif schema.get("default") is not None:
            notes.append(f"(default: {json.dumps(schema['default'])})")
        group.add_argument(
            flag(name),
            dest=f"field:{name}",
            metavar=METAVARS.get(kind, "JSON"),
            type=str if kind == "string" else _list if kind == "array" else _json_or_text,
            nargs="?" if kind == "boolean" else None,
            const=True if kind == "boolean" else None,
            help=" ".join(notes).strip().replace("%", "%%"),
        )
    return parser


def _shortest_example(operation: Json, word: str) -> str:
    filled = {id_field(operation), operation["file_field"], operation["file_field"] and "filename"}
    flags = [
        f"{flag(name)} {METAVARS.get(_kind(schema), 'JSON')}"
        for name, schema in fields_of(operation).items()
        if name in operation["input_schema"].get("required", []) and name not in filled
    ]
    return " ".join(filter(None, ["sayso", operation["command"], word, *flags]))


METAVARS = {
    "string": "TEXT",
    "integer": "N",
    "number": "N",
    "boolean": "true|false",
    "array": "A,B|JSON",
}


def fields_of(operation: Json) -> dict[str, Json]:
    fields: dict[str, Json] = operation["input_schema"].get("properties", {})
    # --input is the whole request, so an operation's own `input` field goes by another name.
    return {name: fields[name] for name in fields if name == "input" or name not in OWN_FLAGS}


def flag(name: str) -> str:
    return "--run-input" if name == "input" else f"--{name.replace('_', '-')}"


def _kind(schema: Json) -> str:
    """The field's one JSON type, null aside, or "" if it takes several."""
    kinds = set()
    for choice in schema.get("anyOf", [schema]):
        kind = choice.get("type", "")
        kinds |= set(kind) if isinstance(kind, list) else {kind}
    kinds.discard("null")
    return kinds.pop() if len(kinds) == 1 else ""


def _json_or_text(text: str) -> Any:
    """Text that is not JSON goes as it is, and the server says what the field takes."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _list(text: str) -> Any:
    if text.lstrip().startswith("["):
        return _json_or_text(text)
    return [part.strip() for part in text.split(",") if part.strip()]


def _input(source: str) -> Json:
    if source == "-" or source.startswith("@"):
        source = _text(source.removeprefix("@"))
    try:
        request = json.loads(source)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"--input is not JSON: {error}. For a file, use --input @FILE.") from error
    if not isinstance(request, dict):
        raise UsageError('--input must be a JSON object, such as {"limit": 5}.')
    return request


def _file_fields(field: str, file: str) -> Json:
    if field == "content_base64" and Path(file).is_dir():
        from sayso.cli.folders import zip_folder

        return {field: base64.b64encode(zip_folder(Path(file))).decode(), "filename": "folder.zip"}
    if field == "content_base64":
        return {field: base64.b64encode(_bytes(file)).decode(), "filename": Path(file).name}
    return {field: _text(file)}


def _text(file: str) -> str:
    try:
        return _bytes(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def _bytes(file: str) -> bytes:
    try:
        if file == "-":
            content = sys.stdin.buffer.read(LARGEST_FILE + 1)
        else:
            with Path(file).open("rb") as stream:
                content = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    if len(content) > LARGEST_FILE:
        raise UsageError(f"{file} is larger than the limit of {LARGEST_FILE >> 20} MB.")
    return content
