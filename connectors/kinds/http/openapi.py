"""The operations of an OpenAPI document, as tools."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, get_args
from urllib.parse import urlsplit

from connectors.kind import Offer
from connectors.kinds.http.binding import FORM, JSON, MULTIPART, Binding, Place, idempotency_header
from connectors.kinds.http.document import Document, summary, unreadable
from connectors.kinds.http.settings import (
    MAX_TOOLS,
    PLACEHOLDER,
    RESERVED_HEADERS,
    HttpSettings,
    ListStyle,
    Method,
    Paging,
    request_path,
)
from connectors.tools import Tool
from sayso.errors import did_you_mean

MAX_ARGUMENTS = 300


class _Unsupported(Exception):
    pass


@dataclass(frozen=True)
class _Operation:
    name: str
    method: Method
    path: str
    spec: dict[str, Any]
    shared_parameters: list[Any]

    @property
    def tags(self) -> list[str]:
        return [f"tag:{tag}" for tag in self.spec.get("tags") or () if isinstance(tag, str)]

    def matches(self, pattern: str) -> bool:
        names = (self.name, self.spec.get("operationId"), f"{self.method} {self.path}", *self.tags)
        return any(isinstance(name, str) and fnmatchcase(name, pattern) for name in names)


def offer_of(connector: str, source: str | dict[str, Any], settings: HttpSettings) -> Offer:
    document = Document(source)
    try:
        chosen = _choose(list(_operations(document)), settings.operations)
        prefix = "" if urlsplit(settings.url).path else _base_path(document)
    except (TypeError, AttributeError, LookupError, ValueError):
        raise unreadable("The document's `paths` or `servers` are not valid OpenAPI.") from None
    tools, notes = [], []
    for operation in chosen:
        try:
            tools.append(_Builder(document, settings, operation).tool(connector, prefix))
        except _Unsupported as reason:
            notes.append(f"{operation.name} is left out: {reason}.")
        except (TypeError, AttributeError, LookupError, ValueError):
            notes.append(f"{operation.name} is left out: it is not valid OpenAPI.")
    if not tools:
        raise unreadable(" ".join(["The document has no operation that can be used.", *notes[:3]]))
    return Offer(tools, notes=notes)


def _operations(document: Document) -> Iterator[_Operation]:
    taken: Counter[str] = Counter()
    for path, item in document.follow(document.root.get("paths")).items():
        item = document.follow(item)
        for method in get_args(Method):
            if isinstance(spec := item.get(method.lower()), dict):
                given = spec.get("operationId")
                words = given if isinstance(given, str) else ""
                name = _tool_name(words) or _tool_name(f"{method.lower()} {path}")
                taken[name] += 1
                name += f"_{taken[name]}" if taken[name] > 1 else ""
                yield _Operation(name, method, path, spec, item.get("parameters") or [])


def _tool_name(words: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", words).strip("_")[:60]


def _choose(operations: list[_Operation], patterns: list[str]) -> list[_Operation]:
    for pattern in patterns:
        if not any(operation.matches(pattern) for operation in operations):
            known = {name for each in operations for name in (each.name, *each.tags)}
            hint = did_you_mean(pattern, known) or ""
            raise unreadable(f'No operation of the document matches "{pattern}". {hint}'.strip())
    chosen = [each for each in operations if not patterns or any(map(each.matches, patterns))]
    if len(chosen) > MAX_TOOLS:
        groups = Counter(
            group
            for each in chosen
            for group in each.tags or [f"* {'/'.join(each.path.split('/')[:3])}*"]
        )
        choices = ", ".join(f'"{summary(name, 60)}" ({n})' for name, n in groups.most_common(60))
        raise unreadable(
            f"That is {len(chosen):,} operations, and a connector takes {MAX_TOOLS}. "
            f"Choose some with the setting `operations`, for example from: {choices}."
        )
    return chosen


def _base_path(document: Document) -> str:
    """Of the document's own address only the path is used, and the owner sees it in each tool."""
    server = (document.root.get("servers") or [{}])[0]
    variables = server.get("variables") or {}
    url = PLACEHOLDER.sub(
        lambda found: str(variables.get(found[1], {}).get("default", "")), server.get("url", "")
    )
    path = urlsplit(url).path.rstrip("/")
    return path if path.startswith("/") else ""


