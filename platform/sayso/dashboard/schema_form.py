"""A form that asks for one JSON value, with fields made from its schema."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

from sayso.bounded import read_json
from sayso.dashboard.forms import entered
from sayso.errors import SaysoError
from sayso.schemas import Schema

_LONG_TEXT = {"rows": 2}


class JsonOrText(forms.CharField):
    widget = forms.Textarea(_LONG_TEXT)

    def clean(self, value: Any) -> Any:
        text = super().clean(value).replace("\r\n", "\n")
        try:
            return read_json(text.encode(), "This")
        except SaysoError as refusal:
            if text.startswith(("{", "[")):
                raise forms.ValidationError(refusal.message) from None
            return text


class Lines(forms.CharField):
    """A list of texts, one on each line. One that is written as JSON is read as that."""

    widget = forms.Textarea({"rows": 4})

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        with suppress(SaysoError):
            if isinstance(written := read_json(text.encode(), "This"), list):
                return written
        return [line.strip() for line in text.splitlines() if line.strip()] or None


class SchemaForm(forms.Form):
    """An object gets a field for each property. The operation checks the value itself."""

    def __init__(self, data: QueryDict | None, schema: Schema, name: str, auto_id: str) -> None:
        super().__init__(data, auto_id=f"{auto_id}_%s")
        self._name = name
        self._properties: Mapping[str, Any] = schema.get("properties", {})
        own = self.fields
        self.fields = {
            f"{name}.{key}": _field(key, part, key in schema.get("required", ()))
            for key, part in self._properties.items()
        } or {name: _field(name, schema, bool(schema))}
        self.fields.update(own)

    def value(self) -> Any:
        """What was entered. Empty fields are left out, so that defaults apply."""
        if not self.is_valid():
            return None
        if not self._properties:
            return entered(self).get(self._name)
        return self.entered_under(self._name)

    def entered_under(self, name: str) -> dict[str, Any]:
        found = entered(self).items()
        return {k.removeprefix(f"{name}."): v for k, v in found if k.startswith(f"{name}.")}


def _field(name: str, schema: Any, required: bool) -> forms.Field:
    schema = schema if isinstance(schema, Mapping) else {}
    default = schema.get("default")
    shared: dict[str, Any] = {
        "label": schema.get("title") or name.replace("_", " ").capitalize(),
        "help_text": schema.get("description", ""),
        "required": required,
        "initial": default,
    }
    as_json: dict[str, Any] = shared | {"initial": None if default is None else _json(default)}
    kind = schema.get("type")
    if options := schema.get("enum") or (kind == "boolean" and [True, False]):
        choices = [("", "Choose…"), *((_json(each), _label(each)) for each in options)]
        return forms.TypedChoiceField(choices=choices, coerce=json.loads, **as_json)
    match kind:
        case "integer":
            return forms.IntegerField(**shared)
        case "number":
            return forms.FloatField(**shared)
        case "string" if schema.get("format") in ("date", "email"):
            return forms.CharField(widget=forms.TextInput({"type": schema["format"]}), **shared)
        case "string":
            return forms.CharField(widget=forms.Textarea(_LONG_TEXT), strip=False, **shared)
        case "array" if schema.get("items") == {"type": "string"}:
            shared["help_text"] = f"{shared['help_text']} One on each line."
            shared["initial"] = "\n".join(map(str, default or ()))
            return Lines(**shared)
    hint = {"array": 'A JSON list, such as ["a", "b"].', "object": "A JSON object."}
    as_json["help_text"] += " " + hint.get(str(kind), "JSON, or plain text.")
    return JsonOrText(**as_json)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _label(option: Any) -> str:
    if isinstance(option, bool):
        return "Yes" if option else "No"
    return option if isinstance(option, str) else _json(option)
