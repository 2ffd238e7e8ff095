"""Where else a client may be mentioned. A later app adds its own tables when it is ready."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Trace:
    model: str
    account: str
    """The lookup that leads from a row to its account."""
    columns: tuple[str, ...]
    """Of text or JSON. In these, what is about the client gives way to tombstones."""
    dated_by: str = "created_at"
    then: str = ""
    """The dotted path of a function that may change such a row further before it is saved."""


TRACES = [
    Trace("inbox.InboxEntry", "account", ("title", "body", "note")),
    Trace("runs.Question", "account", ("text", "choices", "schema", "answer")),
    Trace("conversations.Conversation", "account", ("title", "summary", "actor")),
    Trace(
        "conversations.Message",
        "conversation__account",
        ("text", "author"),
        "conversation__last_message_at",
    ),
    Trace("agent_memory.AgentFile", "account", ("text",), "updated_at"),
    Trace("guidance.Submission", "account", ("answers",)),
    Trace("guidance.Progress", "conversation__account", ("position",), "asked_at"),
    Trace("sales.Note", "account", ("text",)),
]

CHAT_PROGRAMS = ["turn"]
"""Programs whose runs work for one client, and are blanked whole. Later apps add their own."""
