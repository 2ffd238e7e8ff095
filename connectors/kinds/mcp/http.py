"""The HTTP client under a session. It keeps what the SDK would hide: why a request failed."""

from collections import deque
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx2
from mcp.client.oauth import AuthorizationRequiredError

from connectors.kind import AUTHORIZED, Link
from connectors.kinds.mcp.faults import MAX_RESPONSE_BYTES, Refused
from connectors.kinds.mcp.oauth import auth_for, note_missing_scopes
from connectors.kinds.mcp.settings import CLIENT_SECRET, TOKEN
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.transport import GuardedTransport


class SessionClient(httpx2.AsyncClient):
    def __init__(self, link: Link) -> None:
        headers = dict(link.secrets)
        headers.pop(CLIENT_SECRET, None)
        authorized = headers.pop(AUTHORIZED, None)
        if token := headers.pop(TOKEN, None):
            headers["Authorization"] = f"Bearer {token.removeprefix('Bearer ')}"
        super().__init__(
            transport=GuardedTransport(MAX_RESPONSE_BYTES),
            # Callers limit the whole of a call.
            timeout=httpx2.Timeout(None, connect=10),
            headers=headers,
            auth=auth_for(link) if authorized else None,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            max_redirects=1,
            trust_env=False,
        )
        self._link = link
        self.tokens: deque[str] = deque(maxlen=8)
        """The latest access tokens that it sent, which a server might echo."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method == "GET" and "last-event-id" not in request.headers:
            # Nothing listens for a server's own messages, so no connection is held open for them.
            return httpx2.Response(405, request=request)
        try:
            response = await super().send(request, **options)
        except BlockedAddress as blocked:
            raise httpx2.ConnectError(blocked.message, request=request) from blocked
        except AuthorizationRequiredError as error:
            await note_missing_scopes(self._link, error)
            raise
        token = request.headers.get("authorization") if self.auth else None
        if token and token not in self.tokens:
            self.tokens.append(token)
        if response.status_code >= 300 and _is_refusal(request, response):
            await response.aclose()
            raise Refused(response)
        return response


def _is_refusal(request: httpx2.Request, response: httpx2.Response) -> bool:
    """The SDK deals with the rest, by which it also finds a server's protocol version."""
    status = response.status_code
    if status < 400:
        target = response.next_request and str(response.next_request.url).rstrip("/")
        return status not in (307, 308) or target != str(request.url).rstrip("/")
    if request.headers.get("mcp-method") == "server/discover":
        return status in (401, 429)
    if status in (400, 404):
        return "mcp-method" not in request.headers
    return True
