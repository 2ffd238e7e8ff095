"""A chat on a web page: the widget, and the hosted page that shows it alone."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, Field, HttpUrl

from sales.messaging.channels.kind import ChannelKind
from sayso.registry.shapes import Request


def _origin(text: str) -> str:
    """As a browser spells it in `Origin`."""
    if not re.fullmatch(r"https?://[^/?#@*\s]+/?", text.strip(), re.I):
        raise ValueError("An origin is a scheme and a host, such as https://shop.example.com")
    return str(HttpUrl(text.strip())).rstrip("/")


class WebSettings(Request):
    greeting: str = Field("Hello! How can we help?", max_length=1000, description="Shown first.")
    color: str = Field("#0f766e", pattern=r"^#[0-9a-fA-F]{6}$", description="Such as #0f766e.")
    allowed_origins: list[Annotated[str, AfterValidator(_origin)]] = Field(
        [], max_length=50, description="Such as https://shop.example.com. None allows any."
    )


class Web(ChannelKind):
    label = "Web chat"
    guide = "One script tag on your site, or a page that Sayso hosts."
    Settings = WebSettings
    secret_label = "Identity secret"
    needs_secret = False
    makes_secret = True

    def pushes(self, settings: Any) -> bool:
        return False


KIND = Web()
