"""A request that is too large goes to its view without its body, and reading that refuses it.

So each interface answers in its own way, and a trigger can log what it turned away.
"""

from contextlib import suppress
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest

from sayso.errors import TooLarge

# Undoing a form's escapes takes up to eighty times its size in memory.
MAX_FORM_BYTES = 4 * 2**20


class RequestTooLarge(TooLarge, RequestDataTooBig):
    """Where no view catches it, Django passes it to `handler400`."""


def body_within(request: HttpRequest, limit: int, refusal: str) -> bytes:
    """For a view whose own limit is lower, so that the refusal names that one."""
    with suppress(TooLarge):
        if len(request.body) <= limit:
            return request.body
    raise TooLarge(refusal)


class BoundedRequest(ASGIRequest):
    def __init__(self, scope: Any, body: BytesIO) -> None:
        super().__init__(scope, body)
        declared = self.META.get("CONTENT_LENGTH", "")
        self._size = max(body.seek(0, 2), int(declared) if declared.isdecimal() else 0)
        body.seek(0)

    @property
    def body(self) -> bytes:
        self._refuse_past(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, "A request")
        return super().body

    def _load_post_and_files(self) -> None:
        self._refuse_past(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, "A request")
        if self.content_type == "application/x-www-form-urlencoded":
            self._refuse_past(MAX_FORM_BYTES, "A form without a file")
        super()._load_post_and_files()

    def _refuse_past(self, limit: int, what: str) -> None:
        if self._size > limit:
            raise RequestTooLarge(f"{what} may be at most {limit >> 20} MB.")
