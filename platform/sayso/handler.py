"""Serves Django over ASGI with one thread hop per request.

Django's own ASGI handler starts a thread, and so a database connection, for each request, and
changes thread twice for each middleware. Here the whole blocking stack runs on a kept thread. A
view that must wait, without holding that thread, answers with `later`.
"""

from collections.abc import Awaitable, Callable, Mapping
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.http.request import split_domain_port, validate_host

from sayso.database import in_thread, wait_for
from sayso.errors import RateLimited, SaysoError
from sayso.request_size import BoundedRequest

Message = Mapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]


class _Later(HttpResponse):
    """Stands in for the real response while the middleware adds its headers and cookies."""

    def __init__(self, finish: Callable[[], Awaitable[HttpResponse]]) -> None:
        super().__init__()
        self.finish = finish


def later(request: HttpRequest, finish: Callable[[], Awaitable[HttpResponse]]) -> HttpResponse:
    """Answer with what `finish` returns, once it has run on the event loop."""
    return _Later(finish) if isinstance(request, ASGIRequest) else wait_for(finish)


def error_response(error: SaysoError) -> JsonResponse:
    response = JsonResponse(error.as_json(), status=error.status)
    if isinstance(error, RateLimited):
        response["Retry-After"] = error.retry_after
    return response


class Handler(BaseHandler):
    def __init__(self) -> None:
        super().__init__()
        self.load_middleware()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if (body := await _read_body(receive)) is None:
            return
        request = BoundedRequest(scope, body)
        response, content = await in_thread(self._respond, request)
        if isinstance(response, _Later):
            response, content = await _finish(request, response)
        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        headers += [(b"Set-Cookie", c.OutputString().encode()) for c in response.cookies.values()]
        start = {"type": "http.response.start", "status": response.status_code, "headers": headers}
        await send(start)
        await send({"type": "http.response.body", "body": content})

    def _respond(self, request: HttpRequest) -> tuple[HttpResponseBase, bytes]:
        response = self.get_response(request)
        try:
            return response, b"".join(response)
        finally:
            # Only these hold files open, and closing costs a tenth of a small request.
            if response.streaming or request.content_type == "multipart/form-data":
                response.close()


def is_own_origin(origin: str | None, host: str) -> bool:
    """Whether a request comes from one of Sayso's own pages, or from no page at all."""
    if origin is None or origin in settings.CSRF_TRUSTED_ORIGINS:
        return True
    is_known = validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
    return is_known and origin == f"http://{host}"


class SameOriginSockets:
    """Browsers send cookies with any page's WebSocket, so other sites' are turned away."""

    def __init__(self, inner: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self._inner = inner

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        if is_own_origin(headers.get(b"origin"), headers.get(b"host", "")):
            await self._inner(scope, receive, send)
        else:
            await send({"type": "websocket.close"})


async def _read_body(receive: Receive) -> BytesIO | None:
    """The request's body, or None if the client went away."""
    body, limit = BytesIO(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    while (message := await receive())["type"] == "http.request":
        body.write(message.get("body", b""))
        if body.tell() > limit or not message.get("more_body"):
            body.seek(0)
            return body
    return None


async def _finish(request: HttpRequest, stand_in: _Later) -> tuple[HttpResponse, bytes]:
    try:
        response = await stand_in.finish()
    except Exception as error:
        response = await in_thread(_server_error, request, error)
    response["Content-Length"] = len(response.content)
    for name, value in stand_in.items():
        response.headers.setdefault(name, value)
    response.cookies.update(stand_in.cookies)
    return response, response.content


def _server_error(request: HttpRequest, error: Exception) -> HttpResponse:
    try:
        raise error  # Django's error views read the exception that is being handled.
    except Exception:
        return response_for_exception(request, error)
