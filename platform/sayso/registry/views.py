"""REST: `POST /api/v1/OPERATION`, and the two descriptions of it."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET
from pydantic_core import to_json
from rest_framework.authentication import SessionAuthentication
from rest_framework.exceptions import MethodNotAllowed, PermissionDenied
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.views import APIView

from sayso.accounts.grants import Grant, bearer_token, key_grant, session_grant
from sayso.bounded import read_json
from sayso.errors import Forbidden, Invalid, SaysoError, Unauthenticated
from sayso.handler import error_response, later
from sayso.registry.contract import contract, openapi
from sayso.registry.invoke import Call
from sayso.registry.operation import find_operation


class GrantAuthentication(SessionAuthentication):
    """A key, or else a browser's sign-in with its CSRF token. `request.auth` is the grant."""

    def authenticate(self, request: Request) -> tuple[Any, Grant]:
        if (key := bearer_token(request.META.get("HTTP_AUTHORIZATION", ""))) is not None:
            grant = key_grant(key)
            return grant.user, grant
        grant = session_grant(request._request)
        try:
            self.enforce_csrf(request._request)  # type: ignore[arg-type]
        except PermissionDenied as error:
            hint = "Send the csrftoken cookie's value as X-CSRFToken."
            raise Forbidden(f"{error.detail} {hint}") from None
        return grant.user, grant


class _AlwaysJson(DefaultContentNegotiation):
    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class OperationView(APIView):
    authentication_classes = (GrantAuthentication,)
    permission_classes = ()
    parser_classes = (JSONParser,)
    renderer_classes = (JSONRenderer,)
    content_negotiation_class = _AlwaysJson
    http_method_names = ["post"]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        # Read before the CSRF check, which would take a mislabelled body for a form.
        self.body = request._request.body
        super().initial(request, *args, **kwargs)

    def post(self, request: Request, name: str) -> HttpResponse:
        assert isinstance(request.auth, Grant)
        operation = find_operation(name)
        operation.authorize(request.auth)
        call = Call(request.auth, operation, _json_object(self.body))
        if operation.waits:
            return later(request._request, partial(_answer, call))
        return _json(call.make())

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, MethodNotAllowed):
            response = error_response(Invalid("Call an operation with POST and a JSON object."))
            response.status_code = 405
            return response
        if not isinstance(exc, SaysoError):
            raise exc
        response = error_response(exc)
        if isinstance(exc, Unauthenticated):
            response["WWW-Authenticate"] = "Bearer"
        return response


async def _answer(call: Call[Any]) -> HttpResponse:
    try:
        return _json(await call.make_async())
    except SaysoError as error:
        return error_response(error)


def _json_object(body: bytes) -> dict[str, Any]:
    payload = read_json(body or b"{}", "The request's body")
    if not isinstance(payload, dict):
        raise Invalid("The request's body must be a JSON object.")
    return payload


def _json(value: object) -> HttpResponse:
    return HttpResponse(to_json(value), content_type="application/json")


@require_GET
def contract_view(request: HttpRequest) -> HttpResponse:
    return _json(contract(request.GET.get("group")))


@require_GET
def openapi_view(request: HttpRequest) -> HttpResponse:
    return _json(openapi())
