"""Files in requests and results."""

from base64 import b64decode, b64encode
from typing import Self

from pydantic import Field

from sayso.errors import Invalid
from sayso.registry.shapes import Request, Result


class Upload(Request):
    filename: str = Field("", max_length=255)
    content_base64: str = Field(description="A zip archive. The CLI also takes a folder.")


class Download(Result):
    filename: str
    content_base64: str

    @classmethod
    def of(cls, filename: str, content: bytes, **more: object) -> Self:
        return cls(filename=filename, content_base64=b64encode(content).decode(), **more)


def uploaded(content_base64: str) -> bytes:
    try:
        return b64decode(content_base64.encode().translate(None, b" \t\r\n"), validate=True)
    except ValueError:
        raise Invalid.at("content_base64", "This is not base64.") from None
