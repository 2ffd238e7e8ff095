"""`sequence`: steps in order, as one step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.fields import Field
from routines.language.keys import STEPS, about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, written_steps
from routines.language.wording import Words

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class SequenceStep(Step):
    kind = "sequence"
    icon = "list-ordered"
    kind_key = about("Groups steps, which run in order.", STEPS)

    steps: tuple[Step, ...]

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(steps=parser.steps(step["sequence"]))

    @property
    def children(self) -> tuple[Step, ...]:
        return self.steps

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        return checker.steps(self.steps, scope)

    def bound(self, analyser: "Analyser") -> Bound:
        return analyser.steps(self.steps)

    def own_keys(self) -> dict[str, Any]:
        return {"sequence": written_steps(self.steps)}

    def in_words(self) -> Words:
        return Words("Does these in order")
