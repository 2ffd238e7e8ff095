"""Filters and tags that every template has, with no {% load %}."""

from collections.abc import Mapping
from functools import cache
from uuid import uuid4

from django.contrib.humanize.templatetags.humanize import intcomma
from django.template import Context, Library
from django.templatetags.static import static

from sayso.dashboard import formats, markup, outline
from sayso.dashboard.navigation import Menus, menus_for

register = Library()

register.filter(formats.money)
register.filter(formats.nanos)
register.filter(intcomma)
register.filter(formats.when)
register.filter(formats.ago)
register.filter(formats.duration)
register.filter(formats.status_look)
register.filter(formats.scope_name)
register.filter(outline.label_of)
register.filter(outline.outline)
register.filter(markup.highlight)
register.filter(markup.markdown)
register.simple_tag(markup.diff)


@register.filter
def value_of(values: Mapping[str, str], name: str) -> str:
    return values.get(name, "")


@register.simple_tag(takes_context=True)
def navigation(context: Context) -> Menus:
    return menus_for(context["grant"], context["request"].path)


@register.simple_tag
@cache
def icon_url(name: str) -> str:
    return f"{static('icons/lucide.svg')}#{name}"


@register.simple_tag
def unique_id() -> str:
    return f"id-{uuid4().hex}"
