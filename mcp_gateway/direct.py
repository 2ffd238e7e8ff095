"""Answers a plain tool call on the thread that authenticated it.

Nearly every request is one, and going through the SDK and a second thread would double its cost.
Anything else, and anything in the least unusual, is left to the SDK, with its errors.
"""

import logging
from typing import Any, Literal, NotRequired

from django.http import HttpRequest, HttpResponse, JsonResponse
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp_types import INTERNAL_ERROR, PARSE_ERROR, SERVER_INFO_META_KEY
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config
from pydantic_core import to_json
from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from mcp_gateway.server import Caller, server, tool_result
from sayso.bounded import read_json
from sayso.errors import SaysoError

_log = logging.getLogger(__name__)
_ROUTING_HEADERS = {
    "mcp-protocol-version": "HTTP_MCP_PROTOCOL_VERSION",
    "mcp-method": "HTTP_MCP_METHOD",
    "mcp-name": "HTTP_MCP_NAME",
}


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Params(TypedDict):
    name: str
    arguments: NotRequired[dict[str, Any]]
    _meta: NotRequired[dict[str, Any]]


@with_config(ConfigDict(strict=True, extra="forbid"))
class _ToolCall(TypedDict):
    jsonrpc: Literal["2.0"]
    id: int | str
    method: Literal["tools/call"]
    params: _Params


_TOOL_CALL = TypeAdapter(_ToolCall)


def answer_directly(request: HttpRequest, body: bytes, caller: Caller) -> HttpResponse | None:
    try:
        sent = read_json(body, "The request's body") if body else None
    except SaysoError as refusal:
        # The SDK would take NaN, and would not say which limit was passed.
        error = {"code": PARSE_ERROR, "message": refusal.message}
        return JsonResponse({"jsonrpc": "2.0", "id": None, "error": error}, status=refusal.status)
    is_json = request.content_type == "application/json" and request.method == "POST"
    accepted = request.META.get("HTTP_ACCEPT", "").replace(" ", "").split(",")
    if not is_json or "application/json" not in accepted:
        return None
    try:
        message = _TOOL_CALL.validate_python(sent)
    except ValidationError:
        return None
    params = message["params"]
    operation = caller.address.operations.get(params["name"])
    envelope = _envelope(request, message)
    if operation is None or operation.waits or envelope is None:
        return None
    outcome: dict[str, Any]
    try:
        result = tool_result(caller.call(operation.name, params.get("arguments", {})).make())
        outcome = {"result": result | envelope}
    except SaysoError as error:
        outcome = {"result": tool_result(error) | envelope}
    except Exception:
        _log.exception("The tool %s failed", operation.name)
        outcome = {"error": {"code": INTERNAL_ERROR, "message": "Internal server error"}}
    body = to_json({"jsonrpc": "2.0", "id": message["id"], **outcome})
    return HttpResponse(body, content_type="application/json")


def _envelope(request: HttpRequest, message: _ToolCall) -> dict[str, Any] | None:
    """What the request's revision adds to a result, or None if the request breaks its rules."""
    sent = {
        name: request.META[key] for name, key in _ROUTING_HEADERS.items() if key in request.META
    }
    revision = sent.get("mcp-protocol-version", "")
    try:
        validate_client_request(message["method"], revision, message["params"])
    except (KeyError, ValueError):
        return None
    if revision in HANDSHAKE_PROTOCOL_VERSIONS:
        return {}
    if isinstance(classify_inbound_request(message, headers=sent), InboundModernRoute):
        return {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: server.server_info_stamp}}
    return None
