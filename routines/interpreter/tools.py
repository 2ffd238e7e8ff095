"""`tool`: a connector's tool, called once or for each of its pages."""

import re
from typing import Any, NamedTuple

from pydantic_core import to_json

from connectors import calls
from connectors.tools import Effect
from routines.interpreter.frame import Frame
from routines.interpreter.people import needs_sample
from routines.interpreter.steps import runs
from routines.language import PollStep, ToolStep
from routines.language.limits import MAX_ITEMS
from routines.language.steps.pages import Pages
from sayso.errors import Failure
from sayso.runs.journal import DONE, MAX_VALUE_BYTES, Place, digest_of

MAX_PAGES = 1000
MAX_EMPTY_PAGES = 100
_MORE = re.compile(r"next_?(cursor|page|page_?token|token)?|has_?more", re.IGNORECASE)


class Page(NamedTuple):
    items: list[Any]
    next_cursor: Any
    """None on the last page."""


@runs(ToolStep)
async def _run_tool(step: ToolStep, frame: Frame, place: Place) -> Any:
    if frame.is_preview:
        raise needs_sample(step, "calls no tool")
    arguments = arguments_of(step, frame)
    if step.pages is None:
        return await _call(step, frame, place, arguments)
    if not frame.is_live and calls.usable_tool(frame.execution, step.tool)[1].effect != Effect.READ:
        await _call(step, frame, place, arguments)
        return []
    items = await _read_all(step, step.pages, frame, place, arguments)
    frame.journal.note(place, step.kind, DONE, tool=step.tool, items=len(items))
    return items


def arguments_of(step: ToolStep | PollStep, frame: Frame) -> dict[str, Any]:
    arguments = step.arguments.render(frame.names)
    if not isinstance(arguments, dict):
        raise Failure("wrong_arguments", "`with` must be an object of the tool's arguments.")
    return arguments


async def _call(
    step: ToolStep | PollStep, frame: Frame, place: Place, arguments: dict[str, Any]
) -> Any:
    return await calls.call(frame.execution, place, step.tool, arguments, step_timeout=step.timeout)


async def read_page(
    step: ToolStep | PollStep, frame: Frame, place: Place, arguments: dict[str, Any], cursor: Any
) -> Page:
    """The page at a cursor, or with None the first. Each page needs a place of its own."""
    assert step.pages is not None
    at_cursor = {} if cursor is None else {step.pages.cursor_argument: cursor}
    return page_of(frame, step.pages, await _call(step, frame, place, arguments | at_cursor))


def page_of(frame: Frame, pages: Pages, result: Any) -> Page:
    names = frame.names | {"page": result}
    items = pages.items.render(names)
    if not isinstance(items, list):
        raise Failure("wrong_page", f"`pages.items` ({pages.items.source}) is not a list.")
    try:
        cursor = pages.next_cursor.render(names)
    except Failure:
        # Many tools leave the cursor out of their last page, but a misnamed one would cut the list.
        fields = result if isinstance(result, dict) else {}
        if others := [name for name, value in fields.items() if value and _MORE.fullmatch(name)]:
            message = (
                f"The page has no {pages.next_cursor.source}, yet it says that there is more. "
                "Set `pages.next_cursor` to the field that holds the cursor."
            )
            raise Failure("wrong_page", message, f"It has: {', '.join(others)}.") from None
        cursor = None
    return Page(items, None if cursor == "" or cursor is False else cursor)


async def _read_all(
    step: ToolStep, pages: Pages, frame: Frame, place: Place, arguments: dict[str, Any]
) -> list[Any]:
    items: list[Any] = []
    seen: set[str] = set()
    most, cursor, empty, size = pages.max_items or MAX_ITEMS, None, 0, 0
    for number in range(1, max(MAX_PAGES, pages.max_items or 0) + 1):
        here = place.within(f"page {number}")
        page = await read_page(step, frame, here, arguments, cursor)
        items += page.items
        if len(items) > most:
            message = f"{step.tool} has more items than the max_items of {most:,} in `pages`."
            raise Failure("too_many_items", message)
        if (size := size + len(to_json(page.items))) > MAX_VALUE_BYTES:
            message = f"The pages of {step.tool} hold more than {MAX_VALUE_BYTES >> 20} MB."
            raise Failure("too_large", message)
        if (cursor := page.next_cursor) is None:
            return items
        if (mark := digest_of(cursor)) in seen:
            raise endless(step.tool, "gave the same cursor twice")
        seen.add(mark)
        empty = 0 if page.items else empty + 1
        if empty == MAX_EMPTY_PAGES:
            raise endless(step.tool, f"gave {empty} empty pages in a row")
    raise endless(step.tool, f"still had more after {len(seen):,} pages")


def endless(full_name: str, what: str) -> Failure:
    return Failure("endless_pages", f"{full_name} {what}, so it seems to page for ever.")
