"""Widgets for choosing among an account's routines or agents, of which there may be thousands.

Django's own render a template for each choice, which is thirty times as slow.
"""

from html import escape
from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe


class LongSelect(forms.Select):
    """Its choices are pairs of text, in no groups."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen, choices = set(self.format_value(value)), _pairs(self)
        options = "".join(
            f'<option value="{escape(each)}"{" selected" * (each in chosen)}>'
            f"{escape(label)}</option>"
            for each, label in choices
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs) | {"name": name})
        return format_html("<select{}>{}</select>", attributes, mark_safe(options))


class LongChecklist(forms.CheckboxSelectMultiple):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen, given = set(self.format_value(value)), self.build_attrs(self.attrs, attrs)
        given.pop("id", None)
        start = f'<label class="choice"><input type="checkbox"{flatatt(given | {"name": name})}'
        return mark_safe(
            "".join(
                f'{start} value="{escape(each)}"{" checked" * (each in chosen)}>'
                f"<span>{escape(label)}</span></label>"
                for each, label in _pairs(self)
            )
        )


def _pairs(widget: Any) -> list[tuple[str, str]]:
    return [(str(each), str(label)) for each, label in widget.choices]
