"""`foreach`: steps that run for each item of a list."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.fields import Field
from routines.language.keys import TEXT, about
from routines.language.limits import DEFAULT_CONCURRENCY, MAX_ITEMS
from routines.language.references import Names, describe
from routines.language.shapes import Shape, types_of
from routines.language.steps.base import Scope
from routines.language.steps.batch import BATCH_KEYS, BatchStep
from routines.language.templates import Template
from routines.language.wording import Words, pieces_of, reference_in_words, spaced
from sayso.errors import Failure, Invalid
from sayso.schemas import read_structured

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


def as_list(value: Any) -> list[Any]:
    """A list, or the JSON list that a text holds. Raises `Failure`."""
    if isinstance(value, list):
        return value
    message = (
        f"The items must be a list, or text that holds a JSON list, but are {describe(value)}."
    )
    if not isinstance(value, str):
        raise Failure("not_a_list", message)
    try:
        return list(read_structured(value, {"type": "array"}))
    except Invalid:
        raise Failure("not_a_list", message, value[:2000]) from None


@dataclass(frozen=True, kw_only=True)
class ForeachStep(BatchStep):
    kind = "foreach"
    icon = "layers"
    kind_key = about("Runs steps for each item of a list.", required=["items", "steps"])
    keys_within = {
        "items": about(
            'A list, or a reference such as "{previous}".', TEXT, type=["array", "string", "object"]
        ),
        **BATCH_KEYS,
    }
    requires = {
        "if": {"properties": {"foreach": {"required": ["once"]}}},
        "then": {"required": ["id"]},
    }

    items: Template

    def list_items(self, names: Names, cut: int | None = None) -> list[Any]:
        """The items, within `max_items`. `cut` is a preview's. Raises `Failure`."""
        items = as_list(self.items.render(names))[:cut]
        if len(items) > (self.max_items or MAX_ITEMS):
            limit = f"max_items ({self.max_items})" if self.max_items else f"{MAX_ITEMS:,}"
            message = f"There are {len(items)} items, which is more than {limit}. None was run."
            raise Failure("too_many_items", message)
        return items

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        foreach = step["foreach"]
        items = foreach["items"].required('Give a list, or a reference such as "{previous}".')
        return cls(
            items=items.template() or Template([]),
            **cls.parse_batch(step, foreach, parser, DEFAULT_CONCURRENCY, None),
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        schema = checker.read(self.items, self.at("items"), scope)
        types, count = types_of(schema), self._literal_count()
        is_filled_text = isinstance(self.items.source, str) and self.items.references
        if count is None and not is_filled_text:
            hint = 'Give a list, or a reference in braces such as "{previous}".'
            checker.findings.problem(self.at("items"), "`items` is not a list.", hint)
        elif types and not {"array", "string"}.intersection(types):
            message = f"`items` must be a list, but this is of type {' or '.join(types)}."
            checker.findings.problem(self.at("items"), message, "Name the list inside it.")
        elif count and count > (limit := self.max_items or MAX_ITEMS):
            message = f"The list has {count} items and the limit is {limit}, so the step will fail."
            checker.findings.warning(self.at("items"), message, "Raise `max_items`.")
        return self.check_batch(checker, scope, schema)

    def bound(self, analyser: "Analyser") -> Bound:
        count = self._literal_count()
        return self.bound_batch(analyser, self.max_items if count is None else count)

    def own_keys(self) -> dict[str, Any]:
        return {"items": self.items.source} | self.batch_keys()

    @property
    def most_passes(self) -> float:
        if isinstance(self.items.source, list):
            return max(len(self.items.source), 1)
        return super().most_passes

    def in_words(self) -> Words:
        each = f"For each {spaced(self.alias)}"
        if self.items.is_one_reference:
            return Words(f"{each} in {reference_in_words(self.items.references[0].text)}")
        return Words(f"{each} of these", pieces_of(self.items.source))

    def _literal_count(self) -> int | None:
        if self.items.references and not isinstance(self.items.source, list):
            return None
        try:
            return len(as_list(self.items.source))
        except Failure:
            return None
