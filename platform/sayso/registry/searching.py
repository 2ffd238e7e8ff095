"""Searches that no index serves. A page looks through a stretch of the list, and says if it did."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from django.db.models import Model, Q, QuerySet
from pydantic import Field
from pydantic_core import from_json, to_json

from sayso.registry.paging import NEWEST_FIRST, Page, PageRequest, remaining, rows_of_page, up_to

T = TypeVar("T")
M = TypeVar("M", bound=Model)
STRETCH = 2000
_WIDENING, _WIDEST = 20, 1_000_000
"""Whoever asks to go on is looking for something old, so each stretch is wider than the last."""


class Searched(Page[T], Generic[T]):
    notice: str | None = Field(None, description="Set if the search stopped short of the end.")


def search(
    rows: QuerySet[M],
    matching: Q,
    request: PageRequest,
    present: Callable[[M], T],
    order: Sequence[str] = NEWEST_FIRST,
    first_stretch: int = STRETCH,
) -> Searched[T]:
    """As `paginate`. An index gives `rows` in their order, and `matching` is tried on each."""
    stretch, end = first_stretch, None
    if matching:
        ahead = remaining(rows, request, order).values_list(*(name.lstrip("-") for name in order))
        stretch = _stretch_of(request.cursor) or first_stretch
        last_and_next = list(ahead[stretch - 1 : stretch + 1])
        if len(last_and_next) == 2:
            end = last_and_next[0]
            rows = rows.filter(up_to(order, end))
            # Of two bounds on one column, SQLite stops at the first, and this is the nearer.
            rows.query.where.children.reverse()
    found, cursor = rows_of_page(rows.filter(matching), request, order)
    items = [present(row) for row in found]
    if cursor and matching:
        cursor = _cursor(from_json(urlsafe_b64decode(cursor)), stretch)
    if cursor or end is None:
        return Searched(items=items, next_cursor=cursor)
    return Searched(
        items=items,
        next_cursor=_cursor(end, min(stretch * _WIDENING, _WIDEST)),
        notice=f"This page searched {stretch:,} entries. The next one searches older ones.",
    )


def _cursor(place: Sequence[object], stretch: int) -> str:
    return urlsafe_b64encode(to_json([*place, {"stretch": stretch}])).decode()


def _stretch_of(cursor: str | None) -> int | None:
    match cursor and from_json(urlsafe_b64decode(cursor)):
        case [*_, {"stretch": int(stretch)}] if 0 < stretch <= _WIDEST:
            return stretch
    return None
