"""Finding a tool, in the catalog or among the account's connectors, and reading how to use it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from pydantic import Field, model_validator

from connectors import catalog
from connectors.kind import CONNECTOR_KINDS, connector_kind
from connectors.models import Connector
from connectors.operations.shapes import EventView, ToolView
from connectors.tools import Tool
from sayso import manual
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Invalid, NotFound
from sayso.registry.contract import brief, flat_schema
from sayso.registry.operation import operation
from sayso.registry.paging import Page, PageRequest
from sayso.registry.shapes import Request, Result, Slug

_FILLER = frozenset({"a", "an", "the", "to", "of", "in", "on", "for", "from", "my", "with", "and"})


class ToolSearch(PageRequest):
    query: str = Field(
        "",
        max_length=200,
        description='Words, or exactly these tools: "sales.list_orders slack.post_message".',
    )
    connector_id: Slug | None = Field(None, description="Only this connector or catalog entry.")
    limit: int = Field(8, ge=1, le=100)


class FoundTool(ToolView):
    connector_id: str | None = Field(description="Null until it is added with create_connector.")
    catalog_id: str | None


class FoundTools(Page[FoundTool]):
    catalog: dict[str, str] = Field(description="Every entry, with what it is for.")


class DocsChoice(Request):
    connector_id: Slug | None = Field(None, description="A connector, catalog entry or kind.")
    catalog_id: Slug | None = None

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if bool(self.connector_id) == bool(self.catalog_id):
            raise ValueError("give either connector_id or catalog_id")
        return self


class ConnectorDocs(Result):
    title: str
    kind: str
    catalog_id: str | None = None
    guide: str
    asks: dict[str, str] = Field({}, description="The settings that create_connector needs.")
    errors: dict[str, str] = Field({}, description="What is seen, and what to do.")
    questions: dict[str, str] = {}
    signature: str | None = Field(None, description="The scheme that its webhooks are signed by.")
    tools: dict[str, str] = Field(description="With effects. search_connector_tools has fields.")
    events: list[EventView]
    settings_schema: dict[str, Any] | None = Field(None, description="Given for a kind.")


class _Candidate(NamedTuple):
    tool: Tool
    catalog_id: str
    row: Connector | None

    def score(self, terms: set[str]) -> int:
        tool = self.tool
        named = _terms(f"{tool.connector} {self.catalog_id} {tool.name}")
        described = _terms(f"{tool.description} {tool.effect}")
        return 3 * len(terms & named) + 2 * len(terms & described - named)

    def found(self) -> FoundTool:
        return FoundTool.from_row(
            self.tool,
            confirmed=bool(self.row and self.row.is_usable(self.tool.name)),
            connector_id=self.row and self.row.slug,
            catalog_id=self.catalog_id or None,
        )


@operation(Scope.READ, "connectors search", examples=["--query 'open an issue'"])
def search_connector_tools(grant: Grant, request: ToolSearch) -> FoundTools:
    """Search the tools of the account's connectors and of the catalog. Each has its real fields.

    A catalog tool can be used after create_connector with its `catalog_id`.
    """
    if not re.fullmatch(r"[0-9]{0,9}", request.cursor or ""):
        raise Invalid.at("cursor", "This is not a cursor of this list.", "Leave it out.")
    if request.connector_id and not Connector.of(grant).filter(slug=request.connector_id).exists():
        _entry_named(request.connector_id)
    terms = _terms(request.query)
    offered = [
        each
        for each in _candidates(grant)
        if request.connector_id in (None, each.tool.connector, each.catalog_id)
    ]
    names = set(request.query.replace(",", " ").split())
    found = [each for each in offered if each.tool.full_name in names]
    if not names or len(found) < len(names):
        found = [each for each in offered if each.score(terms) or not names]
    found.sort(key=lambda each: -each.score(terms))
    end = (start := int(request.cursor or 0)) + request.limit
    return FoundTools(
        items=[each.found() for each in found[start:end]],
        next_cursor=str(end) if len(found) > end else None,
        catalog={entry.id: entry.summary for entry in catalog.entries()},
    )


@operation(Scope.READ, "connectors docs")
def get_connector_docs(grant: Grant, request: DocsChoice) -> ConnectorDocs:
    """Read how to set up and use a connector: its guide, events, usual errors and questions.

    The name of a kind (mcp, http, email or feed) gives that kind's settings.
    """
    name = request.catalog_id or request.connector_id or ""
    row = Connector.of(grant).filter(slug=name).first() if request.connector_id else None
    if row:
        tools, events = list(row.tools.values()), list(row.events.values())
        about = _about_entry(row.catalog_id) if row.catalog_id else _about_kind(row.kind)
    elif name in CONNECTOR_KINDS:
        tools, events, about = [], [], _about_kind(name)
    else:
        offer = _entry_named(name).offer()
        tools, events, about = offer.tools, offer.events, _about_entry(name)
    return ConnectorDocs(
        **about,
        tools={tool.full_name: tool.effect for tool in tools},
        events=[EventView.from_row(event) for event in events],
    )


def _entry_named(name: str) -> catalog.Entry:
    try:
        return catalog.entry(name)
    except NotFound as absent:
        raise NotFound(f"No connector has that name. {absent.message}") from None


def _candidates(grant: Grant) -> Iterator[_Candidate]:
    added = set()
    for row in Connector.of(grant).order_by("slug"):
        for tool in row.tools.values():
            added.add(row.catalog_id)
            yield _Candidate(tool, row.catalog_id, row)
    for entry in catalog.entries():
        if entry.id not in added:
            yield from (_Candidate(tool, entry.id, None) for tool in entry.offer().tools)


def _terms(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", f"{text} {re.sub(r'(?<=[a-z])(?=[A-Z])', ' ', text)}".lower())
    return {word.removesuffix("s") for word in words if word not in _FILLER}


def _about_entry(catalog_id: str) -> dict[str, Any]:
    fields = catalog.entry(catalog_id).model_dump(exclude={"id", "summary", "settings"})
    return fields | {"catalog_id": catalog_id}


def _about_kind(name: str) -> dict[str, Any]:
    kind = connector_kind(name)
    return {
        "title": kind.title,
        "kind": name,
        "guide": manual.read_page("connector-kinds").section(kind.title),
        "settings_schema": brief(flat_schema(kind.Settings)),
    }
