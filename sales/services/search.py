"""Finding clients and orders. A page is read along one index, so its cost is that of the page."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from sales.contacts import email_key, folded, is_email, searchable
from sales.models import Client, Order, OrderIndex, OrderText, SearchIndex, SearchText, Tagging
from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.registry.paging import Page, PageRequest, paginate

T = TypeVar("T")
M = TypeVar("M", bound=Model)
_FEW, _QUICKLY_SORTED = 300, 2000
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


def added_since(grant: Grant, moment: datetime) -> Q:
    """For a list in another order. A few are found by their date and sorted. Many are met on the
    way, and SQLite, which cannot tell the two apart, takes no index for a negation.
    """
    added = Q(created_at__gte=moment)
    are_many = Client.of(grant).filter(added)[_QUICKLY_SORTED:].exists()
    return ~Q(created_at__lt=moment) if are_many else added


def of_matching_clients(rows: QuerySet[M], query: str) -> QuerySet[M]:
    """Those whose `client_id` is that of a client whom the query finds."""
    if (few := _few_found(_matching(query), "client_id")) is None:
        # Some row on the way will match, which costs less than finding all the clients.
        return rows.filter(Exists(_containing(query).filter(client=OuterRef("client_id"))))
    return _among_few(rows, few)


def matching_orders(orders: QuerySet[Order], query: str) -> QuerySet[Order]:
    """Those with every word in their title or external id, and those of the clients it finds."""
    words = searchable(query).replace("\0", "").split()
    named = _few_found(_having(OrderIndex.objects.all(), words), "order_id", "id")
    theirs = _few_found(_matching(query), "client_id")
    if named is not None and theirs is not None:
        # Given an OR, PostgreSQL would read through every order.
        by_name, by_client = (Order.objects.filter(each).values("id") for each in (named, theirs))
        return _among_few(orders, Q(id__in=by_name.union(by_client)))
    if named is None:
        named = _has_row(OrderText.objects.filter(_all_of(words), order=OuterRef("id")))
    if theirs is None:
        theirs = _has_row(_containing(query).filter(client=OuterRef("client_id")))
    return orders.filter(named | theirs)


def _few_found(found: QuerySet[Any], id: str, column: str = "client_id") -> Q | None:
    ids = list(found.values_list(id, flat=True)[: _FEW + 1])
    return None if len(ids) > _FEW else Q(**{f"{column}__in": listed(ids, "uuid")})


def _among_few(rows: QuerySet[M], few: Q) -> QuerySet[M]:
    # Given the account too, SQLite would read through all of its rows.
    return rows.model._default_manager.filter(Exists(rows.filter(id=OuterRef("id"))), few)


def _has_row(texts: QuerySet[Any]) -> Q:
    """For an EXISTS beside an OR, PostgreSQL would first find every text that matches."""
    return Q(IsNull(Subquery(texts.values("id")), False))


def _if_few(rows: QuerySet[Any], column: str) -> QuerySet[Any] | None:
    ids: QuerySet[Any] = rows.values(column)
    return None if ids[_FEW:].exists() else ids


def _containing(query: str) -> QuerySet[SearchText]:
    """As `_matching`, without the index, for clients that are found some other way."""
    return SearchText.objects.filter(_all_of(_words(query)))


def _words(query: str) -> list[str]:
    """Each word is found anywhere, except that one of two Latin letters has to start a word."""
    if _PHONE.fullmatch(query.strip()) and len(digits := re.sub(r"\D", "", query)) >= 3:
        query = digits.lstrip("0") if len(digits.lstrip("0")) >= 5 else digits
    return [
        f" {word}" if len(word) == 2 and word.isascii() else word
        for word in searchable(query).replace("\0", "").split()
    ]


def _matching(query: str) -> QuerySet[SearchIndex]:
    return _having(SearchIndex.objects.all(), _words(query))


def _having(index: QuerySet[M], words: list[str]) -> QuerySet[M]:
    if long := [word for word in words if len(word) >= 3]:
        index = index.filter(text__has_all=long)
    return index.filter(_all_of([word for word in words if len(word) < 3]))


def _all_of(words: list[str]) -> Q:
    return Q(*(("text__contains", word) for word in words))
