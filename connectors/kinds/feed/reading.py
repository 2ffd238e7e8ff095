"""Fetching a feed or a page, from the addresses that the owner confirmed."""

import asyncio
import time
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from typing import Any

import feedparser
import httpx2
from soupsieve import SelectorSyntaxError

from connectors.kind import ConnectorFault
from connectors.kinds.http.exchange import CONDITIONS, exchange, origin
from connectors.kinds.http.settings import leaves_its_place, web_address
from connectors.web_text import Readable, decode, html_as_markdown

TIMEOUT_SECONDS = 30
ANYWHERE = "*"


async def fetch(
    own: str | None, allow: Sequence[str], asked: str | None, unless: dict[str, str] | None = None
) -> httpx2.Response:
    """The connector's own address may redirect anywhere public. One that a caller chose may not."""
    is_own = asked in (None, own)

    def may_visit(url: httpx2.URL) -> bool:
        return is_own or any(_is_under(url, prefix) for prefix in allow)

    try:
        url = httpx2.URL(web_address(asked or own or ""))
    except (ValueError, httpx2.InvalidURL):
        message = "Give a `url` that starts with https:// or http://."
        raise ConnectorFault("bad_arguments", message, asked or "") from None
    if not may_visit(url):
        confirmed = ", ".join(filter(None, [own, *allow]))
        message = f"The connector may read only {confirmed}. An owner can confirm more."
        raise ConnectorFault("address_not_confirmed", message, str(url))
    try:
        request = httpx2.Request("GET", url, headers={"Accept": "*/*", **(unless or {})})
        return await exchange(request, seconds=TIMEOUT_SECONDS, may_visit=may_visit)
    except ConnectorFault as fault:
        # The message names the host, which here may have come from a run's data.
        if not is_own and ANYWHERE in allow:
            fault.detail = f"{fault.message} {fault.detail}"
            fault.message = f"The address could not be read ({fault.code.replace('_', ' ')})."
        raise


def conditions_of(response: httpx2.Response) -> dict[str, str]:
    """The `unless` of a later fetch, whose status is then 304 if nothing has changed."""
    given = {name: response.headers.get(name, "") for name in CONDITIONS}
    # A second change within the same second would have the same time.
    if given["Last-Modified"] == response.headers.get("Date"):
        del given["Last-Modified"]
    return {CONDITIONS[name]: mark for name, mark in given.items() if mark and mark.isascii()}


def _is_under(url: httpx2.URL, prefix: str) -> bool:
    if prefix == ANYWHERE:
        return True
    top = httpx2.URL(prefix)
    inside = f"{url.path}/".startswith(f"{top.path.rstrip('/')}/")
    return origin(url) == origin(top) and inside and not leaves_its_place(url.path)


async def read_page(response: httpx2.Response, selector: str | None) -> Readable:
    media = response.headers.get("Content-Type", "text/html").partition(";")[0].strip().lower()
    if not media.startswith("text/") and not media.endswith(("xml", "json")):
        raise ConnectorFault("not_text", "The address holds a file that is not text.", media)
    is_html = "html" in media
    text = await asyncio.to_thread(
        decode, response.content, response.charset_encoding, is_html=is_html
    )
    if not is_html:
        return Readable("", text)
    try:
        page = await asyncio.to_thread(html_as_markdown, text, str(response.url), selector)
    except (SelectorSyntaxError, NotImplementedError) as error:
        raise ConnectorFault("bad_arguments", "The selector is not CSS.", str(error)) from None
    if selector and not page.text:
        raise ConnectorFault("not_found", "No text on the page matches the selector.")
    return page


def parse_feed(response: httpx2.Response) -> Any:
    # Given bytes rather than a stream, feedparser would first try them as the name of a file.
    feed = feedparser.parse(
        BytesIO(response.content),
        response_headers={"content-type": response.headers.get("Content-Type", "text/xml")},
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if not feed.get("version"):
        message = "The address does not hold an RSS or Atom feed. For a page, use read_page."
        raise ConnectorFault("not_a_feed", message)
    return feed


def entry_id(entry: Any) -> str:
    content = f"{entry.get('title')} {entry.get('published')} {entry.get('summary')}"
    return str(entry.get("id") or entry.get("link") or sha256(content.encode()).hexdigest())


def present_entry(entry: Any, url: httpx2.URL) -> dict[str, Any]:
    when = entry.get("published_parsed") or dict(entry).get("updated_parsed")
    try:
        link = str(url.join(entry["link"]))
    except (KeyError, httpx2.InvalidURL):
        link = None
    return {
        "id": entry_id(entry),
        "title": _text(entry.get("title_detail"), url),
        "url": link,
        "author": entry.get("author"),
        "published_at": when and time.strftime("%Y-%m-%dT%H:%M:%S+00:00", when),
        "text": _text((entry.get("content") or [entry.get("summary_detail")])[0], url),
        "tags": [tag["term"] for tag in entry.get("tags", ()) if tag.get("term")],
    }


def _text(detail: Any, url: httpx2.URL) -> str:
    if not detail:
        return ""
    value: str = detail["value"]
    return html_as_markdown(value, str(url)).text if "html" in detail["type"] else value
