"""A schedule's form, whose usual timings need no knowledge of cron."""

import re
from datetime import time
from typing import Any

from django import forms
from django.http import HttpRequest

from routines.automation.definitions import schedule_definition
from routines.automation.timing import zone_names
from routines.definitions import ROUTINE
from routines.models import Automation
from routines.views.automation.forms import AutomationForm, as_typed
from routines.views.automation.inputs_form import InputsForm
from sayso.accounts.grants import Grant
from sayso.dashboard.schema_form import JsonOrText
from sayso.reviews.access import find_subject

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY = "|".join(day[:3].upper() for day in DAYS)
_USUAL = re.compile(rf"(\d+) (\d+) (\*|\d+|L) \* (\*|(?:{_DAY})(?:,(?:{_DAY}))*)")
_NEEDS = {
    "daily": ["time"],
    "weekly": ["time", "weekdays"],
    "monthly": ["time", "day"],
    "every": ["every"],
    "at": ["at"],
    "cron": ["cron"],
}


def wall_clock(label: str) -> forms.CharField:
    """A time as typed. The operation reads it in the schedule's zone, and not the account's."""
    return forms.CharField(label=label, widget=forms.TextInput({"type": "datetime-local"}))


class NextRunForm(forms.Form):
    when = wall_clock("Next run")


class ScheduleForm(AutomationForm):
    noun = "schedule"
    repeat = forms.ChoiceField(
        label="When",
        choices=[
            ("daily", "Every day"),
            ("weekly", "On some days of the week"),
            ("monthly", "Once a month"),
            ("every", "At an interval"),
            ("at", "Just once"),
            ("cron", "By a cron expression"),
        ],
    )
    weekdays = forms.MultipleChoiceField(
        label="On",
        choices=[(day[:3].upper(), day) for day in DAYS],
        initial=["MON"],
        widget=forms.CheckboxSelectMultiple,
    )
    day = forms.ChoiceField(
        label="On day", choices=[*((n, str(n)) for n in range(1, 29)), ("L", "The last")]
    )
    time = forms.TimeField(
        label="At", initial="09:00", widget=forms.TimeInput({"type": "time"}, "%H:%M")
    )
    every = forms.CharField(initial="1h", help_text="Such as 15m, 2h or 3d, from when it is on.")
    at = wall_clock("At")
    cron = forms.CharField(
        label="Cron expression",
        help_text="Minute, hour, day of month, month and day of week, such as 0 9-17 * * MON-FRI.",
    )
    timezone = forms.ChoiceField(label="Time zone")
    input = JsonOrText(required=False, help_text="Each run's input: JSON, or plain text.")
    allow_overlap = forms.BooleanField(
        label="Start a run even while the last one is still going", required=False
    )

    def __init__(self, request: HttpRequest, grant: Grant, existing: Automation | None) -> None:
        super().__init__(request, grant, existing)
        self.offer("timezone", [(name, name) for name in zone_names()])
        self.initial.setdefault("timezone", grant.account.timezone)
        self.inputs = None if "input" in self.data else self._inputs_form()
        if self.inputs and not existing:
            self.fields["routine_id"].disabled = True

    def _inputs_form(self) -> InputsForm | None:
        if self.existing:
            return InputsForm.of(self.request, self.existing.routine, self.existing.draft["input"])
        routine = find_subject(self.grant, ROUTINE, self.request.GET.get("routine", ""))
        return InputsForm.of(self.request, routine, None) if routine else None

    def is_valid(self) -> bool:
        return super().is_valid() and (self.inputs is None or self.inputs.is_valid())

    def full_clean(self) -> None:
        """Only the fields of the chosen timing count."""
        super().full_clean()
        needed = _NEEDS.get(self.data.get("repeat", ""), [])
        for names in _NEEDS.values():
            for name in set(names).difference(needed):
                self.errors.pop(name, None)

    @property
    def has_timing(self) -> bool:
        return self.errors.keys().isdisjoint(
            ["repeat", "timezone", *_NEEDS.get(self.data.get("repeat", ""), [])]
        )

    def timing(self) -> dict[str, Any]:
        data, repeat = self.cleaned_data, self.cleaned_data["repeat"]
        if repeat in ("every", "at", "cron"):
            return {repeat: data[repeat], "timezone": data["timezone"]}
        day = data["day"] if repeat == "monthly" else "*"
        weekdays = ",".join(data["weekdays"]) if repeat == "weekly" else "*"
        cron = f"{data['time'].minute} {data['time'].hour} {day} * {weekdays}"
        return {"cron": cron, "timezone": data["timezone"]}

    def definition(self) -> dict[str, Any]:
        data = self.cleaned_data
        input = None if data["input"] == "" else data["input"]
        if self.inputs:
            input = self.inputs.given()
        return self.timing() | {"input": input, "allow_overlap": data["allow_overlap"]}

    def initial_of(self, stored: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in stored.items() if value is not None}
        initial = given | {"input": as_typed(stored["input"])}
        if (definition := schedule_definition(stored)).at:
            at = definition.at.astimezone(definition.zone)
            return initial | {"repeat": "at", "at": f"{at:%Y-%m-%dT%H:%M}"}
        return initial | (_as_picked(definition.cron) if definition.cron else {"repeat": "every"})


def _as_picked(cron: str) -> dict[str, Any]:
    if match := _USUAL.fullmatch(cron):
        minute, hour, day, weekdays = match.groups()
        at: dict[str, Any] = {"time": time(int(hour), int(minute))}
        if day == weekdays == "*":
            return at | {"repeat": "daily"}
        if day == "*":
            return at | {"repeat": "weekly", "weekdays": weekdays.split(",")}
        if weekdays == "*" and day in ("L", *map(str, range(1, 29))):
            return at | {"repeat": "monthly", "day": day}
    return {"repeat": "cron"}
