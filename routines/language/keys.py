"""The parts from which each key of the language gets its JSON Schema, for editors.

Whatever the parser takes, the schema must take too. `x-names` says which of an account's names fit.
"""

from collections.abc import Collection, Mapping
from typing import Any

from routines.language.durations import ANY_DURATION
from routines.language.fields import FLAGS
from routines.language.limits import MAX_NAME_LENGTH

Json = dict[str, Any]

# Text need not be quoted, so other readers may take it for a number or a flag, and an unquoted
# `{reference}` for a mapping with one empty key.
SCALAR = {"type": ["string", "number", "boolean"]}
TEXT = {
    "type": ["string", "number", "boolean", "object"],
    "minProperties": 1,
    "maxProperties": 1,
    "additionalProperties": {"type": "null"},
}
SCHEMA = {"$ref": "#/definitions/schema"}
STEPS = {"type": "array", "minItems": 1, "items": {"$ref": "#/definitions/step"}}
DURATION = {
    "type": ["string", "number"],
    "pattern": f"^{ANY_DURATION}$",
    "minimum": 0,
    "examples": ["30s", "10m", "1h", "2d"],
}
FLAG: Json = {
    "enum": [True, False, *(case(word) for word in FLAGS for case in (str, str.title, str.upper))],
    "examples": [True, False],
}


def about(description: str, *parts: Json, **more: Any) -> Json:
    """One key's schema: what it is for, and all that `parts` and `more` ask of its value."""
    return {"description": description} | {k: v for part in parts for k, v in part.items()} | more


def mapping(keys: Mapping[str, Json], required: Collection[str] = ()) -> Json:
    """A key that is not required may be left empty."""
    return {
        "type": "object",
        "properties": {key: its if key in required else _or_null(its) for key, its in keys.items()},
        "additionalProperties": False,
    } | ({"required": list(required)} if required else {})


def whole(lowest: int, highest: int) -> Json:
    digits = "^[0-9][0-9_]*$"
    return {"type": ["integer", "string"], "pattern": digits, "minimum": lowest, "maximum": highest}


def new_name(pattern: str) -> Json:
    return SCALAR | {"pattern": f"^{pattern}$", "maxLength": MAX_NAME_LENGTH}


def name_among(what: str) -> Json:
    return SCALAR | {"minLength": 1, "x-names": what}


def _or_null(schema: Json) -> Json:
    if "enum" in schema:
        return schema | {"enum": [*schema["enum"], None]}
    if "$ref" in schema:
        return {"description": schema["description"], "anyOf": [SCHEMA, {"type": "null"}]}
    types = schema.get("type")
    types = [types] if isinstance(types, str) else types
    return schema | {"type": [*types, "null"]} if types else schema
