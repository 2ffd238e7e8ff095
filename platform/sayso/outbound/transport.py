"""An httpx2 transport on aiohttp, which costs a fraction of httpx2's own, behind the guard."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from functools import cached_property, lru_cache

import aiohttp
import httpx2
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult

from sayso.outbound import guard

# aiohttp writes these itself. It also undoes compression, so that the size limit counts real bytes.
_OWN_REQUEST_HEADERS = frozenset({"host", "content-length", "transfer-encoding", "accept-encoding"})
_ENCODED_BODY_HEADERS = frozenset({b"content-encoding", b"content-length"})
_NETWORK_ERRORS = (aiohttp.ClientError, OSError, UnicodeError)
# aiohttp's own limits, 8 KB and 128, are less than some sites' policies and cookies take.
_LONGEST_HEADER, _MOST_HEADERS = 2**16, 256


class ResponseTooLarge(httpx2.TransportError):
    """The response's body passed the client's limit."""


class GuardedTransport(httpx2.AsyncBaseTransport):
    """Sends one request, and follows no redirect: each hop comes back here to be checked."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._cleared_until: dict[tuple[str, int], float] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        """Return once the headers have come; the body is read on demand."""
        answer = await self._start(request)
        body = _Body(answer, request, self._max_bytes)
        return _Response(answer.status, headers=_headers(answer), stream=body, request=request)

    async def fetch(self, request: httpx2.Request) -> httpx2.Response:
        """Return once the whole body has come, which takes less work than streaming it."""
        answer = await self._start(request)
        body = _Body(answer, request, self._max_bytes)
        parts = []
        try:
            while part := await body.read():
                parts.append(part)
        finally:
            answer.release()
        return _WholeResponse(answer, b"".join(parts), request)

    async def aclose(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        # Made on first use, because it belongs to the loop that is running then.
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, resolver=_GuardedResolver()),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=False,
            max_line_size=_LONGEST_HEADER,
            max_field_size=_LONGEST_HEADER,
            max_headers=_MOST_HEADERS,
        )

    async def _start(self, request: httpx2.Request) -> aiohttp.ClientResponse:
        url, destination = _target(request.url)
        timeout = request.extensions.get("timeout", {})
        content = await request.aread()
        try:
            if self._cleared_until.get(destination, 0.0) < time.monotonic():
                await self._clear(destination, request)
            return await self._session.request(
                request.method,
                url,
                data=content or None,
                headers=[
                    h for h in request.headers.multi_items() if h[0] not in _OWN_REQUEST_HEADERS
                ],
                allow_redirects=False,
                middlewares=(_send_once,) if request.extensions.get("send_once") else None,
                timeout=_timeout(timeout.get("connect"), timeout.get("read")),
            )
        except _NETWORK_ERRORS as error:
            raise _translate(error, request) from error

    async def _clear(self, destination: tuple[str, int], request: httpx2.Request) -> None:
        # The resolver never sees a literal address, nor a request on a connection that is already
        # open, whose permission staff may since have removed.
        try:
            await guard.resolve(*destination)
        except (OSError, UnicodeError) as error:
            message = f"The name {destination[0]} does not resolve: {error}"
            raise httpx2.ConnectError(message, request=request) from error
        if len(self._cleared_until) > 1000:
            self._cleared_until.clear()
        self._cleared_until[destination] = time.monotonic() + guard.REMEMBER_SECONDS


async def _send_once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would send a GET, PUT or DELETE again, and not say so."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from error


class _GuardedResolver(AbstractResolver):
    """Gives aiohttp only checked addresses, so a name cannot change its answer after the check."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST | socket.AI_NUMERICSERV,
            )
            for address in await guard.resolve(host, port)
        ]

    async def close(self) -> None:
        """There is nothing to release."""


class _Response(httpx2.Response):
    @property
    def text(self) -> str:
        """httpx2's raises for UTF-16 without a BOM, and for a charset that is not one of text."""
        try:
            return self.content.decode(self.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError):
            return self.content.decode(errors="replace")


class _WholeResponse(_Response):
    """Given its content, httpx2 would pass it through a stream and decoders to get it back."""

    def __init__(
        self, answer: aiohttp.ClientResponse, content: bytes, request: httpx2.Request
    ) -> None:
        stream = httpx2.ByteStream(content)
        super().__init__(answer.status, headers=_headers(answer), stream=stream, request=request)
        self._whole = content
        self.is_closed = True

    @property
    def content(self) -> bytes:
        return self._whole

    async def aread(self) -> bytes:
        return self._whole


class _Body(httpx2.AsyncByteStream):
    def __init__(self, answer: aiohttp.ClientResponse, request: httpx2.Request, limit: int) -> None:
        self._answer = answer
        self._request = request
        self._limit = limit
        self._size = 0

    async def read(self) -> bytes:
        """The next part, or nothing at the end."""
        content = self._answer.content
        try:
            if content.is_eof():
                part = await content.readany()
            else:
                # At a garbled chunk aiohttp drops its own timeout, and never wakes the reader.
                async with asyncio.timeout(self._request.extensions.get("timeout", {}).get("read")):
                    part = await content.readany()
        except _NETWORK_ERRORS as error:
            raise _translate(error, self._request) from error
        self._size += len(part)
        if self._size > self._limit:
            self._answer.close()
            message = f"The response is larger than the limit of {_size_in_words(self._limit)}."
            raise ResponseTooLarge(message, request=self._request)
        return part

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while part := await self.read():
            yield part

    async def aclose(self) -> None:
        self._answer.release()


def _size_in_words(size: int) -> str:
    return f"{size:,} bytes" if size % 2**20 else f"{size >> 20} MB"


@lru_cache(maxsize=256)
def _target(url: httpx2.URL) -> tuple[yarl.URL, tuple[str, int]]:
    # The host that is checked comes from the same parser as the one that is connected to.
    if not 0 <= (url.port or 0) < 2**16:  # httpx2 takes any number, and yarl raises ValueError.
        raise httpx2.UnsupportedProtocol("An address's port must be at most 65535.")
    target = yarl.URL(str(url), encoded=True)
    if target.scheme not in ("http", "https") or not target.raw_host or not target.port:
        raise httpx2.UnsupportedProtocol("An address must start with http:// or https://.")
    # httpx2 has already turned a user and password into a header.
    return target.with_user(None), (target.raw_host, target.port)


@lru_cache(maxsize=32)
def _timeout(connect: float | None, read: float | None) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(total=None, sock_connect=connect, sock_read=read)


def _headers(answer: aiohttp.ClientResponse) -> list[tuple[bytes, bytes]]:
    if "Content-Encoding" not in answer.headers:
        return list(answer.raw_headers)
    return [h for h in answer.raw_headers if h[0].lower() not in _ENCODED_BODY_HEADERS]


def _translate(error: Exception, request: httpx2.Request) -> httpx2.TransportError:
    """Callers rely on ConnectError and ConnectTimeout meaning that nothing was sent."""
    kind: type[httpx2.TransportError] = httpx2.ReadError
    if isinstance(error, aiohttp.ConnectionTimeoutError):
        kind = httpx2.ConnectTimeout
    elif isinstance(error, aiohttp.ClientConnectorError | aiohttp.InvalidURL):
        kind = httpx2.ConnectError
    elif isinstance(error, TimeoutError):
        kind = httpx2.ReadTimeout
    return kind(str(error) or type(error).__name__, request=request)
