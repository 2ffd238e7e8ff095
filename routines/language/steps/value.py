"""`value`: a value with its references filled in."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.fields import Field
from routines.language.keys import about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step
from routines.language.templates import Template
from routines.language.wording import Words, pieces_of

if TYPE_CHECKING:
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class ValueStep(Step):
    kind = "value"
    icon = "braces"
    kind_key = about("Any value, with its references filled in.")

    value: Template

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(value=Template(step["value"].value()))

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        schema = checker.read(self.value, self.at("value"), scope)
        if isinstance(self.value.source, dict):
            return Shape({"properties": {key: {} for key in self.value.source}})
        return Shape(schema)

    def own_keys(self) -> dict[str, Any]:
        return {"value": self.value.source}

    def in_words(self) -> Words:
        return Words("Puts a result together", pieces_of(self.value.source))
