"""A template's questions as a form."""

from typing import Any

from django import forms
from django.http import QueryDict

from sayso.dashboard.schema_form import SchemaForm

_INPUT_TYPES = {"time-of-day": "time", "email": "email"}
_ONE_LINE = 320


class AnswersForm(SchemaForm):
    def __init__(self, data: QueryDict | None, schema: dict[str, Any]) -> None:
        asked = {
            name: question
            for name, question in schema["properties"].items()
            if "enum" not in question or len(question["enum"]) > 1
        }
        required = [name for name, question in asked.items() if question.get("default") != ""]
        super().__init__(data, {"properties": asked, "required": required}, "answers", "use")
        self.suggestions: dict[str, list[str]] = {}
        """By the id of a datalist."""
        for name, question in asked.items():
            self._fit(name, self.fields[f"answers.{name}"], question)

    def optional_fields(self) -> list[forms.BoundField]:
        return [each for each in self if not each.field.required]

    def _fit(self, name: str, field: forms.Field, question: dict[str, Any]) -> None:
        if isinstance(field, forms.ChoiceField):
            field.choices = field.widget.choices[1:]
        elif isinstance(field, forms.CharField):
            field.strip = True
            if "format" in question or question.get("maxLength", _ONE_LINE + 1) <= _ONE_LINE:
                kind = _INPUT_TYPES.get(question.get("format", ""), "text")
                field.widget = forms.TextInput({"type": kind})
            else:
                field.widget.attrs["rows"] = 4
        if examples := question.get("examples"):
            field.widget.attrs["list"] = f"known-{name}"
            self.suggestions[f"known-{name}"] = examples
