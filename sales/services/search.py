"""Pages of clients. Each is read along one index, so that its cost is that of the page."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from sales.contacts import email_key, folded, is_email, searchable
from sales.models import Client, SearchIndex, Tagging
from sayso.accounts.grants import Grant
from sayso.registry.paging import Page, PageRequest, paginate

T = TypeVar("T")
_PHONE = re.compile(r"\+?[\d\s().-]+")


def page_of(
    grant: Grant,
    clients: QuerySet[Client],
    request: PageRequest,
    present: Callable[[Client], T],
    *,
    query: str,
    tag: str,
    order: tuple[str, ...],
) -> Page[T]:
    """With a query or a tag, the newest come first whatever the `order`."""
    driving: QuerySet[Any]
    if is_email(query.strip()) and (exact := clients.filter(email_key=email_key(query))).exists():
        # Every address at a common domain shares most of this one's trigrams.
        clients, query = exact, ""
    if query.strip():
        if tag:
            tagged = Tagging.objects.filter(client=OuterRef("id"), key=folded(tag))
            clients = clients.filter(Exists(tagged))
        driving, order = _matching(query), ("-rowid",)
    elif tag:
        driving, order = Tagging.objects.filter(account=grant.account, key=folded(tag)), ("-id",)
    else:
        return paginate(clients.select_related("stage"), request, present, order)
    driving = driving.filter(Exists(clients.filter(id=OuterRef("client_id"))))

    def present_client(row: Any) -> T:
        return present(row.client)

    return paginate(driving.select_related("client__stage"), request, present_client, order)


def of_matching_clients(query: str) -> Q:
    """Rows whose `client_id` is that of a client whom the query finds."""
    return Q(client_id__in=_matching(query).values("client_id"))


def _matching(query: str) -> QuerySet[SearchIndex]:
    """Each word is found anywhere, except that one of two Latin letters has to start a word."""
    if _PHONE.fullmatch(query.strip()) and len(digits := re.sub(r"\D", "", query)) >= 3:
        query = digits.lstrip("0") if len(digits.lstrip("0")) >= 5 else digits
    words = [
        f" {word}" if len(word) == 2 and word.isascii() else word
        for word in searchable(query).replace("\0", "").split()
    ]
    rows = SearchIndex.objects.all()
    if long := [word for word in words if len(word) >= 3]:
        rows = rows.filter(text__has_all=long)
    for word in (word for word in words if len(word) < 3):
        rows = rows.filter(text__contains=word)
    return rows
