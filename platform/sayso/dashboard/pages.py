"""The `page` decorator, which every signed-in view wears."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from sayso.accounts.grants import Grant, session_grant
from sayso.accounts.scopes import Role
from sayso.errors import Forbidden, NotFound, SaysoError, Unauthenticated

PageView = Callable[Concatenate[HttpRequest, Grant, ...], HttpResponse]
TITLES = {403: "You cannot do that here", 404: "There is nothing here"}


def page(*roles: Role) -> Callable[[PageView], Callable[..., HttpResponse]]:
    """Serve `view(request, grant, **url_arguments)` to members in these roles, or in any.

    Its templates get `grant`, and show times in the account's zone. A SaysoError becomes an error
    page or, after a POST, a message on the page that the member came from.
    """

    def decorate(view: PageView) -> Callable[..., HttpResponse]:
        @never_cache
        @wraps(view)
        def serve(request: HttpRequest, /, **arguments: Any) -> HttpResponse:
            try:
                grant = vars(request)["grant"] = session_grant(request)
                if roles and grant.role not in roles:
                    allowed = " and ".join(f"{role}s" for role in roles)
                    raise Forbidden(f"This is for {allowed}, and your role is {grant.role}.")
                with timezone.override(grant.account.zone):
                    return view(request, grant, **arguments)
            except SaysoError as error:
                return refusal_page(request, error)

        return serve

    return decorate


def is_redraw(request: HttpRequest) -> bool:
    """Whether an open page asks again by itself, through static/js/live.js."""
    return "Sayso-Redraw" in request.headers


def viewer(request: HttpRequest) -> dict[str, Grant | None]:
    """The context processor behind `grant`. It is None for someone who is in no account."""
    try:
        return {"grant": vars(request).get("grant") or session_grant(request)}
    except SaysoError:
        return {"grant": None}


def error_page(request: HttpRequest, error: SaysoError) -> HttpResponse:
    context = {"error": error, "title": TITLES.get(error.status, "That did not work")}
    return render(request, "dashboard/error.html", context, status=error.status)


def refusal_page(request: HttpRequest, error: SaysoError) -> HttpResponse:
    came_from = request.headers.get("Referer", "")
    if not url_has_allowed_host_and_scheme(came_from, request.get_host()):
        came_from = ""
    posted = request.method == "POST"
    if "HX-Request" in request.headers and (posted or isinstance(error, Unauthenticated)):
        if posted:
            messages.error(request, error.message)
        return HttpResponseClientRefresh()
    if isinstance(error, Unauthenticated):
        return redirect_to_login((came_from or "/") if posted else request.get_full_path())
    if posted and came_from and not isinstance(error, Forbidden | NotFound):
        messages.error(request, error.message)
        for problem in error.problems[:5]:
            if problem.message not in error.message:
                messages.error(request, str(problem))
        return HttpResponseRedirect(came_from)
    return error_page(request, error)
