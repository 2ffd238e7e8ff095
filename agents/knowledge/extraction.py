"""Getting the text of a file or an address, without risk to the server."""

import asyncio
import mimetypes
from dataclasses import dataclass, field
from pathlib import PurePath

import httpx2

from agents.knowledge import formats
from sayso.apart import read_apart
from sayso.errors import Invalid
from sayso.outbound.http import guarded_client

_FETCH_SECONDS = 60


@dataclass(frozen=True)
class Extracted:
    text: str
    warnings: list[str] = field(default_factory=list)


def extract(filename: str, content: bytes) -> Extracted:
    suffix = PurePath(filename).suffix.lower()
    if suffix not in formats.READERS:
        hint = "Use text, Markdown, PDF, DOCX, HTML, CSV or XLSX."
        raise Invalid.at("filename", f"Sayso cannot read {suffix[:20]} files.", hint)
    return Extracted(*read_apart(formats.text_and_warnings, f"file{suffix}", content))


async def fetch(url: str) -> tuple[str, bytes]:
    """A file name that tells its format, and its content."""
    try:
        if httpx2.URL(url).userinfo:
            raise Invalid.at("url", "An address must not hold a password. Upload the file instead.")
        async with asyncio.timeout(_FETCH_SECONDS), guarded_client(follow_redirects=True) as http:
            response = await http.get(url)
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError) as error:
        reason = str(error) or "it did not answer in time"
        raise Invalid.at("url", f"The address cannot be fetched: {reason.rstrip('.')}.") from None
    if not response.is_success:
        hint = "If it needs a sign-in, upload the file instead."
        raise Invalid.at("url", f"The address answered {response.status_code}.", hint)
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    suffix, named = mimetypes.guess_extension(kind), PurePath(response.url.path).suffix.lower()
    if suffix in (None, ".txt", ".bin"):
        suffix = named if named in formats.READERS else ".txt"
    if suffix == ".html" and response.charset_encoding:
        # The header outranks whatever the page says of its encoding, and so does this mark.
        return "page.html", response.text.encode("utf-8-sig")
    return f"page{suffix}", response.content
