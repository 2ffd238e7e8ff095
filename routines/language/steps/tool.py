"""`tool`: a connector's tool, called with no model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.fields import Field
from routines.language.inventory import Uses
from routines.language.keys import about, whole
from routines.language.limits import MAX_ITEMS
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, written
from routines.language.steps.pages import TOOL_KEY, WITH_KEY, Pages, check_call, pages_schema
from routines.language.templates import Template
from routines.language.wording import Words, counted, pieces_of, tool_in_words

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class ToolStep(Step):
    kind = "tool"
    icon = "wrench"
    in_a_preview = "called no tool"
    kind_key = TOOL_KEY
    keys_beside = {
        "with": WITH_KEY,
        "pages": about(
            "For a tool that answers in pages: `first`, or how to read them all into one list.",
            pages_schema(
                max_items=about("More items than this fail the step.", whole(1, MAX_ITEMS))
            ),
            pattern="^(first|all)$",
            examples=["first"],
        ),
    }

    tool: str
    arguments: Template
    # None for a single call, whose result is the output. `pages: first` is one such.
    pages: Pages | None = None
    first_page: bool = False

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        first_page = step["pages"].content == "first"
        paged = step["pages"].present and not first_page
        return cls(
            tool=step["tool"].required("Name it as CONNECTOR.TOOL.").text() or "",
            arguments=step["with"].arguments(),
            pages=Pages.parse(step["pages"], "max_items") if paged else None,
            first_page=first_page,
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        tool = check_call(self, self.tool, self.arguments, checker, scope)
        if self.pages:
            items = self.pages.check(checker, scope, tool, self.at("pages"))
            return Shape({"type": "array", "items": items.get("items", {})})
        if tool and tool.pages and not self.first_page:
            checker.findings.problem(
                self.at("pages"),
                f"{self.tool} answers in pages, and this step would read only the first.",
                "Add `pages: {max_items: 1000}` to read them all, or `pages: first`.",
            )
        return Shape((tool and tool.output_schema) or {})

    def bound(self, analyser: "Analyser") -> Bound:
        return analyser.tool_call(self, self.tool)

    def own_keys(self) -> dict[str, Any]:
        pages = "first" if self.first_page else self.pages and self.pages.canonical()
        return written(tool=self.tool, **{"with": self.arguments.source or None}, pages=pages)

    def uses(self) -> Uses:
        return Uses(tools=frozenset([self.tool]))

    @property
    def needs_sample(self) -> bool:
        return True

    def in_words(self) -> Words:
        return Words(f"Uses {tool_in_words(self.tool)}", pieces_of(self.arguments.source))

    def terms(self) -> Iterator[str]:
        if self.pages and self.pages.max_items:
            yield f"at most {counted(self.pages.max_items, 'item')}"
