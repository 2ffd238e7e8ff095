"""`loop`: steps repeated until a test holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.expressions import Expression
from routines.language.fields import Field
from routines.language.keys import STEPS, TEXT, about, whole
from routines.language.limits import MAX_ITERATIONS
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, written, written_steps
from routines.language.wording import Words, counted, words_of_test

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class LoopStep(Step):
    kind = "loop"
    icon = "repeat"
    kind_key = about("Repeats steps.", required=["max_iterations", "steps"])
    keys_within = {
        "steps": about("One pass.", STEPS),
        "max_iterations": about("The most passes.", whole(1, MAX_ITERATIONS)),
        "until": about("A CEL test, tried after each pass with its output as `previous`.", TEXT),
    }

    steps: tuple[Step, ...]
    max_iterations: int
    until: Expression | None = None

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        loop = step["loop"]
        passes = loop["max_iterations"].required("Say how many passes there may be at most.")
        return cls(
            max_iterations=passes.integer(1, MAX_ITERATIONS) or 1,
            until=parser.expression(loop["until"]),
            steps=parser.steps(loop["steps"]),
        )

    @property
    def children(self) -> tuple[Step, ...]:
        return self.steps

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        # From the second pass on, any of the loop's steps may have finished.
        for step in _nameable(self.steps):
            checker.finished.setdefault(step.id, {})
        carried = Shape({}, (*scope["previous"].sources, self.id))
        inner = scope | {"iteration": Shape({"type": "integer"}), "previous": carried}
        output = checker.steps(self.steps, inner)
        checker.read(self.until, self.at("until"), inner | {"previous": output})
        return output

    def bound(self, analyser: "Analyser") -> Bound:
        return analyser.steps(self.steps).repeated(self.max_iterations)

    def own_keys(self) -> dict[str, Any]:
        return written(
            max_iterations=self.max_iterations,
            until=self.until and self.until.source,
            steps=written_steps(self.steps),
        )

    @property
    def most_passes(self) -> float:
        return self.max_iterations

    def in_words(self) -> Words:
        if self.until:
            return words_of_test("Repeats until", self.until.source)
        return Words(f"Repeats {counted(self.max_iterations, 'time')}")

    def terms(self) -> Iterator[str]:
        if self.until:
            yield f"at most {counted(self.max_iterations, 'time')}"


def _nameable(steps: tuple[Step, ...]) -> Iterator[Step]:
    for step in steps:
        yield step
        if not step.has_items:
            yield from _nameable(step.children)
