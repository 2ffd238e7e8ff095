"""The search box's sources. An app registers its own when it is ready."""

import re
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

SHOWN = 5
"""Of each source. A source gives one more, if it has one, so that the box can offer the rest."""
FIND_SUBJECTS = "sayso.reviews.views.search.find_subjects"
"""The finder of anything with revisions. It takes their `kind`."""
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class Found:
    title: str
    url: str
    detail: str = ""
    icon: str = ""
    """In place of its source's."""


@dataclass(frozen=True)
class Source:
    finder: str
    """The dotted path of `(grant, query, **arguments) -> list[Found]`."""
    parameter: str
    """By which its page takes the same query, if it does."""
    arguments: dict[str, Any]


SOURCES: dict[str, Source] = {}


def register_search(page: str, finder: str, parameter: str = "", **arguments: Any) -> None:
    """`page` is a URL name in the navigation. Only those who may open it search the source."""
    SOURCES[page] = Source(finder, parameter, arguments)


def having_id(query: str) -> Q | None:
    """Rows whose id is in the query, as in a pasted address, or starts with it."""
    whole = _UUID.search(query)
    digits = (whole[0] if whole else query).replace("-", "")
    if not re.fullmatch(r"[0-9a-fA-F]{6,32}", digits):
        return None
    return Q(id__range=(UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))))
