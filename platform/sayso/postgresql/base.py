"""Django's PostgreSQL backend, taking the same text and times as SQLite does."""

import json
from datetime import UTC, datetime
from typing import Any

from django.db.backends.postgresql import base, operations
from psycopg.abc import Buffer
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown


class _WithoutNul(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, which must not make a customer's message unsavable."""

    def dump(self, obj: str) -> Buffer | None:
        return super().dump(obj.replace("\0", "\N{REPLACEMENT CHARACTER}"))


class _Operations(operations.DatabaseOperations):
    def adapt_datetimefield_value(self, value: Any) -> Any:
        """ISO 8601 has offsets of up to 23:59, and PostgreSQL only of up to 15:59."""
        return value.astimezone(UTC) if isinstance(value, datetime) and value.tzinfo else value

    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        """jsonb cannot hold NUL either. Escaped backslashes go aside: "u0000" may follow one."""
        parts = json.dumps(value, cls=encoder).split(r"\\")
        text = r"\\".join(part.replace(r"\u0000", r"\ufffd") for part in parts)
        return Jsonb(text, dumps=str)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations

    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, _WithoutNul)
        return connection
