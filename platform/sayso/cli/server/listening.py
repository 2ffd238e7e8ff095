"""daphne, on a socket that is already listening."""

import asyncio
import gc
import socket
from collections.abc import Callable
from typing import Any

import uvloop
from django.conf import settings

# daphne makes its event loop, and installs Twisted's reactor on it, as it is imported.
asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())

from daphne.http_protocol import WebRequest  # noqa: E402
from daphne.server import Server  # noqa: E402
from daphne.ws_protocol import WebSocketProtocol  # noqa: E402
from twisted.internet import reactor  # noqa: E402
from twisted.web.http import HTTPChannel  # noqa: E402

from sayso.asgi import application  # noqa: E402
from sayso.errors import TooLarge  # noqa: E402
from sayso.handler import error_response  # noqa: E402

_LINGER_S = 30


class _Request(WebRequest):  # type: ignore[misc]
    """Twisted would store a body of any size, and parse forms that Django parses again.

    One that is too large is answered at once, without its body. The rest is read and dropped for a
    while, since many clients look for no answer until they have sent it all.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments, parsePOSTFormSubmission=False)
        self._declared = self._received = 0
        self._is_refused = self._is_half_over = False

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._declared = length or 0

    def handleContentChunk(self, data: bytes) -> None:
        if self._is_refused:
            return
        self._received += len(data)
        if (size := max(self._declared, self._received)) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            super().handleContentChunk(data)
            return
        self._is_refused, channel = True, self.channel
        self.content.truncate(0)
        self.requestHeaders.setRawHeaders(b"Content-Length", [b"%d" % size])
        self.requestHeaders.removeHeader(b"Upgrade")
        self.setHeader(b"Connection", b"close")
        channel.callLater(_LINGER_S, channel.loseConnection)
        super().requestReceived(channel._command, channel._path, channel._version)

    def requestReceived(self, *request_line: bytes) -> None:
        if self._is_refused:
            self._close_if_over()
        else:
            super().requestReceived(*request_line)

    def finish(self) -> None:
        if self._is_refused:
            self._close_if_over()
        else:
            super().finish()

    def _close_if_over(self) -> None:
        """The body's end and the answer's come in either order."""
        if self._is_half_over:
            self.channel.loseConnection()
        self._is_half_over = True


class _Channel(HTTPChannel):
    """Twisted would hang up on long headers without saying why."""

    # A connection counts as idle once its answer is queued, and what is unsent this long after
    # the idle timeout is thrown away. Twisted's 15 seconds would cut a download on a slow line.
    abortTimeout = 15 * 60

    def lineReceived(self, line: bytes) -> None:
        if self._receivedHeaderSize + len(line) > self.totalHeadersSize:
            self.lineLengthExceeded(line)
        else:
            super().lineReceived(line)  # type: ignore[no-untyped-call]

    def lineLengthExceeded(self, line: bytes) -> None:
        limit = f"{self.totalHeadersSize >> 10} KB"
        refusal = error_response(TooLarge(f"An address and its headers may be at most {limit}."))
        refusal["Connection"], refusal["Content-Length"] = "close", len(refusal.content)
        self.write(b"HTTP/1.1 431 Request Header Fields Too Large\r\n" + refusal.serialize())  # type: ignore[no-untyped-call]
        self.loseConnection()  # type: ignore[no-untyped-call]


class _Socket(WebSocketProtocol):  # type: ignore[misc]
    """The limit on a message's size is for what clients send, and autobahn holds ours to it too."""

    maxMessagePayloadSize: int

    def sendMessage(self, *arguments: Any) -> None:
        limit, self.maxMessagePayloadSize = self.maxMessagePayloadSize, 0
        try:
            super().sendMessage(*arguments)
        finally:
            self.maxMessagePayloadSize = limit


def run(listener: socket.socket, on_stop: Callable[[], None]) -> None:
    def adopt() -> None:
        """daphne's own `fd:` endpoint takes IPv4 only."""
        build = server.http_factory.buildProtocol

        def protocol_for(address: object) -> Any:
            protocol = build(address)
            protocol.requestFactory = _Request
            return protocol

        # A frame that is too large gets the closing code 1009, and not just a dropped line.
        # Its sender reads that only after the frame, which can take more than the usual second.
        server.ws_factory.setProtocolOptions(failByDrop=False, closeHandshakeTimeout=10)
        server.ws_factory.protocol = _Socket
        server.http_factory.protocol = _Channel
        server.http_factory.buildProtocol = protocol_for
        reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)

    server = Server(application, endpoints=["adopted"], server_name="Sayso", ready_callable=adopt)
    server.endpoints = []
    reactor.addSystemEventTrigger("before", "shutdown", on_stop)  # type: ignore[arg-type]
    gc.freeze()
    server.run()
