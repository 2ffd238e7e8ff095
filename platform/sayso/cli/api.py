"""Sayso's REST API, over http.client, which never follows a redirect and so never leaks the key."""

import json
import os
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlencode, urlsplit

from sayso.cli.errors import Refused, Unreachable, UsageError

Json = dict[str, Any]

DEFAULT_URL = "http://127.0.0.1:8000"
CONTRACT_VERSION = 1
CONTRACT_SECONDS = 10
CALL_SECONDS = 600
POLL_SECONDS = 25


def server_url() -> str:
    return (os.environ.get("SAYSO_URL") or DEFAULT_URL).rstrip("/")


def read_contract(group: str | None = None) -> Json:
    query = f"?{urlencode({'group': group}, errors='replace')}" if group else ""
    contract = _exchange("GET", query, None, {}, CONTRACT_SECONDS)
    if contract.get("version") != CONTRACT_VERSION or "operations" not in contract:
        raise Unreachable(
            f"{server_url()} does not serve version {CONTRACT_VERSION} of Sayso's API. "
            "Check SAYSO_URL, and that this command is as new as the server."
        )
    return contract


def result_of(operation: str, request: Json) -> Json:
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("SAYSO_API_KEY", "").strip():
        if not (key.isascii() and key.isprintable()):
            raise UsageError("SAYSO_API_KEY holds characters that no key has. Copy the key again.")
        headers["Authorization"] = f"Bearer {key}"
    answer = _exchange("POST", operation, json.dumps(request).encode(), headers, CALL_SECONDS)
    if _is_refusal(answer):
        raise Refused(answer["error"])
    return answer


def _is_refusal(answer: Json) -> bool:
    # A result may have a field named error, as a failed run does, but never that alone.
    return answer.keys() == {"error"}


def _exchange(
    method: str, operation: str, body: bytes | None, headers: dict[str, str], seconds: int
) -> Json:
    url = server_url()
    connection, prefix = _connection(url, seconds)
    try:
        connection.request(method, f"{prefix}/api/v1/{operation}", body, headers)
        response = connection.getresponse()
        content = response.read()
    except (OSError, HTTPException, UnicodeError) as error:
        raise Unreachable(
            f"No answer from Sayso at {url} ({error}). "
            "Start it with `sayso serve`, or set SAYSO_URL to its address."
        ) from error
    finally:
        connection.close()
    if 300 <= response.status < 400:
        raise Unreachable(
            f"{url} redirects to {response.getheader('Location')}, and a key is never sent on. "
            "Set SAYSO_URL to the server's final address."
        )
    try:
        answer = json.loads(content)
    except ValueError:
        answer = None
    if isinstance(answer, dict) and (response.status == 200 or _is_refusal(answer)):
        return answer
    raise Unreachable(
        f"{url} answered {response.status} {response.reason}, not as Sayso's API does. "
        "Check SAYSO_URL and the server's log."
    )


def _connection(url: str, seconds: int) -> tuple[HTTPConnection, str]:
    kinds = {"http": HTTPConnection, "https": HTTPSConnection}
    try:
        parts = urlsplit(url)
        return kinds[parts.scheme](parts.netloc, timeout=seconds), parts.path
    except (KeyError, ValueError, HTTPException) as error:
        raise UsageError(f'SAYSO_URL is "{url}". Give an address like {DEFAULT_URL}.') from error
