"""Turning an ordinary JSON Schema into the narrower kinds that providers take."""

from typing import Any

from agents.providers.messages import Json

_SCALARS = ("string", "number", "integer", "boolean", "null")
_KEPT = frozenset({"type", "enum", "description", "title"})
_BOUNDS = frozenset({"minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"})
# Leaving these out only lets through more, and the caller checks the reply against the original.
_DROPPED = frozenset({"$schema", "default", "examples", "format", "pattern", "uniqueItems"})
_STRUCTURE = frozenset({"properties", "required", "additionalProperties", "items"})
_KNOWN = _KEPT | _BOUNDS | _DROPPED | _STRUCTURE
_MAX_DEPTH = 5
_BRANCHING = ("allOf", "anyOf", "oneOf")
_NOT_AT_THE_TOP = frozenset({*_BRANCHING, "$ref", "const", "enum", "not"})
_HOLDS_SCHEMAS = frozenset({*_BRANCHING, "items", "prefixItems", "additionalProperties"})
_NAMES_SCHEMAS = frozenset({"properties", "$defs", "definitions"})


class _NotEnforceable(Exception):
    pass


def enforceable(schema: Json, *, optional_fields: bool, bounds: bool) -> Json | None:
    """The schema with its objects closed, or None if it needs more than providers agree on.

    The flags say whether this provider takes fields that are not required, and limits on sizes.
    """
    kept = _KEPT | _BOUNDS if bounds else _KEPT

    def close(node: Any, depth: int) -> Json:
        if not isinstance(node, dict) or depth > _MAX_DEPTH or not node.keys() <= _KNOWN:
            raise _NotEnforceable
        closed = {key: value for key, value in node.items() if key in kept}
        kind = node.get("type")
        if kind == "object":
            fields, required = node.get("properties", {}), node.get("required", [])
            fits = set(required) <= set(fields) if optional_fields else set(required) == set(fields)
            if not fields or not fits or node.get("additionalProperties", False) is not False:
                raise _NotEnforceable
            closed["properties"] = {name: close(f, depth + 1) for name, f in fields.items()}
            closed |= {"required": required, "additionalProperties": False}
        elif kind == "array":
            closed["items"] = close(node.get("items"), depth + 1)
        elif not all(one in _SCALARS for one in (kind if isinstance(kind, list) else [kind])):
            raise _NotEnforceable
        return closed

    try:
        return close(schema, 0) if schema.get("type") == "object" else None
    except _NotEnforceable:
        return None


def as_parameters(schema: Json) -> Json:
    """A tool's arguments as every provider takes them: one object, with no choice at the top.

    One tool that a provider cannot read fails the whole call. What this leaves out only lets
    through more, and the caller checks the arguments against the original.
    """
    fields: Json = {}
    waiting, followed = [schema], set()
    for node in waiting:
        fields = node.get("properties", {}) | fields
        branches = [branch for word in _BRANCHING for branch in node.get(word, ())]
        if (pointer := node.get("$ref")) and pointer not in followed:
            followed.add(pointer)
            section, _, name = pointer.removeprefix("#/").partition("/")
            branches += [schema.get(section, {}).get(name)] if section in _NAMES_SCHEMAS else []
        waiting += [branch for branch in branches if isinstance(branch, dict)]
    top = {word: value for word, value in schema.items() if word not in _NOT_AT_THE_TOP}
    spelled_out: Json = _spelled_out(top | {"type": "object", "properties": fields})
    return spelled_out


def _spelled_out(node: Any) -> Any:
    """OpenAI refuses an array with no `items`, and Ollama a property whose schema is `true`."""
    if isinstance(node, list):
        return [_spelled_out(each) for each in node]
    if not isinstance(node, dict):
        return node
    whole = dict(node)
    for word in node.keys() & _HOLDS_SCHEMAS:
        whole[word] = _spelled_out(node[word])
    for word in node.keys() & _NAMES_SCHEMAS:
        named = node[word].items()
        whole[word] = {n: {} if s is True else _spelled_out(s) for n, s in named if s is not False}
    if "array" in node.get("type", ()):
        whole.setdefault("items", {})
    return whole