class _Builder:
    def __init__(self, document: Document, settings: HttpSettings, operation: _Operation) -> None:
        self.document, self.settings, self.operation = document, settings, operation
        self.places: dict[str, Place] = {}
        self.properties: dict[str, Any] = {}
        self.required: list[str] = []
        self.idempotency_header = idempotency_header(operation.method, settings)

    def tool(self, connector: str, prefix: str) -> Tool:
        operation = self.operation
        try:
            # A fragment is how some documents tell apart two operations on one path.
            path = request_path(prefix + operation.path.partition("#")[0])
        except ValueError as problem:
            raise _Unsupported(problem) from None
        self._add_parameters()
        media = self._add_body()
        paging = self._paging()
        binding = Binding(
            method=operation.method,
            path=path,
            arguments=self.places,
            media=media,
            paging=paging,
            idempotency_header=self.idempotency_header,
        )
        parts = (summary(operation.spec.get(key), 500) for key in ("summary", "description"))
        description = "\n".join(filter(None, dict.fromkeys(parts)))
        tool = binding.tool(connector, operation.name, description, self.properties, self.required)
        return tool if paging else replace(tool, output_schema=self._answer())

    def _answer(self) -> dict[str, Any] | None:
        follow, answers = self.document.follow, self.operation.spec.get("responses", {})
        content = follow(follow(answers.get("200") or answers.get("201")).get("content"))
        return self.document.outline(follow(content.get(JSON)).get("schema"))

    def _add(self, place: Place, schema: dict[str, Any], required: bool) -> None:
        if len(self.places) >= MAX_ARGUMENTS:
            raise _Unsupported(f"it has more than {MAX_ARGUMENTS} arguments")
        # Model providers take only these characters in an argument's name.
        name = re.sub(r"[^A-Za-z0-9_.-]+", "_", place.name).strip("_")[:56] or "value"
        while name in self.places:
            name = f"{place.part.split()[-1]}_{name}"
        self.places[name], self.properties[name] = place, schema
        if required:
            self.required.append(name)

    def _add_parameters(self) -> None:
        follow, auth = self.document.follow, self.settings.auth
        declared = [*self.operation.shared_parameters, *self.operation.spec.get("parameters", ())]
        parameters: dict[tuple[Any, str], dict[str, Any]] = {
            ("path", name): {} for name in PLACEHOLDER.findall(self.operation.path)
        }
        for parameter in map(follow, declared):
            if not parameter:
                raise _Unsupported("a parameter's $ref leads outside the document")
            parameters[parameter["in"], parameter["name"]] = parameter
        fixed = {name.lower() for name in (*self.settings.headers, self.idempotency_header or "")}
        for (part, name), parameter in parameters.items():
            if part == auth.type and name.lower() == str(auth.name).lower():
                continue
            if part == "cookie" and parameter.get("required"):
                raise _Unsupported("it needs a cookie")
            if part == "header" and name.lower() in ("idempotency-key", "x-idempotency-key"):
                self.idempotency_header = name
            elif part == "header" and not re.fullmatch(r"[\w.-]+", name, re.ASCII):
                raise _Unsupported("a header's name is not valid")
            elif part == "header" and (RESERVED_HEADERS.fullmatch(name) or name.lower() in fixed):
                continue
            elif part != "cookie":
                schema = self.document.schema(parameter.get("schema", {"type": "string"}))
                if description := summary(parameter.get("description")):
                    schema["description"] = description
                place = Place(part=part, name=name, lists=self._lists(parameter))
                self._add(place, schema, part == "path" or parameter.get("required") is True)

    def _lists(self, encoding: dict[str, Any]) -> ListStyle:
        if encoding.get("style") == "deepObject":
            return "brackets"
        return "comma" if encoding.get("explode") is False else self.settings.lists

    def _add_body(self) -> str | None:
        declared = self.operation.spec.get("requestBody")
        if not declared or self.operation.method in ("GET", "HEAD"):
            return None
        body = self.document.follow(declared)
        if not (content := body.get("content")):
            raise _Unsupported("its body is not described in the document")
        offered = min(content, key=lambda media: ("json" not in media, media != FORM))
        media = JSON if "*" in offered else offered.partition(";")[0].strip()
        if not re.fullmatch(r"[\w.+-]+/[\w.+-]+", media, re.ASCII):
            raise _Unsupported("the type of its body is not valid")
        form = self.document.follow(content[offered])
        shape = self.document.merged(form.get("schema"))
        fields = {name: self.document.schema(part) for name, part in shape["properties"].items()}
        if any(part.get("format") == "binary" for part in (shape, *fields.values())):
            raise _Unsupported("it uploads a file")
        structured = "json" in media or media in (FORM, MULTIPART)
        open_ended = shape.get("oneOf") or shape.get("anyOf") or shape.get("additionalProperties")
        if structured and fields and not open_ended:
            for name, schema in fields.items():
                lists = self._lists(form.get("encoding", {}).get(name, {}))
                self._add(
                    Place(part="body", name=name, lists=lists), schema, name in shape["required"]
                )
        elif fields or shape.get("additionalProperties") is not False:
            schema = self.document.schema(form.get("schema")) if structured else {"type": "string"}
            place = Place(part="whole body", name="body", lists=self.settings.lists)
            self._add(place, schema, body.get("required") is True)
        return media

    def _paging(self) -> Paging | None:
        answer = self.document.follow(self.operation.spec.get("responses", {}).get("200"))
        shape = self.document.merged(answer.get("content", {}).get(JSON, {}).get("schema"))
        lists = [
            name
            for name, part in shape["properties"].items()
            if self.document.follow(part).get("type") == "array"
        ]
        found = Paging(items=lists[0]) if len(lists) == 1 else None
        if shape.get("type") == "array":
            found = Paging()
        if paging := self.settings.paging:
            if found and not paging.items:
                paging = paging.model_copy(update={"items": found.items})
            for name, place in self.places.items():
                if place.name == paging.argument:
                    del self.places[name]
                    self._forget(name)
                    self._free_the_name_cursor()
                    self.places["cursor"] = place
                    return paging
        if paging and paging.next_url and paging.next_url.split(".")[0] in shape["properties"]:
            found = paging
        elif "link" not in map(str.lower, answer.get("headers") or ()):
            found = None
        if not found or self.operation.method != "GET":
            return None
        self._free_the_name_cursor()
        return found

    def _free_the_name_cursor(self) -> None:
        if place := self.places.pop("cursor", None):
            schema = self._forget("cursor")
            self.places["first_cursor"], self.properties["first_cursor"] = place, schema

    def _forget(self, name: str) -> Any:
        self.required = [other for other in self.required if other != name]
        return self.properties.pop(name)
