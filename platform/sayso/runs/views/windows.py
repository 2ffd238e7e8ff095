"""Pages of a list that is in memory, for `runs/_pages.html`."""

import re
from dataclasses import dataclass

from django.http import HttpRequest

PAGE_SIZE = 50


@dataclass(frozen=True)
class Window:
    start: int
    count: int

    @property
    def end(self) -> int:
        return min(self.start + PAGE_SIZE, self.count)

    @property
    def part(self) -> slice:
        return slice(self.start, self.end)

    @property
    def previous(self) -> int:
        return max(0, self.start - PAGE_SIZE)

    @property
    def final(self) -> int:
        return max(0, self.count - 1) // PAGE_SIZE * PAGE_SIZE


def number_in(request: HttpRequest, name: str) -> int | None:
    given = request.GET.get(name, "")
    return int(given) if re.fullmatch(r"[0-9]{1,9}", given) else None


def window_of(request: HttpRequest, count: int, holding: int = 0) -> Window:
    """The page that was asked for, or else the one `holding` a position."""
    asked = number_in(request, "cursor")
    start = holding // PAGE_SIZE * PAGE_SIZE if asked is None else asked
    return Window(start if start < count else Window(0, count).final, count)
