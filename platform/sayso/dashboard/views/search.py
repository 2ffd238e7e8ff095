"""Search across the account, the dashboard's pages and the manual."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.module_loading import import_string
from django.views.decorators.http import require_safe

from sayso import manual
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import NAVIGATION, SETTINGS, Entry
from sayso.dashboard.pages import page
from sayso.dashboard.search import SHOWN, SOURCES, Found

# One letter matches nearly everything, and no index serves it.
SHORTEST, LONGEST = 2, 200


@dataclass(frozen=True)
class Group:
    label: str
    icon: str
    found: list[Found]


@require_safe
@page()
def search(request: HttpRequest, grant: Grant, template: str) -> HttpResponse:
    query = " ".join(request.GET.get("q", "")[:LONGEST].replace("\0", "").split())
    pages = [entry for entry in NAVIGATION if entry.is_for(grant)]
    groups = [Group("Pages", "", _pages(pages, query))]
    if len(query) >= SHORTEST:
        groups += [_search(grant, entry, query) for entry in pages if entry.url_name in SOURCES]
        groups.append(Group("Manual", "book-open", _manual(query)))
    context = {"query": query, "groups": [group for group in groups if group.found]}
    return render(request, template, context)


def _pages(pages: list[Entry], query: str) -> list[Found]:
    """Those with a word that starts with each of the query's; by name before by keyword."""
    starts = [re.compile(rf"\b{re.escape(word)}", re.IGNORECASE) for word in query.split()]

    def matches(text: str) -> bool:
        return all(start.search(text) for start in starts)

    found = [entry for entry in pages if matches(f"{entry.label} {entry.keywords}")]
    found.sort(key=lambda entry: not matches(entry.label))
    settings = [entry for section in SETTINGS.values() for entry in section]
    return [
        Found(entry.label, entry.url, "Settings" if entry in settings else "", entry.icon)
        for entry in found[: SHOWN if query else 2 * SHOWN]
    ]


def _search(grant: Grant, entry: Entry, query: str) -> Group:
    source = SOURCES[entry.url_name]
    found = import_string(source.finder)(grant, query, **source.arguments)
    if len(found) > SHOWN and source.parameter:
        url = f"{entry.url}?{urlencode({source.parameter: query})}"
        found[SHOWN:] = [Found(f"Every match in {entry.label}", url, icon="arrow-right")]
    return Group(entry.label, entry.icon, found)


def _manual(query: str) -> list[Found]:
    return [
        Found(
            hit.heading,
            f"{reverse('manual_page', args=[hit.page.name])}#{hit.anchor}",
            "" if hit.heading == hit.page.title else hit.page.title,
        )
        for hit in manual.search(query, SHOWN, every_word=True)
    ]
