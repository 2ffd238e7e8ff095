"""Feeds and web pages, read as text."""

import asyncio
from difflib import unified_diff
from hashlib import sha256
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

import httpx2
from pydantic import Field, model_validator

from connectors.events import Event, Occurrence, Polled
from connectors.kind import ConnectorKind, Link, Offer, ToolUse
from connectors.kinds.feed.reading import (
    ANYWHERE,
    conditions_of,
    entry_id,
    fetch,
    parse_feed,
    present_entry,
    read_page,
)
from connectors.kinds.http.settings import WebAddress
from connectors.tools import Effect, Tool, arguments_schema
from sayso.registry.shapes import Request

MAX_TEXT = 100_000
# Entries leave a feed and come back, as when a cache serves an older copy.
REMEMBERED_ENTRIES = 2000
_SELECTOR = {"type": "string", "description": "A CSS selector: only these parts of the page."}


class FeedSettings(Request):
    url: WebAddress | None = Field(None, description="The feed or page that is read by default.")
    allow: list[Annotated[WebAddress | Literal["*"], Field(union_mode="left_to_right")]] = Field(
        [],
        max_length=100,
        description='Callers may also read what is under these addresses; "*" is any public one.',
    )

    @model_validator(mode="after")
    def _reads_something(self) -> Self:
        if not self.url and not self.allow:
            raise ValueError("give `url`, or the addresses to `allow`")
        return self


class FeedKind(ConnectorKind):
    title = "Feed or web page"
    Settings = FeedSettings

    def addresses(self, settings: FeedSettings) -> list[str]:
        wider = ["any public address" if top == ANYWHERE else top for top in settings.allow]
        return [*([settings.url] if settings.url else []), *wider]

    async def describe(self, link: Link) -> Offer:
        settings: FeedSettings = link.settings
        if settings.url:
            await fetch(settings.url, [], None)
        reach = f"It may read: {', '.join(self.addresses(settings))}."
        where = {"url": {"type": "string", "description": reach}} if settings.allow else {}

        def schema(**properties: Any) -> dict[str, Any]:
            return arguments_schema(where | properties, [] if settings.url else ["url"])

        def tool(name: str, description: str, **properties: Any) -> Tool:
            arguments, binding = schema(**properties), settings.model_dump()
            described = f"{description} {reach}"
            return Tool(
                link.connector_id, name, described, arguments, None, Effect.READ, binding=binding
            )

        tools = [
            tool(
                "read_feed",
                "Read an RSS or Atom feed: `title`, `total`, and `items` with id, title, url, "
                "author, published_at, text and tags.",
                limit={"type": "integer", "minimum": 1, "description": "By default, all."},
            ),
            tool(
                "read_page",
                "Read a web page as Markdown: `url`, `title` and `text`. If `next_offset` is not "
                "null there is more: pass it as `offset`.",
                selector=_SELECTOR,
                offset={"type": "integer", "minimum": 0},
            ),
        ]
        changed = "The text of the page changed: url, title, text, diff and truncated."
        events = [
            Event("new_entry", "The feed has a new entry.", "polled", parameters=schema()),
            Event("page_changed", changed, "polled", parameters=schema(selector=_SELECTOR)),
        ]
        return Offer(tools, events)

    async def call(self, link: Link, use: ToolUse) -> Any:
        binding, arguments = use.tool.binding, use.arguments
        response = await fetch(binding["url"], binding["allow"], arguments.get("url"))
        if use.tool.name == "read_feed":
            return await asyncio.to_thread(_whole_feed, response, arguments.get("limit"))
        page = await read_page(response, arguments.get("selector"))
        end = (start := int(arguments.get("offset", 0))) + MAX_TEXT
        return {
            "url": str(response.url),
            "title": page.title,
            "text": page.text[start:end],
            "next_offset": end if len(page.text) > end else None,
        }

    def polled_source(self, settings: FeedSettings, parameters: dict[str, Any]) -> str:
        return parameters.get("url") or settings.url or ""

    async def poll(self, link: Link, event: str, parameters: dict[str, Any], state: Any) -> Polled:
        settings, unless = link.settings, (state or {}).get("unless")
        response = await fetch(settings.url, settings.allow, parameters.get("url"), unless)
        if response.status_code == 304:
            return Polled([], state)
        if event == "new_entry":
            found, now = await asyncio.to_thread(_new_entries, response, state)
        else:
            found, now = await _change(response, parameters.get("selector"), state)
        return Polled(found, now | {"unless": conditions_of(response)})


async def _change(response: httpx2.Response, selector: str | None, state: Any) -> Polled:
    title, text = await read_page(response, selector)
    digest = _digest(text)
    if state and state["digest"] == digest:
        return Polled([], state)
    # The mark tells apart two changes to the same text, and stays the same if a poll repeats.
    now = {"digest": digest, "text": text[:MAX_TEXT], "mark": uuid4().hex}
    if not state:
        return Polled([], now)
    lines = unified_diff(state["text"].splitlines(), now["text"].splitlines(), n=1, lineterm="")
    payload = {
        "url": str(response.url),
        "title": title,
        "text": now["text"],
        "diff": "\n".join((await asyncio.to_thread(list, lines))[2:]),
        "truncated": len(text) > MAX_TEXT,
    }
    return Polled([Occurrence(f"{state['mark']}:{digest}", payload)], now)


def _whole_feed(response: httpx2.Response, limit: int | None) -> dict[str, Any]:
    feed = parse_feed(response)
    return {
        "title": feed.feed.get("title", ""),
        "total": len(feed.entries),
        "items": [
            present_entry(entry, response.url) for entry in feed.entries[: limit and int(limit)]
        ],
    }


def _new_entries(response: httpx2.Response, state: Any) -> Polled:
    # Feeds list the newest first.
    present = {_digest(entry_id(entry)): entry for entry in reversed(parse_feed(response).entries)}
    if state is None:
        return Polled([], {"seen": list(present)})
    seen = set(state["seen"])
    new = [
        Occurrence(key, present_entry(entry, response.url))
        for key, entry in present.items()
        if key not in seen
    ]
    gone = [key for key in state["seen"] if key not in present]
    return Polled(new, {"seen": [*gone[-REMEMBERED_ENTRIES:], *present]})


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]
