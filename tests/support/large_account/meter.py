"""What one request costs: it is served in this process, by the whole stack below the socket."""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.test import Client

from sayso.database import Sql

_CSRF = "a" * 32
_client = Client(raise_request_exception=False, headers={"Host": "127.0.0.1"})


def page_call(account, path):
    session = account["staff" if path.startswith("/admin/") else "session"]
    cookies = f"sessionid={session}; csrftoken={_CSRF}"
    return {"path": path, "headers": {"Cookie": cookies, "X-CSRFToken": _CSRF}}


def operation_call(account, name, fields):
    return page_call(account, f"/api/v1/{name}") | {"body": fields}


def tool_call(key, name, fields):
    headers = {"Authorization": f"Bearer {key}", "MCP-Protocol-Version": "2025-06-18"}
    headers["Accept"] = "application/json, text/event-stream"
    message = {"method": "tools/call", "params": {"name": name, "arguments": fields}}
    return {"path": "/mcp", "headers": headers, "body": {"jsonrpc": "2.0", "id": 1, **message}}


def send(call):
    _client.cookies.clear()
    if "body" not in call:
        return _client.get(call["path"], headers=call["headers"])
    body = json.dumps(call["body"])
    return _client.post(call["path"], body, "application/json", headers=call["headers"])


def processor_time():
    """A clock for this process and, on PostgreSQL, for the one that serves its connection."""
    if connection.vendor == "sqlite":
        return time.process_time
    with connection.cursor() as cursor:
        # The time of parallel workers would not be counted.
        cursor.execute("SET max_parallel_workers_per_gather = 0")
    served = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return lambda: time.process_time() + int(served.read_text().split()[0]) / 1e9


@contextmanager
def queries(clock=time.process_time):
    """Each statement, the ORM's or a plain one, as its milliseconds and its text."""
    seen = []

    def watching(owner, method, text_of):
        plain = getattr(owner, method)

        def watched(self, *arguments, **options):
            began = clock()
            result = plain(self, *arguments, **options)
            seen.append(((clock() - began) * 1000, text_of(self, *arguments)))
            return result

        return patch.object(owner, method, watched)

    with (
        watching(
            CursorWrapper, "_execute_with_wrappers", lambda _, text, *given: f"{text} {given}"
        ),
        watching(Sql, "_execute", lambda sql, _: sql._sqlite),
    ):
        yield seen


def count_queries(call):
    with queries() as seen:
        send(call)
    return len(seen)


def slowest_queries(call, count):
    with queries(processor_time()) as seen:
        send(call).getvalue()
    return sorted(seen, reverse=True)[:count]


def cost(call, repeats):
    """The least processor time of one try and its repeats: the one that was disturbed the least."""
    clock, times = processor_time(), []
    while len(times) <= repeats and sum(times[1:]) < 500:
        # Timing each query would add the same to both accounts, and so flatter their ratio.
        with queries(clock=lambda: 0) as seen:
            began = clock()
            answer = send(call)
            body = answer.getvalue()
            times.append((clock() - began) * 1000)
    is_tool_error = call["path"] == "/mcp" and b'"isError":true' in body
    status = 400 if is_tool_error else answer.status_code
    return {"ms": min(times), "queries": len(seen), "status": status, "bytes": len(body)}
