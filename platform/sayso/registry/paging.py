"""Lists, a page at a time. A cursor is the last row's place, so every page costs the same."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from pydantic import Field
from pydantic_core import from_json, to_json

from sayso.errors import Invalid
from sayso.registry.shapes import Request, Result

T = TypeVar("T")
M = TypeVar("M", bound=Model)
NEWEST_FIRST = ("-created_at", "-id")


class PageRequest(Request):
    limit: int = Field(50, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")


class SearchedPage(PageRequest):
    query: str = Field("", max_length=200, description="Words to look for.")


class Page(Result, Generic[T]):
    items: list[T]
    next_cursor: str | None


def paginate(
    rows: QuerySet[M],
    request: PageRequest,
    present: Callable[[M], T],
    order: Sequence[str] = NEWEST_FIRST,
) -> Page[T]:
    """`order` names columns that are never null and that together are unique."""
    found, cursor = rows_of_page(rows, request, order)
    return Page(items=[present(row) for row in found], next_cursor=cursor)


def rows_of_page(
    rows: QuerySet[M], request: PageRequest, order: Sequence[str] = NEWEST_FIRST
) -> tuple[list[M], str | None]:
    """For a list that reads something for all of a page's rows together. Also the next cursor."""
    found = list(remaining(rows, request, order)[: request.limit + 1])
    cursor = None
    if len(found) > request.limit:
        found.pop()
        cursor = cursor_at(found[-1], order)
    return found, cursor


def remaining(rows: QuerySet[M], request: PageRequest, order: Sequence[str]) -> QuerySet[M]:
    """The rows from the cursor on, in order."""
    rows = rows.order_by(*order)
    if not request.cursor:
        return rows
    try:
        return rows.filter(_after(order, from_json(urlsafe_b64decode(request.cursor))))
    except (ValueError, TypeError, LookupError, ValidationError):
        hint = "Send `next_cursor` back unchanged, or leave it out to start again."
        raise Invalid.at("cursor", "This is not a cursor of this list.", hint) from None


def up_to(order: Sequence[str], place: Sequence[Any]) -> Q:
    """The rows before this place in the order, and the one at it."""
    bound = "gte" if order[0].startswith("-") else "lte"
    return Q(**{f"{order[0].lstrip('-')}__{bound}": place[0]}) & ~_after(order, place)


def having_words(query: str, columns: Sequence[str]) -> Q:
    """Rows that have every word of the query, each in any of the columns."""
    words = query.replace("\0", "").split()[:10]
    return Q(
        *(Q(*((f"{name}__icontains", word) for name in columns), _connector=Q.OR) for word in words)
    )


def cursor_at(row: Model, order: Sequence[str]) -> str:
    place = [getattr(row, column.lstrip("-")) for column in order]
    return urlsafe_b64encode(to_json(place)).decode()


def _after(order: Sequence[str], place: Sequence[Any]) -> Q:
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    strictly = Q(**{f"{name}__{beyond}": place[0]})
    if len(order) == 1:
        return strictly
    # The plain bound comes first so that the database can start from it in an index.
    return Q(**{f"{name}__{beyond}e": place[0]}) & (strictly | _after(order[1:], place[1:]))
