"""The whole language as a JSON Schema, in draft 7, which editors support best."""

from routines.language import limits
from routines.language.foreign import FOREIGN_HINT, FOREIGN_KEYS
from routines.language.keys import (
    DURATION,
    SCHEMA,
    STEPS,
    TEXT,
    Json,
    about,
    mapping,
    new_name,
    whole,
)
from routines.language.steps.base import Step
from routines.language.steps.kinds import KINDS

_FOREIGN = {
    key: {
        "description": "From other platforms. It pauses nothing.",
        "deprecationMessage": FOREIGN_HINT,
        "doNotSuggest": True,
    }
    for key in FOREIGN_KEYS
}


_COMMON_KEYS = {
    "id": about(
        "Unique in the routine. Later steps read {steps.ID}.",
        new_name("[A-Za-z0-9_][A-Za-z0-9_-]*"),
    ),
    "retries": about(
        "How many more attempts follow a failure.", whole(0, limits.MAX_RETRIES), default=0
    ),
    "timeout": about("The longest that the step may work.", DURATION),
    "on_error": about(
        "With `continue`, a failure gives null and the run goes on.", enum=["fail", "continue"]
    ),
}
_TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]
_OF_A_SCHEMA = {
    "type": about(
        "The kind of value.", anyOf=[{"enum": _TYPES}, {"type": "array"}], examples=_TYPES
    ),
    "title": about("Its label in a form.", type="string"),
    "description": about("What it means, for a person or a model.", type="string"),
    "default": about("The value to use when none is given."),
    "enum": about("The values that are allowed.", type="array"),
    "properties": about(
        "An object's fields.",
        type="object",
        additionalProperties={"anyOf": [SCHEMA, {"type": "boolean"}]},
    ),
    "required": about("The fields that an object must have.", type="array"),
    "items": about("What each entry of a list is.", anyOf=[SCHEMA, {"type": ["boolean", "array"]}]),
    "minimum": about("The lowest number.", type="number"),
    "maximum": about("The highest number.", type="number"),
}

_LIMITS = {
    "max_cost": about(
        "US dollars for one run, child routines included.",
        type=["number", "string"],
        minimum=0,
        pattern=r"^\$? *\+?[0-9.][0-9._eE+-]* *$",
        default=limits.DEFAULT_MAX_COST,
    ),
    "max_calls": about("Agent calls in one run.", whole(0, limits.MAX_BOUND)),
    "timeout": about("Working time for one run. Waiting does not count.", DURATION),
}
_TOP_KEYS = {
    "name": about("The routine's id in the account.", new_name("[a-z0-9][a-z0-9_-]*")),
    "title": about("Its name for people.", TEXT),
    "description": about("What it is for.", TEXT),
    "inputs": about(
        "Each input's name and JSON Schema. One with no `default` is required.",
        type="object",
        additionalProperties=SCHEMA,
    ),
    "limits": about("A run stops when it reaches any of these.", mapping(_LIMITS)),
    "steps": about("They run in order, and the last output is the run's.", STEPS),
}


def _keys_of(kind: type[Step]) -> dict[str, Json]:
    """Those that the kind adds to a step. One that it cannot do without may not be empty."""
    own = kind.kind_key
    if kind.keys_within:
        own = own | mapping(kind.keys_within | _FOREIGN, own["required"])
    keys = mapping(kind.keys_beside, kind.requires.get("required", ()))["properties"]
    return {kind.kind: own, **keys}


def _step() -> Json:
    common = mapping(_COMMON_KEYS | _FOREIGN)
    own = {key: its for kind in KINDS.values() for key, its in _keys_of(kind).items()}
    return about(
        f"A step has exactly one of: {', '.join(KINDS)}.",
        common,
        properties=own | common["properties"],
        oneOf=[{"required": [name]} for name in KINDS],
        dependencies={key: [name] for name, kind in KINDS.items() for key in kind.keys_beside}
        | {name: kind.requires for name, kind in KINDS.items() if kind.requires},
    )


ROUTINE_SCHEMA: Json = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "Sayso routine",
    "description": "Steps that Sayso runs once an owner has approved them.",
    **mapping(_TOP_KEYS | _FOREIGN, ["name", "steps"]),
    "definitions": {
        "step": _step(),
        "schema": {"description": "A JSON Schema.", "type": "object", "properties": _OF_A_SCHEMA},
    },
}
