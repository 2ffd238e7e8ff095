"""`parallel`: branches that run at the same time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound, in_parallel
from routines.language.fields import Field
from routines.language.keys import STEPS, about
from routines.language.shapes import Shape, object_of
from routines.language.steps.base import Branch, Scope, Step, written_steps
from routines.language.wording import Words

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class ParallelStep(Step):
    kind = "parallel"
    icon = "git-fork"
    forks = True
    kind_key = about("Runs each of these steps at once. The output has each under its `id`.", STEPS)

    branches: tuple[Step, ...]

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(branches=parser.steps(step["parallel"]))

    @property
    def children(self) -> tuple[Step, ...]:
        return self.branches

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        outputs = checker.branches(([branch] for branch in self.branches), scope)
        ids = tuple(branch.id for branch in self.branches)
        schemas = {step_id: output.schema for step_id, output in zip(ids, outputs, strict=True)}
        return Shape(object_of(schemas), ids)

    def bound(self, analyser: "Analyser") -> Bound:
        analyser.fanout(self, len(self.branches))
        return in_parallel(analyser.step(branch) for branch in self.branches)

    def own_keys(self) -> dict[str, Any]:
        return {"parallel": written_steps(self.branches)}

    def in_words(self) -> Words:
        return Words("Does these at the same time")

    def as_branches(self) -> list[Branch]:
        return [Branch((step,), step.id) for step in self.branches]
