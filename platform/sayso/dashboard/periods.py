"""Choosing the days that a list or a chart covers."""

from datetime import date
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator


def _day(label: str) -> forms.DateField:
    bounds = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 12, 31))]
    widget = forms.DateInput({"type": "date"})
    return forms.DateField(label=label, required=False, validators=bounds, widget=widget)


class PeriodForm(forms.Form):
    """Both days are included, and are the account's."""

    since = _day("From")
    until = _day("To")

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if given.get("since") and given.get("until") and given["until"] < given["since"]:
            self.add_error("until", "This is before the first day. Choose a later one.")
        return given
