"""Pages of clients. Each is read along one index, so that its cost is that of the page."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet

from sales.contacts import email_key, folded, is_email, searchable
from sales.models import Client, SearchIndex, SearchText, Tagging
from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.registry.paging import Page, PageRequest, paginate

T = TypeVar("T")
M = TypeVar("M", bound=Model)
_FEW = 300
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
    is_filtered = clients.query.where != Client.of(grant).query.where
    if is_email(query.strip()) and (exact := clients.filter(email_key=email_key(query))).exists():
        # Every address at a common domain shares most of this one's trigrams.
        clients, query, is_filtered = exact, "", True
    if not (query.strip() or tag):
        return paginate(clients.select_related("stage"), request, present, order)
    # If few pass another filter, those few are looked at, rather than all that match this one.
    few = _if_few(clients, "id") if is_filtered else None
    tagged = Tagging.objects.filter(account=grant.account, key=folded(tag))
    if query.strip():
        if tag:
            few_tagged = _if_few(tagged, "client_id")
            few = few_tagged if few is None else few
            its_tag = Tagging.objects.filter(client=OuterRef("id"), key=folded(tag))
            clients = clients.filter(Exists(its_tag))
        if few is None:
            driving = _matching(query)
        else:
            driving = _containing(query).filter(client__in=few).annotate(rowid=F("id"))
        order = ("-rowid",)
    else:
        driving = tagged if few is None else Tagging.objects.filter(client__in=few, key=folded(tag))
        order = ("-id",)
    driving = driving.filter(Exists(clients.filter(id=OuterRef("client_id"))))

    def present_client(row: Any) -> T:
        return present(row.client)

    return paginate(driving.select_related("client__stage"), request, present_client, order)


def of_matching_clients(rows: QuerySet[M], query: str, or_else: Q | None = None) -> QuerySet[M]:
    """Those whose `client_id` is that of a client whom the query finds."""
    few = list(_matching(query).values_list("client_id", flat=True)[: _FEW + 1])
    if len(few) > _FEW:
        # Some row on the way will match, which costs less than finding all the clients.
        theirs = Q(Exists(_containing(query).filter(client=OuterRef("client_id"))))
    elif or_else is None:
        # Given the account too, SQLite would read through all of its rows.
        return rows.model._default_manager.filter(
            Exists(rows.filter(id=OuterRef("id"))), client_id__in=listed(few, "uuid")
        )
    else:
        theirs = Q(client_id__in=listed(few, "uuid"))
    return rows.filter(theirs | or_else if or_else else theirs)


def _if_few(rows: QuerySet[Any], column: str) -> QuerySet[Any] | None:
    ids: QuerySet[Any] = rows.values(column)
    return None if ids[_FEW:].exists() else ids


def _containing(query: str) -> QuerySet[SearchText]:
    """As `_matching`, without the index, for clients that are found some other way."""
    return SearchText.objects.filter(*(Q(text__contains=word) for word in _words(query)))


def _words(query: str) -> list[str]:
    """Each word is found anywhere, except that one of two Latin letters has to start a word."""
    if _PHONE.fullmatch(query.strip()) and len(digits := re.sub(r"\D", "", query)) >= 3:
        query = digits.lstrip("0") if len(digits.lstrip("0")) >= 5 else digits
    return [
        f" {word}" if len(word) == 2 and word.isascii() else word
        for word in searchable(query).replace("\0", "").split()
    ]


def _matching(query: str) -> QuerySet[SearchIndex]:
    words = _words(query)
    rows = SearchIndex.objects.all()
    if long := [word for word in words if len(word) >= 3]:
        rows = rows.filter(text__has_all=long)
    for word in (word for word in words if len(word) < 3):
        rows = rows.filter(text__contains=word)
    return rows
