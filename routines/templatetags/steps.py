"""Sayso's own lines about a run name steps by id, which suits a coding agent and not an owner."""

import re

from django.template import Library

from routines.places import in_words

register = Library()
_NAMED = re.compile(r'^Step "([\w-]+)"')
_PLACED = re.compile(r"^([\w-][^\s:/]*(?:/[^/:]+)*): ")


@register.filter
def step_in_words(line: str) -> str:
    """For a line that starts with `Step "id"`, or with a step's place and a colon."""
    line = _NAMED.sub(lambda match: f"The step “{in_words(match[1])}”", line)
    return _PLACED.sub(lambda match: f"At “{in_words(match[1])}”: ", line)
