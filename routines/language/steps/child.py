"""`routine`: another routine, run as a step."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.bounds import Bound
from routines.language.fields import Field
from routines.language.inventory import Uses
from routines.language.keys import about, name_among
from routines.language.routine import input_problems
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, written
from routines.language.templates import Template, holds_references
from routines.language.wording import Words, pieces_of

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class RoutineStep(Step):
    kind = "routine"
    icon = "workflow"
    kind_key = about(
        "Runs another routine, within this run and its budget.", name_among("routines")
    )
    keys_beside = {"input": about("That routine's input.")}

    routine: str
    # An empty object when the step gives none.
    input: Template

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(
            routine=step["routine"].required("Name the routine to run.").text() or "",
            input=step["input"].template() or Template({}),
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        checker.read(self.input, self.at("input"), scope)
        if not self.routine:
            return Shape()
        if fault := checker.children.fault(self.routine):
            hint = "Move the shared steps into a routine that calls no other, or use a loop."
            checker.findings.problem(self.at("routine"), fault, hint)
        elif (child := checker.inventory.routines.get(self.routine)) is None:
            checker.unknown("routine", self.routine, checker.inventory.routines, self.at("routine"))
        elif child.inputs and isinstance(self.input.source, dict):
            problems = input_problems(child, self.input.source, pending=holds_references)
            checker.findings.adopt(self.at("input"), problems)
        elif child.inputs and not self.input.is_one_reference:
            message = f'The input of "{self.routine}" must be a mapping.'
            hint = f"Its inputs: {', '.join(child.inputs)}."
            checker.findings.problem(self.at("input"), message, hint)
        return Shape()

    def bound(self, analyser: "Analyser") -> Bound:
        return analyser.child_bounds[self.routine]

    def own_keys(self) -> dict[str, Any]:
        given = self.input.source
        return written(routine=self.routine, input=None if given == {} else given)

    def uses(self) -> Uses:
        return Uses(routines=frozenset([self.routine]))

    def in_words(self) -> Words:
        return Words(f"Runs the routine “{self.routine}”", pieces_of(self.input.source))
