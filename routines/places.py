"""A step's place in a run, as the routine has it and as people read it."""

import re

from routines.language.wording import spaced
from sayso.runs.journal import CHILD

_POSITION = re.compile(r"\[(\d+)\]")
_INWARD = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


def path_of(place: str) -> str:
    """As in a diagram, which has a step once however often it ran."""
    return _POSITION.sub("", place)


def in_words(place: str) -> str:
    """People count from one."""
    counted = _POSITION.sub(lambda match: f" #{int(match[1]) + 1:,}", place)
    names = (name for name in re.split(f"[/{CHILD}]", counted) if name[:1] not in "$")
    return _INWARD.join(spaced(name).capitalize() for name in names)
