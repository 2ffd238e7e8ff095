"""The manual's page of all operations, made from their declarations."""

import json
from itertools import groupby

from sayso.registry.contract import Json, contract

_OPENING = """\
# Operations

Every operation, by its group of commands. Each is `POST /api/v1/NAME` in [the API](api.md), and one
that takes a scope is also an MCP tool and a [command](cli.md). Fields in bold are required. Every
write also takes `idempotency_key`.

`make reference` makes this page from the code.
"""
_SIGN_INS = {
    "owner": "an owner's sign-in",
    "operator": "an owner's or operator's sign-in",
    "member": "a member's sign-in",
    "staff": "a staff sign-in",
}


def reference() -> str:
    parts = [_OPENING]
    operations = sorted(contract()["operations"], key=lambda each: each["command"].split())
    for group, members in groupby(operations, lambda each: each["command"].split()[0]):
        parts += [f"## {group}\n", *map(_entry, members)]
    return "\n".join(parts)


def _entry(operation: Json) -> str:
    scopes = " or ".join(f"`{scope}`" for scope in operation["scopes"])
    needs = (
        f"`sayso {operation['command']}` needs {scopes}."
        if scopes
        else f"It needs {_SIGN_INS[operation['access']]}."
    )
    schema = operation["input_schema"]
    fields = [
        _field(name, field, name in schema.get("required", []))
        for name, field in schema["properties"].items()
        if name != "idempotency_key"
    ]
    results = ", ".join(_names(operation["output_schema"]))
    blocks = [
        f"### {operation['name']}",
        operation["description"],
        f"{needs} It returns {results}." if results else needs,
        "\n".join(fields),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _field(name: str, schema: Json, is_required: bool) -> str:
    facts = [_kind(schema)]
    if schema.get("default") not in (None, "", [], {}):
        facts.append(f"default `{json.dumps(schema['default'])}`")
    about = " ".join(schema.get("description", "").split())
    label = f"**`{name}`**" if is_required else f"`{name}`"
    return f"- {label} ({'; '.join(facts)})" + (about and f": {about}")


def _kind(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_kind, schema["anyOf"]))
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if schema.get("properties"):
        return f"object with {', '.join(f'`{name}`' for name in schema['properties'])}"
    return str(schema.get("format") or schema.get("type") or "any JSON")


def _names(schema: Json) -> list[str]:
    names = []
    for name, field in schema.get("properties", {}).items():
        inner = _names(field["items"]) if name == "items" else []
        names.append(f"`{name}` (each with {', '.join(inner)})" if inner else f"`{name}`")
    return names
