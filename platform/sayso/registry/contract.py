"""The operations, described for clients: as Sayso's own contract, and as OpenAPI."""

from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from django.conf import settings

from sayso.errors import Problem, SaysoError
from sayso.registry.operation import Operation, SignedIn, all_operations
from sayso.registry.shapes import Request, Result

Json = dict[str, Any]
CONTRACT_VERSION = 1
_BOUNDS = ("pattern", "minLength", "maxLength", "maxItems", "maxProperties", "minimum")
_SELF_EVIDENT: list[tuple[str, Any]] = [
    ("default", ""),
    ("default", []),
    ("default", {}),
    ("format", "uuid"),
    ("additionalProperties", False),
]


class _Error(Result):
    code: str
    message: str
    problems: list[Problem]


class _ErrorBody(Result):
    error: _Error


def flat_schema(shape: type[Request]) -> Json:
    """Flat, since some MCP clients refuse `$ref`, `anyOf` at the top or an array with no items."""
    whole = shape.model_json_schema()
    return _flat(whole, whole.get("$defs", {}), drop_null=True)


@cache
def input_schema(operation: Operation[Any]) -> Json:
    schema = flat_schema(operation.input)
    schema.pop("description", None)
    if not operation.read_only:
        schema["properties"].setdefault(
            "idempotency_key",
            {"type": "string", "description": "Repeat it to retry this call safely."},
        )
    return schema


def brief(schema: Json) -> Json:
    """A flat schema for a model, which pays for every word on every turn.

    It leaves out the bounds that a sensible call never meets. The error names one that is passed.
    """
    kept = {k: v for k, v in schema.items() if k not in _BOUNDS and (k, v) not in _SELF_EVIDENT}
    if "properties" in kept:
        kept["properties"] = {name: brief(part) for name, part in kept["properties"].items()}
    if "anyOf" in kept:
        kept["anyOf"] = list(map(brief, kept["anyOf"]))
    for keyword in ("items", "additionalProperties"):
        if isinstance(kept.get(keyword), dict):
            kept[keyword] = brief(kept[keyword])
    return kept


def output_schema(shape: type[Result]) -> Json:
    whole = shape.model_json_schema(mode="serialization")
    return _flat(whole, whole.get("$defs", {}), drop_null=False)


def _flat(schema: Json, definitions: Json, *, drop_null: bool) -> Json:
    def flat(part: Json) -> Json:
        return _flat(part, definitions, drop_null=drop_null)

    result = {k: v for k, v in schema.items() if k not in ("title", "$defs", "$ref")}
    if reference := schema.get("$ref"):
        return flat({**definitions[reference.rpartition("/")[2]], **result})
    if "default" in result and result["default"] is None:
        del result["default"]
    if options := result.pop("anyOf", None):
        kept = [flat(o) for o in options if not (drop_null and o.get("type") == "null")]
        return {**kept[0], **result} if len(kept) == 1 else {**result, "anyOf": kept}
    if "properties" in result:
        result["properties"] = {name: flat(part) for name, part in result["properties"].items()}
    if isinstance(result.get("additionalProperties"), dict):
        result["additionalProperties"] = flat(result["additionalProperties"])
    if result.get("type") == "array":
        result["items"] = flat(result.get("items", {}))
    return result


@lru_cache(100)
def contract(group: str | None = None) -> Json:
    """With `group`, only the operations of that group of commands."""
    operations = [
        {
            "name": operation.name,
            "command": operation.command,
            "description": operation.description,
            "access": operation.access if isinstance(operation.access, SignedIn) else "scope",
            "scopes": operation.scopes,
            "surfaces": operation.surfaces,
            "read_only": operation.read_only,
            "file_field": operation.file_field,
            "examples": operation.examples,
            "input_schema": input_schema(operation),
            "output_schema": output_schema(operation.output),
        }
        for operation in all_operations().values()
        if group in (None, operation.command.split()[0])
    ]
    return {"version": CONTRACT_VERSION, "operations": operations}


@cache
def openapi() -> Json:
    refusals = {
        str(error.status): {
            "description": error.code,
            **_body({"$ref": "#/components/schemas/Error"}),
        }
        for error in SaysoError.__subclasses__()
    }
    paths = {
        f"/api/v1/{entry['name']}": {
            "post": {
                "operationId": entry["name"],
                "description": entry["description"],
                "tags": [entry["command"].split()[0]],
                "security": [*({"key": [scope]} for scope in entry["scopes"]), {"signIn": []}],
                "requestBody": {"required": True, **_body(entry["input_schema"])},
                "responses": {
                    "200": {"description": "done", **_body(entry["output_schema"])},
                    **refusals,
                },
            }
        }
        for entry in contract()["operations"]
    }
    sign_in = {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Sayso", "version": version("sayso")},
        "servers": [{"url": settings.PUBLIC_URL}],
        "paths": paths,
        "components": {
            "schemas": {"Error": output_schema(_ErrorBody)},
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}, "signIn": sign_in},
        },
    }


def _body(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
