"""Turning an API's answer into a tool's result."""

from base64 import b64encode
from typing import Any

import httpx2
from django.core.signing import BadSignature, Signer

from connectors.kind import ConnectorFault
from connectors.kinds.http.exchange import MAX_DETAIL, Credentials, origin
from connectors.kinds.http.settings import Paging, Refusal
from sayso.bounded import read_json
from sayso.errors import SaysoError


def dig(value: Any, path: str) -> Any:
    """What is at a dotted path, or None."""
    for step in filter(None, path.split(".")):
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except (LookupError, TypeError, ValueError):
            return None
    return value


def read_answer(
    response: httpx2.Response, credentials: Credentials, refusal: Refusal | None, acts: bool
) -> Any:
    media = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
    if response.status_code == 303:
        return {"location": credentials.hide(response.headers.get("Location", ""))}
    if not response.content:
        return None
    if not media.startswith("text/") and not any(word in media for word in ("json", "xml", "form")):
        return {"content_type": media, "base64": b64encode(response.content).decode()}
    text = credentials.hide(response.text)
    if not media.endswith("json") and not refusal:
        return text
    try:
        # Not orjson, which would round a whole number past 64 bits, such as some ids.
        value = read_json(text.removeprefix("\ufeff").encode(errors="replace"), "The answer")
    except SaysoError:
        message = "The answer should be JSON, and is not."
        raise ConnectorFault("bad_answer", message, text[:MAX_DETAIL], maybe_done=acts) from None
    if refusal:
        reason = dig(value, refusal.reason)
        if not dig(value, refusal.unless) if refusal.unless else reason:
            # Only a reason that the settings name is known to hold no data.
            known = reason in (*refusal.lapsed, *refusal.transient, *refusal.maybe_done)
            raise ConnectorFault(
                "lapsed" if reason in refusal.lapsed else "tool_error",
                f"The API answered with {f'the error {reason}' if known else 'an error'}.",
                text[:MAX_DETAIL],
                lapsed=reason in refusal.lapsed,
                transient=reason in refusal.transient,
                maybe_done=acts and reason in refusal.maybe_done,
            )
    return value


class Pager:
    """Presents any API's page as `items` and `next_cursor`.

    A cursor is signed, because it may be an address: a model that could write one could send the
    secret to any path of the API.
    """

    def __init__(self, paging: Paging, base: str, owner: str) -> None:
        self._paging = paging
        self._base = httpx2.URL(base)
        self._signer = Signer(salt=f"http page {owner}")

    def open(self, cursor: str) -> Any:
        """The API's own cursor, or the path and query of the page."""
        try:
            return self._signer.unsign_object(cursor)
        except BadSignature:
            message = "The cursor is not a next_cursor of this tool. Leave it out to start again."
            raise ConnectorFault("bad_arguments", message) from None

    def page(self, value: Any, response: httpx2.Response, credentials: Credentials) -> Any:
        paging = self._paging
        items = [] if value is None else dig(value, paging.items)
        if not isinstance(items, list):
            message = f'The answer has no list at "{paging.items}". Correct `paging.items`.'
            raise ConnectorFault("bad_answer", message)
        following = None
        if not paging.more or dig(value, paging.more):
            if paging.cursor:
                following = dig(value, paging.cursor)
            else:
                following = self._next_address(value, response, credentials)
            if paging.more and following in (None, ""):
                message = "The answer says that there is another page, and not where."
                raise ConnectorFault("bad_answer", message)
        if paging.cut_short and following in (None, "") and dig(value, paging.cut_short):
            message = "The API ended the list early, at a limit of its own. Ask for less at once."
            raise ConnectorFault("too_large", message)
        rest = value if isinstance(value, dict) else {}
        return {name: part for name, part in rest.items() if name != paging.items} | {
            "items": items,
            "next_cursor": None if following in (None, "") else self._signer.sign_object(following),
        }

    def _next_address(
        self, value: Any, response: httpx2.Response, credentials: Credentials
    ) -> str | None:
        if self._paging.next_url:
            given = dig(value, self._paging.next_url)
        else:
            given = response.links.get("next", {}).get("url")
        if not given:
            return None
        try:
            url = response.url.join(str(given))
        except httpx2.InvalidURL:
            url = httpx2.URL()
        if origin(url) != origin(self._base):
            raise ConnectorFault("bad_answer", "The next page is not at the connector's address.")
        return credentials.removed_from(url).raw_path.decode()
