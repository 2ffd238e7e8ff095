"""`ask`: the run waits for a person to answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from routines.language.fields import FLAGS, Field
from routines.language.keys import DURATION, SCALAR, SCHEMA, TEXT, about
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step, duration_text, written
from routines.language.templates import Template, as_text, holds_references
from routines.language.wording import Words, length_in_words, pieces_of
from sayso.schemas import Schema, check_value

if TYPE_CHECKING:
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class AskStep(Step):
    kind = "ask"
    icon = "user"
    in_a_preview = "asked nobody"
    kind_key = about(
        "Waits for a person. A later step must read the answer.",
        required=["question"],
        anyOf=[{"properties": {key: {"type": "null"}}} for key in ("choices", "answer")],
    )
    keys_within = {
        "question": about("What to ask.", TEXT),
        "choices": about("The texts to choose from.", type="array", minItems=1, items=SCALAR),
        "answer": about("A JSON Schema for the answer, in place of `choices`.", SCHEMA),
        "expires": about("How long the question stays open.", DURATION),
        "default": about("The answer to use on expiry. Without one, expiry fails the step."),
    }

    question: Template
    choices: tuple[str, ...] = ()
    answer: Schema | None = None
    expires: float | None = None
    default: Any = None
    has_default: bool = False

    @property
    def schema(self) -> Schema:
        """What an answer must be. With neither `choices` nor `answer`, it is text."""
        if self.choices:
            return {"type": "string", "enum": list(self.choices)}
        return {"type": "string"} if self.answer is None else self.answer

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        ask = step["ask"]
        answer, default = ask["answer"].value(), ask["default"]
        if ask["choices"].present and answer is not None:
            ask["answer"].problem("An ask has `choices` or `answer`, not both.", "Keep one.")
        if ask["choices"].content == []:
            ask["choices"].problem("`choices` is empty.", "List what the person can answer.")
        value = default.text() if answer is None else default.value()
        if isinstance(answer, dict) and answer.get("type") == "boolean" and isinstance(value, str):
            value = FLAGS.get(value.lower(), value)
        return cls(
            question=ask["question"].required("Write what to ask.").text_template(),
            choices=ask["choices"].texts(),
            answer=answer,
            expires=ask["expires"].duration(),
            default=value,
            has_default=default.node is not None,
        )

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        checker.read(self.question, self.at("question"), scope)
        checker.must_be_read.append(self)
        schema = checker.schema(self.schema, self.at("answer"))
        if self.default is not None:
            checker.findings.adopt(self.at("default"), check_value(self.default, schema))
        if self.has_default and self.expires is None:
            message = "`default` is used only when the question expires, and this one never does."
            checker.findings.warning(self.at("default"), message, "Add `expires`, such as 2d.")
        if holds_references([list(self.choices), self.default]):
            message = "References are not filled in within `choices` or `default`."
            checker.findings.problem(self.at(), message, "Put what varies in `question`.")
        return Shape(schema)

    def own_keys(self) -> dict[str, Any]:
        return written(
            question=self.question.source,
            choices=list(self.choices) or None,
            answer=self.answer,
            expires=duration_text(self.expires),
        ) | ({"default": self.default} if self.has_default else {})

    @property
    def needs_sample(self) -> bool:
        return True

    def in_words(self) -> Words:
        return Words("Waits for a person to answer", pieces_of(self.question.source))

    def terms(self) -> Iterator[str]:
        if self.choices:
            yield " / ".join(self.choices)
        if self.expires:
            then = f"“{as_text(self.default)}”" if self.has_default else "it fails"
            yield f"{then} after {length_in_words(self.expires)} with no answer"
