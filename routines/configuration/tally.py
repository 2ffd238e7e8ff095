"""What an import has found so far, file by file."""

from dataclasses import dataclass, field

from sayso.errors import Problem


@dataclass
class Tally:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    problems: list[Problem] = field(default_factory=list)
    waiting: set[str] = field(default_factory=set)
    """References to the subjects that need an owner's approval."""
