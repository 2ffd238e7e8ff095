"""A schedule's input as a field for each of its routine's inputs, so that it takes no JSON."""

from typing import Any, Self

from django.http import HttpRequest

from routines.definitions import routine_of
from routines.language import Routine
from sayso.dashboard.forms import posted
from sayso.dashboard.schema_form import SchemaForm
from sayso.reviews.models import Subject

_PLAIN = ("string", "integer", "number", "boolean")


class InputsForm(SchemaForm):
    def __init__(self, request: HttpRequest, routine: Routine, stored: dict[str, Any]) -> None:
        filled = {name: {**routine.inputs[name], "default": each} for name, each in stored.items()}
        schema = {**routine.input_schema, "properties": {**routine.inputs, **filled}}
        super().__init__(posted(request), schema, "input", "inputs")
        self._defaults = {
            name: each.get("default") for name, each in routine.inputs.items() if name not in stored
        }

    @classmethod
    def of(cls, request: HttpRequest, subject: Subject, stored: Any) -> Self | None:
        """None unless fields can hold exactly what is stored, for both the draft and the live."""
        routine, stored = routine_of(subject.latest.id), {} if stored is None else stored
        fits = (
            routine.inputs
            and routine.inputs == routine_of(subject.live_id or subject.latest.id).inputs
            and isinstance(stored, dict)
            and all(
                routine.inputs.get(name, {}).get("type") in _PLAIN and each not in (None, "")
                for name, each in stored.items()
            )
        )
        return cls(request, routine, stored) if fits else None

    def given(self) -> dict[str, Any] | None:
        """An input that was left at its default goes on following the routine."""
        entered = self.value().items()
        return {name: each for name, each in entered if each != self._defaults.get(name)} or None
