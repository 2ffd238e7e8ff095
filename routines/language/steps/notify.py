"""`notify`: a message for the inbox and the owner's channels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.fields import Field
from routines.language.keys import TEXT, about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, written
from routines.language.templates import Template
from routines.language.wording import Words, pieces_of

if TYPE_CHECKING:
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class NotifyStep(Step):
    kind = "notify"
    icon = "bell"
    in_a_preview = "notified nobody"
    kind_key = about("Writes to the inbox and the owner's channels.", required=["title"])
    keys_within = {"title": about("The heading.", TEXT), "body": about("The message.", TEXT)}

    title: Template
    # Empty text when there is none.
    body: Template

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        notify = step["notify"]
        return cls(
            title=notify["title"].required("Give the message a title.").text_template(),
            body=notify["body"].text_template(),
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        checker.read(self.title, self.at("title"), scope)
        checker.read(self.body, self.at("body"), scope)
        return scope["previous"]

    def own_keys(self) -> dict[str, Any]:
        return written(title=self.title.source, body=self.body.source or None)

    def in_words(self) -> Words:
        return Words("Notifies you", pieces_of(self.title.source))
