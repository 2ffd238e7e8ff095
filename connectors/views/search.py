"""The search box finds connectors by name or kind."""

from django.urls import reverse

from connectors.models import Connector
from sayso.accounts.grants import Grant
from sayso.dashboard.search import SHOWN, Found
from sayso.registry.paging import having_words


def find_connectors(grant: Grant, query: str) -> list[Found]:
    found = Connector.of(grant).filter(having_words(query, Connector.SEARCHED)).order_by("slug")
    return [
        Found(slug, reverse("connector", args=[slug]))
        for slug in found.values_list("slug", flat=True)[: SHOWN + 1]
    ]
