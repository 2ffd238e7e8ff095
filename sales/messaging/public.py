"""What the endpoints that customers reach have in common: limits, and errors as JSON."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Annotated, Any, TypeVar

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from pydantic import Field, StringConstraints, ValidationError

from sales.messaging.channels.kind import MAX_TEXT
from sayso.accounts.rate_limit import take_turn
from sayso.errors import Invalid, RateLimited, SaysoError, TooLarge
from sayso.handler import error_response
from sayso.registry.shapes import Request
from sayso.request_size import body_within

MAX_BODY = 100_000
_TOO_LONG = f"A message may have at most {MAX_TEXT:,} characters."
Id = Annotated[str, StringConstraints(pattern=r"^[^\x00-\x1f]+$", max_length=200)]
View = Callable[..., HttpResponse]


class Said(Request):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    message_id: Id | None = Field(None, description="A repeat of one is dropped.")


S = TypeVar("S", bound=Said)


def public(view: View) -> View:
    @csrf_exempt
    @never_cache
    @wraps(view)
    def serve(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except SaysoError as refusal:
            return error_response(refusal)

    return serve


def limit(bucket: Hashable, calls: int, seconds: int = 60) -> None:
    if wait := take_turn(bucket, calls, seconds):
        raise RateLimited(f"That is too much at once. Please try again in {wait} s.", wait)


def said_in(request: HttpRequest, shape: type[S]) -> S:
    try:
        said = shape.model_validate_json(body_within(request, MAX_BODY, _TOO_LONG))
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(map(str, first["loc"]))[:80] or "body"
        raise Invalid.at(path, f"{path}: {first['msg']}.") from None
    if len(said.text) > MAX_TEXT:
        raise TooLarge(_TOO_LONG)
    return said


def after_in(request: HttpRequest) -> int:
    text = request.GET.get("after", "0")
    if not (text.isdecimal() and len(text) < 10):
        raise Invalid.at("after", "Send back the `after` of the last answer, or leave it out.")
    return int(text)
