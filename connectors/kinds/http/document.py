"""Reading an OpenAPI document, and its schemas as self-contained JSON Schema."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import orjson
import yaml

from connectors.kind import ConnectorFault
from sayso.bounded import MAX_JSON_VALUES, has_too_many_values

MAX_NESTING = 100
MAX_REFERENCE_CHAIN = 20
MAX_ANSWER_FIELDS = 200
MAX_SCHEMA_PARTS = 150
MAX_CHOICES = 500
MAX_DESCRIPTION = 300

_TYPES = ("string", "integer", "number", "boolean", "object", "array", "null")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SIZES = ("minLength", "maxLength", "minItems", "maxItems")
_JSON_SCALAR = re.compile(r"true|false|null|-?\d[\d.eE+-]*")


def unreadable(message: str) -> ConnectorFault:
    return ConnectorFault("bad_document", message)


class _TooManyParts(Exception):
    pass


class Document:
    def __init__(self, source: str | dict[str, Any]) -> None:
        root = _parse(source) if isinstance(source, str) else source
        if isinstance(root, dict) and "swagger" in root:
            raise unreadable("This is a Swagger 2.0 document. Convert it to OpenAPI 3.")
        if not isinstance(root, dict) or not str(root.get("openapi")).startswith("3"):
            raise unreadable('This is not an OpenAPI 3 document: it has no "openapi: 3.x".')
        self.root: dict[str, Any] = root
        self._parts_left = 0

    def follow(self, node: Any) -> dict[str, Any]:
        """The object that a node is or refers to. Empty if that is in another file, or nowhere."""
        for _ in range(MAX_REFERENCE_CHAIN):
            if not isinstance(node, dict):
                break
            if not isinstance(reference := node.get("$ref"), str):
                return node
            target: Any = self.root if reference.startswith("#/") else {}
            try:
                for step in unquote(reference[2:]).split("/"):
                    step = step.replace("~1", "/").replace("~0", "~")
                    target = target[int(step) if isinstance(target, list) else step]
                node = target | {key: value for key, value in node.items() if key != "$ref"}
            except (LookupError, TypeError, ValueError):
                break
        return {}

    def schema(self, node: Any) -> dict[str, Any]:
        """As deep as fits. What is left out, such as a cycle, is left for the API to check."""
        for depth in (6, 3, 2, 1, 0):
            self._parts_left = MAX_SCHEMA_PARTS
            with suppress(_TooManyParts):
                return self._convert(node, depth, ())
        return {}

    def merged(self, node: Any, *, is_answer: bool = False) -> dict[str, Any]:
        """A schema with its `allOf` folded in, and its properties as the document has them."""
        whole: dict[str, Any] = {}
        properties: dict[str, Any] = {}
        required: list[str] = []
        waiting = [node]
        for _ in range(MAX_SCHEMA_PARTS):
            if not waiting:
                break
            part = self.follow(waiting.pop(0))
            whole = part | whole
            if isinstance(part.get("properties"), dict):
                properties = part["properties"] | properties
            required += [name for name in _list(part.get("required")) if isinstance(name, str)]
            waiting += _list(part.get("allOf"))
        kept = {k: part for k, part in properties.items() if is_answer or not self._read_only(part)}
        return whole | {
            "properties": kept,
            "required": [name for name in dict.fromkeys(required) if name in kept],
        }

    def outline(self, node: Any) -> dict[str, Any] | None:
        """The names and types of an answer's own fields, or of its items'. None if it has none."""
        whole = self.merged(node, is_answer=True)
        is_list = whole.get("type") == "array"
        fields = (self.merged(whole.get("items"), is_answer=True) if is_list else whole)[
            "properties"
        ]
        if not 0 < len(fields) <= MAX_ANSWER_FIELDS:
            return None
        plain = {name: _plain_keywords(self.follow(part)) for name, part in fields.items()}
        types = {name: {"type": s["type"]} if "type" in s else {} for name, s in plain.items()}
        # Documents lag behind their APIs, so a field that is not listed is not ruled out.
        outline = {"type": "object", "properties": types, "additionalProperties": True}
        return {"type": "array", "items": outline} if is_list else outline

    def _read_only(self, node: Any) -> bool:
        return self.follow(node).get("readOnly") is True

    def _convert(self, node: Any, depth: int, inside: tuple[Any, ...]) -> dict[str, Any]:
        self._parts_left -= 1
        if self._parts_left < 0:
            raise _TooManyParts
        source = self.merged(node)
        schema = _plain_keywords(source)
        reference = node.get("$ref") if isinstance(node, dict) else None
        if not depth or (reference and reference in inside):
            return schema

        def inner(part: Any) -> dict[str, Any]:
            return self._convert(part, depth - 1, (*inside, reference))

        if source["properties"]:
            schema["properties"] = {key: inner(part) for key, part in source["properties"].items()}
        if source["required"]:
            schema["required"] = source["required"]
        for keyword in ("items", "additionalProperties"):
            if isinstance(source.get(keyword), dict):
                schema[keyword] = inner(source[keyword])
        # Branches that were cut short may overlap, which `oneOf` would refuse.
        if branches := _list(source.get("oneOf")) or _list(source.get("anyOf")):
            schema["anyOf"] = [inner(branch) for branch in branches]
            if source.get("nullable") is True:
                schema["anyOf"].append({"type": "null"})
        return schema


def summary(text: Any, length: int = MAX_DESCRIPTION) -> str:
    words = " ".join(text[: length * 2].split()) if isinstance(text, str) else ""
    return words if len(words) <= length else f"{words[: length - 1]}…"


def _plain_keywords(source: dict[str, Any]) -> dict[str, Any]:
    """`pattern` is left out: it is another dialect's, and a bad one could hold up a worker."""
    schema: dict[str, Any] = {}
    null = source.get("nullable") is True
    given = _list(source.get("type")) or [source.get("type")]
    if types := [name for name in _TYPES if name in given]:
        types += ["null"] if null and "null" not in types else []
        schema["type"] = types if len(types) > 1 else types[0]
    if "array" in types:
        schema["items"] = {}
    choices = [source["const"]] if "const" in source else _list(source.get("enum"))
    if 0 < len(choices) <= MAX_CHOICES and not any(isinstance(c, dict | list) for c in choices):
        schema["enum"] = choices + ([None] if null and None not in choices else [])
    schema |= {key: source[key] for key in _BOUNDS if type(source.get(key)) in (int, float)}
    schema |= {key: abs(source[key]) for key in _SIZES if type(source.get(key)) is int}
    return schema | {
        key: text for key in ("format", "description") if (text := summary(source.get(key)))
    }


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _parse(text: str) -> Any:
    text = text.removeprefix("\ufeff")
    if has_too_many_values(text.encode(errors="replace")):
        raise unreadable(f"The document holds more than {MAX_JSON_VALUES:,} values.")
    with suppress(ValueError):
        return orjson.loads(text)
    try:
        return _parse_yaml(text)
    except (yaml.YAMLError, KeyError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f" (line {mark.line + 1})" if mark else ""
        raise unreadable(f"The document is neither JSON nor YAML{place}.") from None


def _parse_yaml(text: str) -> Any:
    """Built from events: PyYAML's loader overflows the C stack on deep nesting, takes several
    times the memory, and reads `no` and dates as things that JSON lacks."""
    open_nodes: list[tuple[Any, list[Any]]] = [(None, [])]
    anchors: dict[str, Any] = {}
    for event in yaml.parse(text, yaml.CSafeLoader):
        value: Any
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event, []))
            if len(open_nodes) > MAX_NESTING:
                raise unreadable(f"The document nests deeper than {MAX_NESTING} levels.")
            continue
        if isinstance(event, yaml.CollectionEndEvent):
            event, value = open_nodes.pop()
            if isinstance(event, yaml.MappingStartEvent):
                value = _mapping(value)
        elif isinstance(event, yaml.AliasEvent):
            value = anchors[str(event.anchor)]
        elif isinstance(event, yaml.ScalarEvent):
            value = event.value
            if not event.style and _JSON_SCALAR.fullmatch(value):
                with suppress(ValueError):
                    value = orjson.loads(value)
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = value
        open_nodes[-1][1].append(value)
    return next(iter(open_nodes[0][1]), None)


def _mapping(flat: list[Any]) -> dict[str, Any]:
    pairs = dict(zip(flat[::2], flat[1::2], strict=True))
    merged = pairs.pop("<<", [])
    mapping = {str(key): value for key, value in pairs.items()}
    for other in merged if isinstance(merged, list) else [merged]:
        mapping = other | mapping
    return mapping
