"""`poll`: steps that run once for each new item of a tool's pages, across runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound, in_sequence
from routines.language.fields import Field
from routines.language.inventory import Uses
from routines.language.keys import FLAG, about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, written
from routines.language.steps.batch import BATCH_KEYS, FOREVER, BatchStep
from routines.language.steps.pages import TOOL_KEY, WITH_KEY, Pages, check_call, pages_schema
from routines.language.templates import Template
from routines.language.wording import Words, pieces_of, spaced, tool_in_words

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class PollStep(BatchStep):
    kind = "poll"
    icon = "refresh-cw"
    in_a_preview = "called no tool, and moved no cursor"
    kind_key = about(
        "Runs steps for each new item of a tool, and remembers where it got to. It needs an `id`.",
        required=["tool", "start", "key", "max_items", "steps"],
    )
    keys_within = {
        "tool": TOOL_KEY,
        "with": WITH_KEY,
        "pages": about("How to read the tool's pages.", pages_schema(), pattern="^all$"),
        "start": about("`now` skips what exists already.", enum=["now", "beginning"]),
        "rescan": about("Read from the first page each run, if new items do not come last.", FLAG),
        **BATCH_KEYS,
    }
    requires = {"required": ["id"]}

    tool: str
    arguments: Template
    pages: Pages
    start: str
    rescan: bool = False
    """Each run reads from the first page, for a list whose new items do not come last."""

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        poll = step["poll"]
        start = poll["start"].required("Write `now` to skip what exists, or `beginning`.")
        poll["key"].required('Say what identifies an item, such as "{item.id}".')
        poll["max_items"].required("Say how many items one run may take.")
        return cls(
            tool=poll["tool"].required("Name it as CONNECTOR.TOOL.").text() or "",
            arguments=poll["with"].arguments(),
            pages=Pages.parse(poll["pages"]),
            start=start.choice("now", "beginning") or "now",
            rescan=poll["rescan"].flag(),
            **cls.parse_batch(step, poll, parser, 1, FOREVER),
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        tool = check_call(self, self.tool, self.arguments, checker, scope)
        items = self.pages.check(
            checker, scope, tool, self.at("pages"), needs_cursor=not self.rescan
        )
        return self.check_batch(checker, scope, items)

    def bound(self, analyser: "Analyser") -> Bound:
        call = analyser.tool_call(self, self.tool)
        return in_sequence((call, self.bound_batch(analyser, self.max_items)))

    @property
    def sample_is_output(self) -> bool:
        """A sample is one page, whose items are still run."""
        return False

    def own_keys(self) -> dict[str, Any]:
        call = written(tool=self.tool, **{"with": self.arguments.source or None})
        place = written(pages=self.pages.canonical(), start=self.start, rescan=self.rescan or None)
        return call | place | self.batch_keys()

    def uses(self) -> Uses:
        return Uses(tools=frozenset([self.tool]))

    @property
    def needs_sample(self) -> bool:
        return True

    def in_words(self) -> Words:
        summary = f"For each new {spaced(self.alias)} from {tool_in_words(self.tool)}"
        return Words(summary, pieces_of(self.arguments.source))
