"""The fields of each event's payload, so that a trigger that misnames one is refused on save."""

from typing import Any

from sales.services import changes
from sales.services.orders import DESCRIBED
from sayso.schemas import Schema


def _fields(*names: str, **inner: Schema) -> Schema:
    properties: dict[str, Any] = {name: {} for name in names}
    return {"type": "object", "properties": properties | inner, "additionalProperties": False}


def _about_client(*names: str, **inner: Schema) -> Schema:
    client = _fields("id", "name", "email", "phone", "stage", "tags")
    return _fields("client_id", *names, client=client, **inner)


_ORDER = _fields(*DESCRIBED)
PAYLOADS = {
    **dict.fromkeys(changes.CHAT_EVENTS, _about_client("conversation_id", "channel", "text")),
    changes.STAGE_CHANGED: _about_client("stage", "previous_stage"),
    changes.ORDER_PLACED: _about_client(order=_ORDER),
    changes.ORDER_UPDATED: _about_client("previous_status", order=_ORDER),
    changes.CLIENT_CREATED: _about_client(),
    changes.CLIENT_UPDATED: _about_client("changed"),
    changes.OPTED_OUT: _about_client(),
    changes.CLIENT_ERASED: _fields("erased_id"),
}
