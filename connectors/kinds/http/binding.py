"""A tool's request: what the owner confirms, and how arguments are written into it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal
from urllib.parse import quote, urlencode

import httpx2
from pydantic import BaseModel
from pydantic_core import to_json

from connectors.kind import ConnectorFault
from connectors.kinds.http.settings import (
    PLACEHOLDER,
    DefinedRequest,
    HttpSettings,
    ListStyle,
    Method,
    Paging,
    leaves_its_place,
)
from connectors.tools import CURSOR, PAGE, Effect, Tool, arguments_schema

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
MEDIA = {"json": JSON, "form": FORM}
_EFFECTS = {"GET": Effect.READ, "HEAD": Effect.READ, "DELETE": Effect.DELETE}


class Place(BaseModel):
    part: Literal["path", "query", "header", "body", "whole body"]
    name: str
    lists: ListStyle = "repeat"


class Binding(BaseModel):
    method: Method
    path: str
    arguments: dict[str, Place] = {}
    media: str | None = None
    """The type of the body, if there is one."""
    paging: Paging | None = None
    idempotency_header: str | None = None

    def tool(
        self,
        connector: str,
        name: str,
        description: str,
        properties: dict[str, Any],
        required: list[str],
        effect: Effect | None = None,
    ) -> Tool:
        return Tool(
            connector,
            name,
            description or f"{self.method} {self.path}",
            arguments_schema(properties | ({"cursor": CURSOR} if self.paging else {}), required),
            PAGE if self.paging else None,
            effect or _EFFECTS.get(self.method, Effect.WRITE),
            pages=bool(self.paging),
            idempotent=bool(self.idempotency_header),
            binding=self.model_dump(mode="json", exclude_defaults=True),
        )

    def request(self, base: str, arguments: Mapping[str, Any]) -> httpx2.Request:
        in_path, headers = {}, {}
        query: list[tuple[str, str]] = []
        form: list[tuple[str, str]] = []
        body: Any = {}
        for argument, value in arguments.items():
            if not (place := self.arguments.get(argument)):
                raise ConnectorFault("bad_arguments", "The tool has no such argument.", argument)
            if place.part == "path":
                in_path[place.name] = value
            elif place.part == "query":
                query += _pairs(place.name, value, place.lists)
            elif place.part == "header" and value is not None:
                headers[place.name] = header_text(place.name, value)
            elif place.part == "body":
                body[place.name] = value
                form += _pairs(place.name, value, place.lists)
            elif place.part == "whole body":
                body = value
                for name, inner in value.items() if isinstance(value, dict) else ():
                    form += _pairs(name, inner, place.lists)
        url = base + fill_path(self.path, in_path)
        if query:
            url += f"?{urlencode(query, quote_via=quote)}"
        if self.media == MULTIPART:
            parts = [(name, (None, value.encode())) for name, value in form]
            return httpx2.Request(self.method, url, headers=headers, files=parts)
        content = None
        if self.media:
            headers["Content-Type"] = self.media
            if self.media == FORM:
                content = urlencode(form).encode()
            else:
                content = to_json(body) if "json" in self.media else _text(body).encode()
        return httpx2.Request(self.method, url, headers=headers, content=content)


def defined_tool(connector: str, name: str, spec: DefinedRequest, settings: HttpSettings) -> Tool:
    in_path = {
        argument: spec.path_arguments.get(argument, {"type": ["string", "integer"]})
        for argument in PLACEHOLDER.findall(spec.path)
    }
    parts = {"path": in_path, "query": spec.query, "header": spec.headers, "body": spec.body}
    places = {
        argument: {"part": part, "name": argument, "lists": settings.lists}
        for part, schemas in parts.items()
        for argument in schemas
    }
    if spec.paging and spec.paging.argument:
        places["cursor"] = {"part": "body" if spec.body else "query", "name": spec.paging.argument}
    binding = Binding(
        method=spec.method,
        path=spec.path,
        arguments={argument: Place.model_validate(place) for argument, place in places.items()},
        media=MEDIA[spec.encoding] if spec.body else None,
        paging=spec.paging,
        idempotency_header=idempotency_header(spec.method, settings),
    )
    properties = in_path | spec.query | spec.headers | spec.body
    required = [*in_path, *spec.required]
    return binding.tool(connector, name, spec.description, properties, required, spec.effect)


def idempotency_header(method: str, settings: HttpSettings) -> str | None:
    return settings.idempotency_header if method in ("POST", "PATCH") else None


def fill_path(template: str, values: Mapping[str, Any]) -> str:
    def segment(found: re.Match[str]) -> str:
        value = values.get(found[1])
        if value in (None, "", []) or leaves_its_place(text := _text(value, joined=True)):
            message = f'"{found[1]}" is part of the address, so it cannot be empty, "." or "..".'
            raise ConnectorFault("bad_arguments", message)
        return quote(text, safe="")

    return PLACEHOLDER.sub(segment, template)


def header_text(name: str, value: Any) -> str:
    if not re.fullmatch(r"[ -~]*", text := _text(value, joined=True)):
        message = f"The header {name} takes one line of ASCII text."
        raise ConnectorFault("bad_arguments", message)
    return text


def _pairs(name: str, value: Any, lists: ListStyle) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _pairs(f"{name}[{key}]", inner, "brackets")
    elif isinstance(value, list) and lists != "comma":
        for index, inner in enumerate(value):
            indexed = lists == "brackets" or isinstance(inner, dict | list)
            yield from _pairs(f"{name}[{index}]" if indexed else name, inner, lists)
    elif value is not None:
        yield name, _text(value, joined=True)


def _text(value: Any, *, joined: bool = False) -> str:
    if joined and isinstance(value, list):
        return ",".join(map(_text, value))
    return value if isinstance(value, str) else to_json(value).decode()
