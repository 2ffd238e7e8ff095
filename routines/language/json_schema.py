"""The language as a JSON Schema, for editors. Whatever the parser takes, this must take too.

It is draft 7, which editors support best. `x-names` says which of an account's names fit.
"""

from typing import Any

from routines.language import limits
from routines.language.durations import ANY_DURATION
from routines.language.fields import FLAGS
from routines.language.foreign import FOREIGN_HINT, FOREIGN_KEYS
from routines.language.references import BUILT_IN_NAMES
from routines.language.steps.kinds import KINDS

Json = dict[str, Any]

# Text need not be quoted, so other readers may take it for a number or a flag, and an unquoted
# `{reference}` for a mapping with one empty key.
_SCALAR = {"type": ["string", "number", "boolean"]}
_TEXT = {
    "type": ["string", "number", "boolean", "object"],
    "minProperties": 1,
    "maxProperties": 1,
    "additionalProperties": {"type": "null"},
}
_STEP = {"$ref": "#/definitions/step"}
_SCHEMA = {"$ref": "#/definitions/schema"}
_STEPS = {"type": "array", "minItems": 1, "items": _STEP}
_DURATION = {
    "type": ["string", "number"],
    "pattern": f"^{ANY_DURATION}$",
    "minimum": 0,
    "examples": ["30s", "10m", "1h", "2d"],
}
_FLAG: Json = {
    "enum": [True, False, *(case(word) for word in FLAGS for case in (str, str.title, str.upper))],
    "examples": [True, False],
}
_FOREIGN = {
    key: {
        "description": "From other platforms. It pauses nothing.",
        "deprecationMessage": FOREIGN_HINT,
        "doNotSuggest": True,
    }
    for key in FOREIGN_KEYS
}


def _key(description: str, *parts: Json, **more: Any) -> Json:
    return {"description": description} | {k: v for part in parts for k, v in part.items()} | more


def _mapping(required: str = "", /, **keys: Json) -> Json:
    """A key that is not required may be left empty."""
    needed = required.split()
    return {
        "type": "object",
        "properties": {
            key: each if key in needed else _or_null(each) for key, each in keys.items()
        },
        "additionalProperties": False,
    } | ({"required": needed} if needed else {})


def _or_null(schema: Json) -> Json:
    if "enum" in schema:
        return schema | {"enum": [*schema["enum"], None]}
    if "$ref" in schema:
        return {"description": schema["description"], "anyOf": [_SCHEMA, {"type": "null"}]}
    types = schema.get("type")
    types = [types] if isinstance(types, str) else types
    return schema | {"type": [*types, "null"]} if types else schema


def _whole(lowest: int, highest: int) -> Json:
    digits = "^[0-9][0-9_]*$"
    return {"type": ["integer", "string"], "pattern": digits, "minimum": lowest, "maximum": highest}


def _name(pattern: str) -> Json:
    return _SCALAR | {"pattern": f"^{pattern}$", "maxLength": limits.MAX_NAME_LENGTH}


def _named(what: str) -> Json:
    return _SCALAR | {"minLength": 1, "x-names": what}


def _pages(**more: Json) -> Json:
    keys = _mapping(
        cursor_argument=_key("The argument that carries the cursor.", _SCALAR, default="cursor"),
        items=_key("Where a result has its items.", _TEXT, default="{page.items}"),
        next_cursor=_key(
            "Where a result has the next cursor.", _TEXT, default="{page.next_cursor}"
        ),
        **more,
    )
    return keys | {"type": ["object", "string", "boolean"], "not": {"const": False}}


