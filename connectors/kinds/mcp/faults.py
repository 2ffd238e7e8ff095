"""What went wrong with an MCP server, and whether it may have acted all the same."""

import httpx2
from mcp.client.oauth import OAuthError, OAuthUnavailableError
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR

from connectors.kind import RATE_LIMITED, ConnectorFault
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.retrying import asked_wait
from sayso.outbound.transport import ResponseTooLarge

MAX_RESPONSE_BYTES = 4 * 2**20
SESSION_LOST = "session_lost"


class Refused(httpx2.RequestError):
    def __init__(self, response: httpx2.Response) -> None:
        super().__init__(f"HTTP {response.status_code}", request=response.request)
        self.response = response


def blocked_address_in(error: BaseException | None) -> BlockedAddress | None:
    while error is not None and not isinstance(error, BlockedAddress):
        error = error.__cause__
    return error


def fault_of(connector_id: str, error: BaseException) -> ConnectorFault:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, ConnectorFault):
        return error
    if isinstance(error, ConnectionClosedError) and error.__cause__:
        error = error.__cause__
    server = f'The server of the connector "{connector_id}"'
    if blocked := blocked_address_in(error):
        return ConnectorFault("blocked_address", blocked.message)
    match error:
        case Refused():
            return _refusal(server, error.response)
        case OAuthUnavailableError():
            message = f"{server} could not renew its authorization just now."
            wait = error.retry_after
            return ConnectorFault(
                "unreachable", message, str(error), transient=True, retry_after=wait
            )
        case OAuthError(reason="insufficient_scope"):
            message = f"{server} needs more permissions than it was given when it was authorized."
            return ConnectorFault("unauthorized", message, str(error), lapsed=True)
        case OAuthError():
            message = f"{server} no longer accepts its authorization."
            return ConnectorFault("unauthorized", message, str(error), lapsed=True)
        case TimeoutError():
            return ConnectorFault("timeout", f"{server} did not finish its handshake in time.")
        case ResponseTooLarge():
            message = f"{server} sent an answer larger than {MAX_RESPONSE_BYTES >> 20} MB."
            return ConnectorFault("too_large", message, maybe_done=True)
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            message = f"{server} could not be reached."
            return ConnectorFault("unreachable", message, str(error), transient=True)
        case httpx2.RequestError() | ConnectionClosedError():
            message = f"{server} dropped the connection."
            return ConnectorFault("connection_lost", message, maybe_done=True, transient=True)
        case MCPError():
            # The SDK also uses these codes for an answer that it could not read.
            unclear = error.code in (INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR)
            message = f"{server} answered with an error ({error.code})."
            return ConnectorFault("tool_error", message, error.message, maybe_done=unclear)
    message = f"{server} gave an answer that is not valid MCP."
    return ConnectorFault("bad_answer", message, type(error).__name__, maybe_done=True)


def _refusal(server: str, response: httpx2.Response) -> ConnectorFault:
    status = response.status_code
    if status < 400:
        message = (
            f"{server} redirects to another address. Sayso contacts only the confirmed one, so "
            "that no request or secret reaches a private or unknown address."
        )
        target = response.headers.get("location", "")
        return ConnectorFault("redirected", message, target, maybe_done=status == 303)
    if status == 401:
        message = f"{server} needs credentials, or has refused them (HTTP 401)."
        return ConnectorFault("unauthorized", message, lapsed=True)
    if status in (400, 404) and "mcp-session-id" in response.request.headers:
        return ConnectorFault(SESSION_LOST, f"{server} has ended its session.", transient=True)
    message = f"{server} answered with HTTP {status}."
    if status in (404, 405):
        message += (
            " Give its Streamable HTTP address, which usually ends in /mcp. The older kind, "
            "which usually ends in /sse, is not supported."
        )
    return ConnectorFault(
        RATE_LIMITED if status == 429 else "http_error",
        message,
        transient=status in (408, 429) or status >= 500,
        maybe_done=status >= 500,
        retry_after=asked_wait(response.headers),
    )
