"""`wait`: the run pauses for a time."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.durations import format_duration
from routines.language.fields import Field
from routines.language.keys import DURATION, about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step
from routines.language.wording import Words, length_in_words

if TYPE_CHECKING:
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class WaitStep(Step):
    kind = "wait"
    icon = "clock"
    in_a_preview = "did not wait"
    kind_key = about("Waits for a length of time.", DURATION)

    seconds: float

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        return cls(seconds=step["wait"].required("Say how long: 10m.").duration(shortest=0) or 0.0)

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        return scope["previous"]

    def own_keys(self) -> dict[str, Any]:
        return {"wait": format_duration(self.seconds)}

    def in_words(self) -> Words:
        return Words(f"Waits for {length_in_words(self.seconds)}")
