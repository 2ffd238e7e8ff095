from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import QueryDict

from routines.language import Routine, walk
from sayso.dashboard.schema_form import JsonOrText, SchemaForm


class RoutineForm(forms.Form):
    yaml = forms.CharField(label="Routine", strip=False)


class RoutineEditForm(RoutineForm):
    base_revision = forms.IntegerField(widget=forms.HiddenInput)


class StartForm(SchemaForm):
    """A routine's input. `how` tells the forms of one page apart."""

    def __init__(self, data: QueryDict | None, routine: Routine, how: str) -> None:
        super().__init__(data, routine.input_schema, "input", how)
        self.fields[how] = forms.BooleanField(widget=forms.HiddenInput, initial=True)


class PreviewForm(StartForm):
    max_items = forms.IntegerField(
        label="Items per list",
        min_value=0,
        initial=3,
        required=False,
        help_text="Every list is cut to this many, to keep the preview cheap.",
    )
    samples = JsonOrText(
        label="Stand-ins for other steps",
        required=False,
        help_text='Step id to its result, such as {"draft": "Hello"}. That step calls no model.',
    )

    def __init__(self, data: QueryDict | None, routine: Routine, children: Iterable[Routine]):
        super().__init__(data, routine, "preview")
        for step in walk(step for each in (routine, *children) for step in each.steps):
            if step.needs_sample:
                self.fields[f"samples.{step.id}"] = JsonOrText(
                    label=f"Stand-in for the {step.kind} step “{step.id}”",
                    required=False,
                    help_text="JSON, or plain text. It is needed if the preview reaches the step.",
                )
        self.fields["samples"] = self.fields.pop("samples")

    def clean_samples(self) -> Any:
        samples = self.cleaned_data["samples"] or {}
        if not isinstance(samples, dict):
            raise forms.ValidationError("Write a JSON object, with step ids as its keys.")
        return samples | self.entered_under("samples")
