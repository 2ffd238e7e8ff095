"""The manual. It needs no sign-in, so that a coding agent can fetch its Markdown."""

import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from sayso import manual
from sayso.dashboard.markup import markdown
from sayso.dashboard.pages import error_page
from sayso.errors import NotFound

_FIRST = ("getting-started", "dashboard", "reviews")
_LINK_TO_PAGE = re.compile(r"\]\(([\w-]+)\.md(?=[#)])")


@require_safe
def contents(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    first = [manual.read_page(name) for name in _FIRST]
    rest = [page for page in manual.list_pages() if page.name not in _FIRST]
    shelves = [("Start here", first), ("Everything else, from A to Z", rest)]
    context = {"shelves": shelves, "query": query, "hits": manual.search(query)}
    return render(request, "dashboard/manual/contents.html", context)


@require_safe
def read(request: HttpRequest, name: str, raw: bool = False) -> HttpResponse:
    try:
        page = manual.read_page(name)
    except NotFound as error:
        return error_page(request, error)
    if raw:
        return HttpResponse(page.text, content_type="text/markdown; charset=utf-8")
    html = markdown(_LINK_TO_PAGE.sub(r"](/docs/\1/", page.text), anchors=True)
    context = {"pages": manual.list_pages(), "page": page, "html": html}
    return render(request, "dashboard/manual/page.html", context)
