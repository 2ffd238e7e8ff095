"""The forms of Sales' records."""

from typing import Any

from django import forms

from sales.models import Order
from sales.operations.clients import ClientView
from sales.services.stages import MAX_STAGES
from sayso.dashboard.tables import cell_text

_FIELD = "field:"


class ClientForm(forms.Form):
    name = forms.CharField(required=False)
    email = forms.CharField(required=False, widget=forms.EmailInput)
    phone = forms.CharField(required=False)
    stage = forms.ChoiceField(required=False)
    tags = forms.CharField(required=False, help_text="Separate them with commas.")
    external_id = forms.CharField(required=False, help_text="Another system's id for this client.")
    notes = forms.CharField(required=False, widget=forms.Textarea({"rows": 3}))
    opted_out = forms.BooleanField(required=False, label="Has opted out of outreach")

    def __init__(self, data: Any, client: ClientView | None, stages: list[str]) -> None:
        initial = client.model_dump() | {"tags": ", ".join(client.tags)} if client else {}
        super().__init__(data, initial=initial)
        choices = [("", "No stage"), *zip(stages, stages, strict=True)]
        self.fields["stage"] = forms.ChoiceField(required=False, choices=choices)
        for name, value in (client.fields if client else {}).items():
            text = cell_text(value)
            widget = forms.Textarea({"rows": 3}) if "\n" in text else None
            self.fields[_FIELD + name] = forms.CharField(
                label=name, initial=text, required=False, widget=widget
            )
        self.fields["new_field"] = forms.CharField(label="Another field", required=False)
        self.fields["new_value"] = forms.CharField(label="Its value", required=False)
        # What is not edited is not sent, so it cannot undo a change made since the page was shown.
        for field in self.fields.values():
            field.show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("new_value") and not self.cleaned_data.get("new_field"):
            self.add_error("new_field", "Give the field a name.")
        return self.cleaned_data

    def changes(self) -> dict[str, Any]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data}
        fields = {
            name.removeprefix(_FIELD): changed.pop(name) or None
            for name in self.changed_data
            if name.startswith(_FIELD)
        }
        name, value = changed.pop("new_field", ""), changed.pop("new_value", "")
        if "tags" in changed:
            changed["tags"] = changed["tags"].replace(";", ",").split(",")
        return changed | {"fields": fields | ({name: value} if name else {})}


class NoteForm(forms.Form):
    text = forms.CharField(label="New note", widget=forms.Textarea({"rows": 2}))


class StageForm(forms.Form):
    name = forms.CharField(max_length=200)


class StageSettingsForm(StageForm):
    place = forms.IntegerField(
        min_value=1, max_value=MAX_STAGES, help_text="1 is the first column."
    )


class OrderForm(forms.Form):
    title = forms.CharField(required=False)
    total = forms.FloatField(required=False)
    currency = forms.CharField(required=False, max_length=3, help_text="Such as EUR.")
    status = forms.ChoiceField(choices=Order.Status.choices)
    external_id = forms.CharField(required=False, help_text="Another system's id for this order.")
