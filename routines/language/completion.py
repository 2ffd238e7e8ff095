"""What can be typed at an editor's cursor.

A mark is put there, so that the real reader says where it is and the checker what it can see.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from routines.language.checker import Checker
from routines.language.findings import Findings
from routines.language.inventory import DEFAULT_ALIAS, Inventory
from routines.language.json_schema import ROUTINE_SCHEMA
from routines.language.parser import Parser
from routines.language.references import Path, Reference
from routines.language.shapes import types_of
from routines.language.steps.base import Scope
from routines.language.steps.kinds import KINDS
from routines.language.templates import as_text
from routines.language.yaml_reader import Document, read_yaml
from sayso.errors import Invalid
from sayso.schemas import Schema

LONGEST_TEXT = 200_000
_MARK = "sayso_cursor"
_WORD = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_CLOSERS = {"{": "}", "[": "]", "(": ")", '"': '"'}
_FIELD_DEPTH = 2
_STEP = ROUTINE_SCHEMA["definitions"]["step"]


@dataclass(frozen=True)
class Completion:
    name: str
    kind: str
    description: str = ""
    then: str = ""
    """What is typed after it."""


def complete(before: str, after: str, inventory: Inventory) -> list[Completion]:
    """All that could stand in place of the word at the cursor. The editor filters it."""
    if len(before) + len(after) > LONGEST_TEXT:
        return []
    before, after = before.rstrip(_WORD), after.lstrip(_WORD)
    colon = "" if after.startswith(":") else ": "
    for document in _readings(before + _MARK + colon, after):
        if found := _keys(document.root.value(), inventory, colon):
            return found
    brace = "}" if before.endswith("{") and not after.startswith("}") else ""
    for document in _readings(before + _MARK + brace, after):
        found = _values(document.root.value(), inventory) or _references(document, inventory, brace)
        if found:
            return found
    return []


def _readings(before: str, after: str) -> Iterator[Document]:
    """As it stands, with the line's brackets closed, and without what follows: any that parse."""
    opened: list[str] = []
    for character in before.rpartition("\n")[2]:
        if opened and character == opened[-1]:
            opened.pop()
        elif character in _CLOSERS:
            opened.append(_CLOSERS[character])
    closed = "".join(reversed(opened)) + "\n"
    for rest in dict.fromkeys((after, closed + after.partition("\n")[2], closed)):
        with suppress(Invalid):
            yield read_yaml(before + rest)


def _find(value: Any, path: Path = ()) -> Path | None:
    """The path of the key that is the mark, or of the value that is."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if found := (*path, key) if key == _MARK else _find(inner, (*path, key)):
                return found
    return path if value == _MARK else None


def _descend(value: Any, path: Path, inventory: Inventory) -> tuple[Schema, Any, Any]:
    """The schema at a path, the value there, and the nearest mapping around it."""
    schema: Schema = ROUTINE_SCHEMA
    around: Any = {}
    for key in path:
        around = value if isinstance(value, dict) else around
        inner = (
            schema.get("items") if isinstance(key, int) else schema.get("properties", {}).get(key)
        )
        if key == "with" and inner and (tool := inventory.tools.get(str(around.get("tool")))):
            inner = tool.input_schema
        elif key == "input" and schema is _STEP:
            child = inventory.routines.get(str(around.get("routine")))
            inner = child and child.input_schema
        schema, value = _resolved(inner or schema.get("additionalProperties")), value[key]
    return schema, value, around


def _resolved(schema: Any) -> Schema:
    if not isinstance(schema, Mapping):
        return {}
    for option in (schema, *schema.get("anyOf", ())[:1]):
        name = option.get("$ref", "") if isinstance(option, Mapping) else ""
        if found := ROUTINE_SCHEMA["definitions"].get(name.removeprefix("#/definitions/")):
            return _plain(found)
    return schema


def _keys(root: Any, inventory: Inventory, colon: str) -> list[Completion]:
    if not (path := _find(root)) or path[-1] != _MARK:
        return []
    schema, written, _ = _descend(root, path[:-1], inventory)
    keys = {key: _plain(its) for key, its in schema.get("properties", {}).items()}
    if schema is _STEP:
        kinds = [kind for kind in KINDS if kind in written]
        beside = {key: kind for kind, its in KINDS.items() for key in its.keys_beside}
        unfit = {key for key, kind in beside.items() if kind not in kinds}
        keys = {k: its for k, its in keys.items() if k not in unfit and not (kinds and k in KINDS)}
    return [
        Completion(
            key,
            "step" if schema is _STEP and key in KINDS else "key",
            its.get("description", ""),
            colon,
        )
        for key, its in keys.items()
        if key not in written and not its.get("doNotSuggest")
    ]


def _values(root: Any, inventory: Inventory) -> list[Completion]:
    if not (path := _find(root)) or path[-1] == _MARK:
        return []
    schema, _, around = _descend(root, path, inventory)
    match schema.get("x-names"):
        case "agents":
            return [Completion(name, "agent") for name in inventory.agents]
        case "aliases":
            return [Completion(name, "model") for name in {DEFAULT_ALIAS, *inventory.aliases}]
        case "routines":
            return [
                Completion(name, "routine")
                for name in inventory.routines
                if name != root.get("name")
            ]
        case "tools":
            return [Completion(name, "tool") for name in inventory.tools]
        case "its tools" if agent := inventory.agents.get(str(around.get("agent"))):
            return [Completion(name, "tool") for name in agent.tools]
        case "routes" if isinstance(around.get("routes"), dict):
            return [Completion(name, "route") for name in around["routes"]]
    options = schema.get("examples") or schema.get("enum") or ()
    return [Completion(as_text(option), "value") for option in options if option is not None]


class _Onlooker(Checker):
    """Notes what can be read at the mark."""

    seen: dict[str, Schema]

    def reference(self, reference: Reference, path: Path, scope: Scope) -> Schema:
        if reference.root != _MARK:
            return super().reference(reference, path, scope)
        self.seen = {
            name: its.schema for name, its in scope.items() if name not in ("steps", "failures")
        }
        for step, schema in self.finished.items():
            self.seen[f"steps.{step}"] = schema
            if self.all_steps[step].has_items:
                self.seen[f"failures.{step}"] = {"type": "array"}
        return {}


def _references(document: Document, inventory: Inventory, brace: str) -> list[Completion]:
    findings = Findings(document)
    try:
        onlooker = _Onlooker(Parser(document, findings).routine(), inventory, findings)
        onlooker.seen = {}
        onlooker.run()
    except Invalid:
        return []
    return [
        Completion(
            name, " or ".join(types_of(its)) or "reference", its.get("description", ""), brace
        )
        for root, schema in onlooker.seen.items()
        for name, its in _with_fields(root, schema, _FIELD_DEPTH)
    ]


def _with_fields(name: str, schema: Schema, depth: int) -> Iterator[tuple[str, Schema]]:
    yield name, schema
    for key, inner in schema.get("properties", {}).items() if depth else ():
        if re.fullmatch(r"[\w-]+", key):
            yield from _with_fields(f"{name}.{key}", _plain(inner), depth - 1)


def _plain(schema: Any) -> Schema:
    """A schema may be just `true`."""
    return schema if isinstance(schema, Mapping) else {}
