"""Error pages for what no view handles. The 500 page is the plain template 500.html."""

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.views import defaults

from sayso.dashboard.pages import error_page, refusal_page
from sayso.errors import Forbidden, NotFound, TooLarge
from sayso.handler import error_response


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, TooManyFieldsSent | TooManyFilesSent):
        fields, files = (
            settings.DATA_UPLOAD_MAX_NUMBER_FIELDS,
            settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        )
        exception = TooLarge(f"A form may have at most {fields:,} fields and {files} files.")
    if not isinstance(exception, TooLarge):
        return defaults.bad_request(request, exception)
    from_a_page = "HX-Request" in request.headers or "html" in request.headers.get("Accept", "")
    return refusal_page(request, exception) if from_a_page else error_response(exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, NotFound("The address may be mistyped, or the page may be gone."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_page(request, Forbidden("Ask an owner of this account if you need it."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = (
        "This form has expired, or did not come from Sayso. Go back, reload the page and try "
        "again. If it keeps happening, check that SAYSO_PUBLIC_URL is the address in your browser."
    )
    return error_page(request, Forbidden(message))