_TOOL = _key("A connector's tool, as CONNECTOR.TOOL. No model is called.", _named("tools"))
_WITH = _key(
    "The tool's arguments, or one reference that gives them.",
    type=["object", "string"],
    pattern=r"^\{.*\}$",
)
_MODEL = _key("A model alias to use in place of the agent's.", _named("aliases"))
_BATCH = {
    "as": _key(
        "The name by which the steps refer to the item.",
        _name("[A-Za-z_][A-Za-z0-9_]*"),
        {"not": {"enum": list(BUILT_IN_NAMES)}},
        default="item",
    ),
    "key": _key('What identifies an item, such as "{item.id}". By default, its content.'),
    "max_items": _key("The most items in one run.", _whole(1, limits.MAX_ITEMS)),
    "concurrency": _key(
        f"Items in progress at once. By default {limits.DEFAULT_CONCURRENCY}, or 1 in a poll.",
        _whole(1, limits.MAX_CONCURRENCY),
    ),
    "max_failures": _key(
        "The step fails once more items than this have.", _whole(0, limits.MAX_ITEMS)
    ),
    "once": _key(
        "For how long an item that any run has taken is skipped. The step needs an `id`.",
        _DURATION,
        pattern=f"^(forever|{ANY_DURATION})$",
        examples=["forever", "30d"],
    ),
    "steps": _key("They run once for each item.", _STEPS),
}
_ROUTE = (
    _mapping(
        "steps",
        description=_key("When to take it. An agent or a person who chooses is shown this.", _TEXT),
        steps=_key("What this route does.", _STEPS),
    )
    | _STEPS
    | {"type": ["object", "array"]}
)
_WITHIN = {
    "notify": _key(
        "Writes to the inbox and the owner's channels.",
        _mapping("title", title=_key("The heading.", _TEXT), body=_key("The message.", _TEXT)),
    ),
    "ask": _key(
        "Waits for a person. A later step must read the answer.",
        _mapping(
            "question",
            question=_key("What to ask.", _TEXT),
            choices=_key("The texts to choose from.", type="array", minItems=1, items=_SCALAR),
            answer=_key("A JSON Schema for the answer, in place of `choices`.", _SCHEMA),
            expires=_key("How long the question stays open.", _DURATION),
            default=_key("The answer to use on expiry. Without one, expiry fails the step."),
        ),
        anyOf=[{"properties": {key: {"type": "null"}}} for key in ("choices", "answer")],
    ),
    "condition": _key(
        "Runs steps only if a test holds.",
        _mapping(
            "if steps",
            **{
                "if": _key("A CEL test, such as: size(previous) > 0.", _TEXT),
                "steps": _key("They run if it holds.", _STEPS),
                "else": _key("They run if it does not.", _STEPS, minItems=0),
            },
        ),
    ),
    "router": _key(
        "Runs one of several routes, chosen by an expression, an agent or a person.",
        _mapping(
            "routes",
            routes=_key(
                "Each route, by name.", type="object", minProperties=1, additionalProperties=_ROUTE
            ),
            default=_key(
                "The route to take when the choice names none.",
                _ROUTE,
                {"type": [*_SCALAR["type"], "object", "array"], "x-names": "routes"},
            ),
            selector=_key("A CEL expression that gives a route's name.", _TEXT),
            agent=_key("The agent that chooses.", _named("agents")),
            task=_key("What that agent should decide.", _TEXT),
            model=_MODEL,
            requires_user_input=_key("A person chooses, and the run waits.", _FLAG),
        ),
        oneOf=[
            {"required": ["selector"], "properties": {"selector": _TEXT}},
            {"required": ["agent", "task"], "properties": {"agent": _SCALAR}},
            {
                "required": ["requires_user_input"],
                "properties": {
                    "requires_user_input": {
                        "enum": [each for each in _FLAG["enum"] if FLAGS[str(each).lower()]]
                    }
                },
            },
        ],
    ),
    "loop": _key(
        "Repeats steps.",
        _mapping(
            "max_iterations steps",
            max_iterations=_key("The most passes.", _whole(1, limits.MAX_ITERATIONS)),
            until=_key("A CEL test, tried after each pass with its output as `previous`.", _TEXT),
            steps=_key("One pass.", _STEPS),
        ),
    ),
    "foreach": _key(
        "Runs steps for each item of a list.",
        _mapping(
            "items steps",
            items=_key(
                'A list, or a reference such as "{previous}".',
                _TEXT,
                type=["array", "string", "object"],
            ),
            **_BATCH,
        ),
    ),
    "poll": _key(
        "Runs steps for each new item of a tool, and remembers where it got to. It needs an `id`.",
        _mapping(
            "tool start key max_items steps",
            tool=_TOOL,
            pages=_key("How to read the tool's pages.", _pages(), pattern="^all$"),
            start=_key("`now` skips what exists already.", enum=["now", "beginning"]),
            rescan=_key("Read from the first page each run, if new items do not come last.", _FLAG),
            **{"with": _WITH},
            **_BATCH,
        ),
    ),
}
_STEP_KEYS = {
    "id": _key(
        "Unique in the routine. Later steps read {steps.ID}.", _name("[A-Za-z0-9_][A-Za-z0-9_-]*")
    ),
    "agent": _key("Gives an agent a task.", _named("agents")),
    "task": _key("The agent's whole message, with its references filled in.", _TEXT),
    "model": _MODEL,
    "output": _key("A JSON Schema for the reply. Without it, the output is text.", _SCHEMA),
    "tools": _key(
        "Which of the agent's tools it may use here. By default, all.",
        type="array",
        items=_named("its tools"),
    ),
    "tool": _TOOL,
    "with": _WITH,
    "pages": _key(
        "For a tool that answers in pages: `first`, or how to read them all into one list.",
        _pages(max_items=_key("More items than this fail the step.", _whole(1, limits.MAX_ITEMS))),
        pattern="^(first|all)$",
        examples=["first"],
    ),
    "value": _key("Any value, with its references filled in."),
    "script": _key(
        "Sandboxed Python, which sees references as variables. Its last line is the output.", _TEXT
    ),
    "routine": _key("Runs another routine, within this run and its budget.", _named("routines")),
    "input": _key("That routine's input."),
    "wait": _key("Waits for a length of time.", _DURATION),
    "sequence": _key("Groups steps, which run in order.", _STEPS),
    "parallel": _key(
        "Runs each of these steps at once. The output has each under its `id`.", _STEPS
    ),
    **{kind: its | {"properties": its["properties"] | _FOREIGN} for kind, its in _WITHIN.items()},
    "retries": _key(
        "How many more attempts follow a failure.", _whole(0, limits.MAX_RETRIES), default=0
    ),
    "timeout": _key("The longest that the step may work.", _DURATION),
    "on_error": _key(
        "With `continue`, a failure gives null and the run goes on.", enum=["fail", "continue"]
    ),
    **_FOREIGN,
}
_TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]
_OF_A_SCHEMA = {
    "type": _key(
        "The kind of value.", anyOf=[{"enum": _TYPES}, {"type": "array"}], examples=_TYPES
    ),
    "title": _key("Its label in a form.", type="string"),
    "description": _key("What it means, for a person or a model.", type="string"),
    "default": _key("The value to use when none is given."),
    "enum": _key("The values that are allowed.", type="array"),
    "properties": _key(
        "An object's fields.",
        type="object",
        additionalProperties={"anyOf": [_SCHEMA, {"type": "boolean"}]},
    ),
    "required": _key("The fields that an object must have.", type="array"),
    "items": _key("What each entry of a list is.", anyOf=[_SCHEMA, {"type": ["boolean", "array"]}]),
    "minimum": _key("The lowest number.", type="number"),
    "maximum": _key("The highest number.", type="number"),
}

