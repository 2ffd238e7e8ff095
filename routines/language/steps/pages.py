"""How a `tool` or a `poll` step calls its tool, and reads one that answers in pages."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.fields import Field
from routines.language.inventory import ToolInfo
from routines.language.keys import SCALAR, TEXT, Json, about, mapping, name_among
from routines.language.limits import MAX_ITEMS
from routines.language.references import Path
from routines.language.shapes import Mismatch, Shape, follow
from routines.language.steps.base import Scope, Step, written
from routines.language.templates import Template, holds_references
from sayso.schemas import Schema, check_value

if TYPE_CHECKING:
    from routines.language.checker import Checker

TOOL_KEY = about("A connector's tool, as CONNECTOR.TOOL. No model is called.", name_among("tools"))
WITH_KEY = about(
    "The tool's arguments, or one reference that gives them.",
    type=["object", "string"],
    pattern=r"^\{.*\}$",
)
_PAGE_KEYS = {
    "cursor_argument": about("The argument that carries the cursor.", SCALAR, default="cursor"),
    "items": about("Where a result has its items.", TEXT, default="{page.items}"),
    "next_cursor": about("Where a result has the next cursor.", TEXT, default="{page.next_cursor}"),
}
_ALLOWS_MORE = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"}


@dataclass(frozen=True)
class Pages:
    """`items` and `next_cursor` are rendered with the tool's result as `page`."""

    cursor_argument: str
    items: Template
    next_cursor: Template
    max_items: int | None = None

    @classmethod
    def parse(cls, pages: Field, *more_keys: str) -> Self:
        if pages.value() not in (True, "all"):
            pages.mapping((*_PAGE_KEYS, *more_keys))
        return cls(
            cursor_argument=pages["cursor_argument"].text() or "cursor",
            items=Template(pages["items"].text() or "{page.items}"),
            next_cursor=Template(pages["next_cursor"].text() or "{page.next_cursor}"),
            max_items=pages["max_items"].integer(1, MAX_ITEMS),
        )

    def check(
        self,
        checker: "Checker",
        scope: Scope,
        tool: ToolInfo | None,
        path: Path,
        *,
        needs_cursor: bool = True,
    ) -> Schema:
        """Gives the schema of a page's list of items."""
        inner = scope | {"page": Shape((tool and tool.output_schema) or {})}
        for key, template in (("items", self.items), ("next_cursor", self.next_cursor)):
            if not template.references:
                hint = f'Write a reference, such as "{{page.{key}}}".'
                checker.findings.problem((*path, key), f"`{key}` reads nothing of the page.", hint)
        if not needs_cursor and tool and not tool.pages and self.cursor_argument == "cursor":
            return checker.read(self.items, (*path, "items"), inner)
        if tool and isinstance(
            found := follow(tool.input_schema, (self.cursor_argument,)), Mismatch
        ):
            report = checker.findings.problem if found.certain else checker.findings.warning
            message = f'The tool has no argument "{self.cursor_argument}" for the cursor.'
            hint = checker.findings.suggest(self.cursor_argument, found.keys)
            report((*path, "cursor_argument"), message, hint)
        checker.read(self.next_cursor, (*path, "next_cursor"), inner)
        return checker.read(self.items, (*path, "items"), inner)

    def canonical(self) -> dict[str, Any]:
        return written(
            cursor_argument=self.cursor_argument,
            items=self.items.source,
            next_cursor=self.next_cursor.source,
            max_items=self.max_items,
        )


def pages_schema(**more_keys: Json) -> Json:
    keys = mapping(_PAGE_KEYS | more_keys)
    return keys | {"type": ["object", "string", "boolean"], "not": {"const": False}}


def check_call(
    step: Step, name: str, arguments: Template, checker: "Checker", scope: Scope
) -> ToolInfo | None:
    """Check a step's `tool`, and as much of its `with` as is written out."""
    checker.read(arguments, step.at("with"), scope)
    tool = checker.tool(name, step.at("tool"))
    if tool:
        problems = check_value(arguments.source, tool.input_schema, pending=holds_references)
        checker.findings.adopt(step.at("with"), problems)
        _warn_of_unnamed(arguments.source, tool.input_schema, step, checker)
    return tool


def _warn_of_unnamed(arguments: Any, schema: Schema, step: Step, checker: "Checker") -> None:
    """Most schemas do not forbid other arguments, and most tools then drop them in silence."""
    named = schema.get("properties")
    if named and isinstance(arguments, dict) and not _ALLOWS_MORE & schema.keys():
        for name in arguments:
            if name not in named:
                message = f'The tool names no argument "{name}", and may ignore it.'
                hint = checker.findings.suggest(name, named)
                checker.findings.warning((*step.at("with"), name), message, hint)
