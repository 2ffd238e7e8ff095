"""What can be called on a connector, as routines and agents see it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

KEY_ARGUMENT = "key_argument"
"""In a tool's `binding`: the argument that Sayso fills with an idempotency key."""
CLIENT_ARGUMENT = "client_argument"
"""In a tool's `binding`: the argument that Sayso fills with the client, in a customer's chat."""
LOCAL_WRITE = "local_write"
"""In a tool's `binding`: it changes only Sayso's own database, through `call_locally`."""
CURSOR = {"type": ["string", "null"], "description": "The next_cursor of the page before."}
PAGE = {
    "type": "object",
    "properties": {"items": {"type": "array"}, "next_cursor": {"type": ["string", "null"]}},
    "required": ["items", "next_cursor"],
}


class Effect(StrEnum):
    READ = "read"
    WRITE = "write"
    MESSAGE = "message"
    CALL = "call"
    PUBLISH = "publish"
    DELETE = "delete"


@dataclass(frozen=True)
class Tool:
    connector: str
    name: str
    description: str
    input_schema: dict[str, Any]
    output_schema: dict[str, Any] | None
    effect: Effect
    pages: bool = False
    idempotent: bool = False
    """It takes an idempotency key, so a call whose outcome is unknown can be repeated."""
    binding: dict[str, Any] = field(default_factory=dict)
    """What its kind needs in order to call it, as JSON. An owner confirms it with the rest."""

    @property
    def full_name(self) -> str:
        return f"{self.connector}.{self.name}"


def arguments_schema(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(dict.fromkeys(required)),
        "additionalProperties": False,
    }