ROUTINE_SCHEMA: Json = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "title": "Sayso routine",
    "description": "Steps that Sayso runs once an owner has approved them.",
    **_mapping(
        "name steps",
        name=_key("The routine's id in the account.", _name("[a-z0-9][a-z0-9_-]*")),
        title=_key("Its name for people.", _TEXT),
        description=_key("What it is for.", _TEXT),
        inputs=_key(
            "Each input's name and JSON Schema. One with no `default` is required.",
            type="object",
            additionalProperties=_SCHEMA,
        ),
        limits=_key(
            "A run stops when it reaches any of these.",
            _mapping(
                max_cost=_key(
                    "US dollars for one run, child routines included.",
                    {
                        "type": ["number", "string"],
                        "minimum": 0,
                        "pattern": r"^\$? *\+?[0-9.][0-9._eE+-]* *$",
                    },
                    default=limits.DEFAULT_MAX_COST,
                ),
                max_calls=_key("Agent calls in one run.", _whole(0, limits.MAX_BOUND)),
                timeout=_key("Working time for one run. Waiting does not count.", _DURATION),
            ),
        ),
        steps=_key("They run in order, and the last output is the run's.", _STEPS),
        **_FOREIGN,
    ),
    "definitions": {
        "step": {
            "description": f"A step has exactly one of: {', '.join(KINDS)}.",
            **_mapping(" ".join([*KINDS, "task"]), **_STEP_KEYS),
            "required": [],
            "oneOf": [{"required": [kind]} for kind in KINDS],
            "dependencies": {key: [kind] for kind, its in KINDS.items() for key in its.keys_beside}
            | {"agent": ["task"], "poll": ["id"]},
            "if": {"required": ["foreach"], "properties": {"foreach": {"required": ["once"]}}},
            "then": {"required": ["id"]},
        },
        "schema": {"description": "A JSON Schema.", "type": "object", "properties": _OF_A_SCHEMA},
    },
}
