"""Forms made from a kind's `Settings` and secrets."""

from collections.abc import Collection, Mapping
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic.fields import FieldInfo

from connectors.kind import ConnectorKind, Secret
from connectors.views.fields import field_for, parts_of
from sayso.dashboard.outline import label_of
from sayso.errors import SaysoError


class SettingsForm(forms.Form):
    connector_id = forms.SlugField(
        label="Name", max_length=64, help_text="Such as shop. Routines and agents know it by this."
    )

    def __init__(
        self,
        data: QueryDict | None,
        kind: ConnectorKind,
        initial: dict[str, Any],
        asks: Mapping[str, str] | None = None,
    ) -> None:
        """With `asks`, a catalog entry's, it has only those settings, under those labels."""
        super().__init__(data, initial=initial)
        self._parts: dict[str, Mapping[str, FieldInfo]] = {}
        for name, info in kind.Settings.model_fields.items():
            if asks is None and (parts := parts_of(info)):
                self._add_parts(name, parts)
            elif asks is None or name in asks:
                self.fields[name] = field = field_for(info)
                field.label = asks[name] if asks else info.title or label_of(name)
                field.required |= bool(asks)

    def _add_parts(self, name: str, parts: Mapping[str, FieldInfo]) -> None:
        self._parts[name] = parts
        for part, info in parts.items():
            self.fields[f"{name}.{part}"] = field = field_for(info)
            field.label, field.required = label_of(f"{name}.{part}"), False
            field.initial = (self.initial.get(name) or {}).get(part, field.initial)

    @property
    def settings(self) -> dict[str, Any]:
        given = {name: v for name, v in self.cleaned_data.items() if v is not None and v != ""}
        given.pop("connector_id", None)
        for name, parts in self._parts.items():
            whole = {part: given.pop(key) for part in parts if (key := f"{name}.{part}") in given}
            # The other parts come filled in with their defaults, so they show no intent.
            if any(parts[part].is_required() for part in whole):
                given[name] = whole
        return given

    def show(self, error: SaysoError) -> None:
        for problem in error.problems:
            name = problem.path.removeprefix("settings.")
            if name in self.fields:
                self.add_error(name, f"{problem.message} {problem.hint or ''}")
            else:
                self.add_error(None, str(problem))
        if not error.problems:
            self.add_error(None, error.message)


class SecretsForm(forms.Form):
    def __init__(self, wanted: list[Secret], stored: Collection[str]) -> None:
        super().__init__(prefix="secret")
        for secret in wanted:
            self.fields[secret.name] = forms.CharField(
                label=secret.label,
                required=secret.required and secret.name not in stored,
                help_text="Stored. Leave it empty to keep it." if secret.name in stored else "",
                widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
            )
