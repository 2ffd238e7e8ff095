"""The form field that suits a field of a pydantic model."""

from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from sayso.bounded import read_yaml_field
from sayso.dashboard.outline import label_of
from sayso.errors import Invalid
from sayso.yaml_text import as_yaml

_LONG_TEXT = 5000


class _YamlField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 3, "class": "mono", "placeholder": "YAML or JSON"})

    def prepare_value(self, value: Any) -> Any:
        return value if isinstance(value, str) else as_yaml(value) if value else ""

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return to_jsonable_python(read_yaml_field(text))
        except Invalid as refusal:
            raise forms.ValidationError(refusal.message) from None


class _NamesField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str] | None:
        return [name.strip() for name in super().clean(value).split(",") if name.strip()] or None


def field_for(info: FieldInfo) -> forms.Field:
    shape = _plain(info.annotation)
    options: dict[str, Any] = {"required": info.is_required(), "help_text": info.description or ""}
    options["initial"] = (
        None if info.is_required() else to_jsonable_python(info.default, fallback=str)
    )
    if get_origin(shape) is Literal:
        blank = [("", "")] if info.default is None else []
        return forms.ChoiceField(choices=blank + [(v, v) for v in get_args(shape)], **options)
    if shape is bool:
        options["required"] = False
        return forms.BooleanField(**options)
    if shape is int:
        return forms.IntegerField(**options)
    if get_origin(shape) is list:
        item = _plain(get_args(shape)[0])
        if get_origin(item) is Literal:
            choices = [(each, label_of(each)) for each in get_args(item)]
            options["required"] = True
            return forms.MultipleChoiceField(
                choices=choices, widget=forms.CheckboxSelectMultiple, **options
            )
        if item is str:
            return _NamesField(**options)
    if shape is not str:
        return _YamlField(**options)
    is_long = any(getattr(rule, "max_length", 0) > _LONG_TEXT for rule in info.metadata)
    return forms.CharField(widget=forms.Textarea if is_long else None, **options)


def parts_of(info: FieldInfo) -> Mapping[str, FieldInfo]:
    """Of an optional setting that is a few plain values, such as a mail server."""
    shape = _plain(info.annotation)
    if info.default is not None or not (isinstance(shape, type) and issubclass(shape, BaseModel)):
        return {}
    parts = shape.model_fields
    is_plain = not any(
        isinstance(field_for(part), _YamlField | _NamesField) for part in parts.values()
    )
    return parts if is_plain and any(part.is_required() for part in parts.values()) else {}


def _plain(shape: Any) -> Any:
    """Without its annotations, and without the option of None."""
    if get_origin(shape) is Annotated:
        return _plain(get_args(shape)[0])
    options = [each for each in get_args(shape) if each is not NoneType]
    is_optional = get_origin(shape) in (Union, UnionType) and len(options) == 1
    return _plain(options[0]) if is_optional else shape
