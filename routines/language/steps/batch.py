"""What `foreach` and `poll` share: steps that run once for each item."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from routines.language.bounds import Bound
from routines.language.durations import ANY_DURATION
from routines.language.fields import Field
from routines.language.keys import DURATION, STEPS, about, new_name, whole
from routines.language.limits import DEFAULT_CONCURRENCY, MAX_CONCURRENCY, MAX_ITEMS
from routines.language.references import BUILT_IN_NAMES
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, duration_text, written, written_steps
from routines.language.templates import Template
from routines.language.wording import length_in_words
from sayso.schemas import Schema

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


FOREVER = math.inf
_ALIAS = "[A-Za-z_][A-Za-z0-9_]*"
BATCH_KEYS = {
    "as": about(
        "The name by which the steps refer to the item.",
        new_name(_ALIAS),
        {"not": {"enum": list(BUILT_IN_NAMES)}},
        default="item",
    ),
    "key": about('What identifies an item, such as "{item.id}". By default, its content.'),
    "max_items": about("The most items in one run.", whole(1, MAX_ITEMS)),
    "concurrency": about(
        f"Items in progress at once. By default {DEFAULT_CONCURRENCY}, or 1 in a poll.",
        whole(1, MAX_CONCURRENCY),
    ),
    "max_failures": about("The step fails once more items than this have.", whole(0, MAX_ITEMS)),
    "once": about(
        "For how long an item that any run has taken is skipped. The step needs an `id`.",
        DURATION,
        pattern=f"^(forever|{ANY_DURATION})$",
        examples=["forever", "30d"],
    ),
    "steps": about("They run once for each item.", STEPS),
}


@dataclass(frozen=True, kw_only=True)
class BatchStep(Step):
    has_items = True

    steps: tuple[Step, ...]
    alias: str = "item"
    key: Template | None = None
    max_items: int | None = None
    concurrency: int = DEFAULT_CONCURRENCY
    max_failures: int | None = None
    # For how many seconds a key stays claimed: FOREVER, or None when nothing is claimed.
    once: float | None = None

    @staticmethod
    def parse_batch(
        step: Field, batch: Field, parser: "Parser", concurrency: int, once: float | None
    ) -> dict[str, Any]:
        """The shared fields. `concurrency` and `once` are the kind's defaults."""
        alias = batch["as"].name(_ALIAS, "letters, digits and underscores")
        if alias in BUILT_IN_NAMES:
            batch["as"].problem(f'The name "{alias}" is built in.', "Choose another, such as row.")
            alias = None
        if batch["once"].present:
            once = FOREVER if batch["once"].content == "forever" else batch["once"].duration()
        if once is not None and not step["id"].present:
            message = "This step remembers its items between runs, so it needs an explicit `id`."
            step["id"].problem(message, "Add one, and keep it when you edit the routine.")
        return {
            "alias": alias or "item",
            "key": batch["key"].template(),
            "max_items": batch["max_items"].integer(1, MAX_ITEMS),
            "concurrency": batch["concurrency"].integer(1, MAX_CONCURRENCY) or concurrency,
            "max_failures": batch["max_failures"].integer(0, MAX_ITEMS),
            "once": once,
            "steps": parser.steps(batch["steps"]),
        }

    @property
    def children(self) -> tuple[Step, ...]:
        return self.steps

    @property
    def keeps_state(self) -> bool:
        return self.once is not None

    @property
    def most_passes(self) -> float:
        return self.max_items or math.inf

    def terms(self) -> Iterator[str]:
        if self.max_items is not None:
            yield f"at most {self.max_items:,}"
        yield f"{self.concurrency} at a time"
        if self.once == FOREVER:
            yield "never the same one twice"
        elif self.once:
            yield f"not the same one again within {length_in_words(self.once)}"

    def check_batch(self, checker: "Checker", scope: Scope, items: Schema) -> Shape:
        declared = items.get("items") if "prefixItems" not in items else None
        item = Shape(declared if isinstance(declared, Mapping) else {})
        inner = scope | {self.alias: item, "previous": item, "index": Shape({"type": "integer"})}
        checker.read(self.key, self.at("key"), inner)
        if self.key and not self.key.references:
            message = "`key` has no reference, so every item would have the same key."
            checker.findings.problem(self.at("key"), message, f'Write "{{{self.alias}.id}}".')
        with checker.items():
            output = checker.steps(self.steps, inner)
        return Shape({"type": "array", "items": output.schema}, output.sources)

    def bound_batch(self, analyser: "Analyser", count: int | None) -> Bound:
        analyser.fanout(self, self.concurrency)
        count = min((n for n in (count, analyser.max_items) if n is not None), default=None)
        each = analyser.steps(self.steps)
        if count is None and each.calls != 0:
            analyser.assume(self, "it has no max_items, so its Agent calls have no bound")
        return each.repeated(count, self.concurrency)

    def batch_keys(self) -> dict[str, Any]:
        return {"as": self.alias} | written(
            key=self.key and self.key.source,
            max_items=self.max_items,
            concurrency=self.concurrency,
            max_failures=self.max_failures,
            once="forever" if self.once == FOREVER else duration_text(self.once),
            steps=written_steps(self.steps),
        )
