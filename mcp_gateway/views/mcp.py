"""The MCP endpoint. The SDK checks neither who calls nor from where, so that is done here."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse

from mcp_gateway.services.tokens import ACCESS_PREFIX, token_grant
from mcp_gateway.surfaces import Address, address_at, origin_for
from sayso.accounts.grants import Grant, bearer_token, key_grant
from sayso.errors import Forbidden, SaysoError, Unauthenticated
from sayso.handler import error_response, is_own_origin, later
from sayso.registry.operation import Surface

View = Callable[[HttpRequest], HttpResponse]


def mcp_view(request: HttpRequest) -> HttpResponse:
    token = bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))
    try:
        if not is_own_origin(request.META.get("HTTP_ORIGIN"), request.get_host()):
            raise Forbidden("Pages of other sites may not call this server.")
        address = address_at(request.path)
        grant = _grant_of(token, address)
        # The body is read now, since Django closes the request before `answer` runs.
        body = request.body
    except SaysoError as error:
        response = error_response(error)
        if isinstance(error, Unauthenticated):
            response["WWW-Authenticate"] = _challenge(request, address, bool(token))
        return response
    if address.is_within(f"/mcp/{Surface.AGENTS}"):
        grant = grant.without_customer_data()
    from mcp_gateway.direct import answer_directly
    from mcp_gateway.server import Caller, answer

    caller = Caller(grant, address)
    return answer_directly(request, body, caller) or later(
        request, partial(answer, request, body, caller)
    )


def ahead_of_pages(serve_page: View) -> View:
    """Middleware. MCP has no use for sessions, cookies or static files, so it skips their cost."""

    def serve(request: HttpRequest) -> HttpResponse:
        if not f"{request.path}/".startswith("/mcp/"):
            return serve_page(request)
        response = mcp_view(request)
        response["Content-Length"] = len(response.content)
        return response

    return serve


def _grant_of(token: str | None, address: Address) -> Grant:
    if not token:
        raise Unauthenticated("Sign in by OAuth, or send a key as `Authorization: Bearer KEY`.")
    return token_grant(token, address) if token.startswith(ACCESS_PREFIX) else key_grant(token)


def _challenge(request: HttpRequest, address: Address, sent_token: bool) -> str:
    origin = origin_for(request.get_host())
    error = 'error="invalid_token", ' if sent_token else ""
    metadata = f"{origin}/.well-known/oauth-protected-resource{address.path}"
    return (
        f'Bearer {error}resource_metadata="{metadata}", scope="{" ".join(sorted(address.scopes))}"'
    )
