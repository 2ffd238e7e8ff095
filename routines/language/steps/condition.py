"""`condition`: steps that run only if a test holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound, largest
from routines.language.expressions import Expression
from routines.language.fields import Field
from routines.language.keys import STEPS, TEXT, about
from routines.language.shapes import Shape, either
from routines.language.steps.base import Branch, Scope, Step, written_steps
from routines.language.wording import Words, words_of_test

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class ConditionStep(Step):
    kind = "condition"
    icon = "git-branch"
    forks = True
    kind_key = about("Runs steps only if a test holds.", required=["if", "steps"])
    keys_within = {
        "if": about("A CEL test, such as: size(previous) > 0.", TEXT),
        "steps": about("They run if it holds.", STEPS),
        "else": about("They run if it does not.", STEPS, minItems=0),
    }

    test: Expression
    steps: tuple[Step, ...]
    otherwise: tuple[Step, ...] = ()

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        condition = step["condition"]
        test = parser.expression(condition["if"].required("Add a test: previous.count > 0."))
        return cls(
            test=test or Expression("true"),
            steps=parser.steps(condition["steps"]),
            otherwise=parser.steps(condition["else"], required=False),
        )

    @property
    def children(self) -> tuple[Step, ...]:
        return self.steps + self.otherwise

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        checker.read(self.test, self.at("if"), scope)
        return either(checker.branches((self.steps, self.otherwise), scope))

    def bound(self, analyser: "Analyser") -> Bound:
        return largest((analyser.steps(self.steps), analyser.steps(self.otherwise)))

    def own_keys(self) -> dict[str, Any]:
        body = {"if": self.test.source, "steps": written_steps(self.steps)}
        return body | ({"else": written_steps(self.otherwise)} if self.otherwise else {})

    def in_words(self) -> Words:
        return words_of_test("Checks whether", self.test.source)

    def as_branches(self) -> list[Branch]:
        return [Branch(self.steps, "yes", "Yes"), Branch(self.otherwise, "no", "No")]
