"""What an email connector offers."""

from typing import Any

from connectors.events import Event
from connectors.tools import CURSOR, PAGE, Effect, Tool, arguments_schema

MAX_RECIPIENTS = 50

_TEXT = {"type": "string"}
_FOLDER = {"type": "string", "description": "By default, INBOX."}
_DAY = {"type": "string", "description": "A day, such as 2027-01-31."}
_PEOPLE = {
    "type": ["string", "array"],
    "items": _TEXT,
    "maxItems": MAX_RECIPIENTS,
    "description": "One address, or a list of them.",
}
_ENVELOPE = (
    "id, message_id, in_reply_to, references, from, from_name, reply_to, to, cc, subject, "
    "received_at, seen, and the flags bounce, auto_reply and automatic"
)

NEW_MAIL = Event(
    "new_mail",
    f"A mail arrived: {_ENVELOPE}, text, attachments and truncated.",
    "polled",
    parameters=arguments_schema({"folder": _FOLDER}, []),
)


def sending_tool(connector: str, sender: str) -> Tool:
    properties = {
        "to": _PEOPLE,
        "cc": _PEOPLE,
        "bcc": _PEOPLE,
        "subject": {"type": "string", "maxLength": 900},
        "text": {"type": "string", "maxLength": 1_000_000},
        "in_reply_to": {
            "type": ["string", "null"],
            "description": "The message_id of the mail that this answers.",
        },
    }
    return Tool(
        connector,
        "send_email",
        f"Send a plain-text email from {sender}. Gives its message_id.",
        arguments_schema(properties, ["to", "subject", "text"]),
        {"type": "object", "properties": {"message_id": _TEXT}},
        Effect.MESSAGE,
        binding={"from": sender},
    )


def reading_tools(connector: str) -> list[Tool]:
    def tool(name: str, description: str, schema: dict[str, Any], pages: bool = False) -> Tool:
        return Tool(
            connector, name, description, schema, PAGE if pages else None, Effect.READ, pages
        )

    criteria = {
        "folder": _FOLDER,
        "from": _TEXT,
        "to": _TEXT,
        "subject": _TEXT,
        "text": {"type": "string", "description": "In the headers or the body."},
        "since": _DAY,
        "before": _DAY,
        "unseen": {"type": "boolean", "description": "True for unread mail only."},
        "limit": {"type": "integer", "minimum": 1, "maximum": 200, "description": "Default 25."},
        "cursor": CURSOR,
    }
    return [
        tool(
            "search_email",
            f"Find mail that meets every criterion given, newest first. Each item has {_ENVELOPE}.",
            arguments_schema(criteria, []),
            pages=True,
        ),
        tool(
            "read_email",
            "Read one mail by the id that search_email gave, with its text and the names of its "
            "attachments. It is not marked as read.",
            arguments_schema({"id": _TEXT}, ["id"]),
        ),
        tool("list_folders", "List the names of the mailbox's folders.", arguments_schema({}, [])),
    ]
