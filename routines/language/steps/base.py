"""What every kind of step has, and what each kind supplies."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from routines.language.bounds import Bound
from routines.language.durations import format_duration
from routines.language.fields import Field
from routines.language.inventory import Uses
from routines.language.keys import (
    Json,
)
from routines.language.references import Path
from routines.language.shapes import Shape
from routines.language.wording import (
    Words,
    spaced,
)

if TYPE_CHECKING:
    from routines.language.analysis import Analyser
    from routines.language.checker import Checker
    from routines.language.parser import Parser

# The names that a step can read, with what is known of each.
Scope = dict[str, Shape]


class Branch(NamedTuple):
    """Some of the steps inside a step, which run in order."""

    steps: tuple["Step", ...]
    key: str = ""
    """What tells it from the step's other branches, in any revision."""
    label: str = ""
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Step:
    """By itself, this stands in for a step of no known kind while the rest is checked."""

    kind: ClassVar[str] = "step"
    kind_key: ClassVar[Json] = {}
    """The schema of the key that names the kind."""
    # A kind's own keys stand beside its kind key (`task`), or in a mapping under it (`until`).
    # The parser takes no others.
    keys_beside: ClassVar[dict[str, Json]] = {}
    keys_within: ClassVar[dict[str, Json]] = {}
    requires: ClassVar[Json] = {}
    """What else the schema asks of a whole step of this kind."""
    has_items: ClassVar[bool] = False
    forks: ClassVar[bool] = False
    """Its branches are drawn side by side."""
    icon: ClassVar[str] = "circle"
    in_a_preview: ClassVar[str] = ""
    """What a preview leaves out, such as "did not wait"."""

    id: str = ""
    retries: int = 0
    timeout: float | None = None
    continue_on_error: bool = False
    foreign: Mapping[str, Any] = field(default_factory=dict)
    path: Path = field(default=(), compare=False, repr=False)

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        """Read the kind's own keys. A mistake is reported, and something takes its place."""
        return cls()

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        """Check references and inventory, and say what is known of the output."""
        return Shape()

    def bound(self, analyser: "Analyser") -> Bound:
        """The most that one attempt can do."""
        return Bound()

    def own_keys(self) -> dict[str, Any]:
        """The kind's own keys, as canonical YAML has them."""
        return {}

    def in_words(self) -> Words:
        """What it does, for an owner."""
        raise NotImplementedError

    def terms(self) -> Iterator[str]:
        """The kind's own limits and choices, each in a few words."""
        return iter(())

    def as_branches(self) -> list[Branch]:
        return [Branch(self.children)] if self.children else []

    def uses(self) -> Uses:
        return Uses()

    @property
    def children(self) -> tuple["Step", ...]:
        """The steps directly inside this one."""
        return ()

    @property
    def name(self) -> str:
        """Its id as words, or nothing if the id was filled in and so says nothing."""
        return "" if re.fullmatch(rf"{self.kind}_\d+", self.id) else spaced(self.id).capitalize()

    @property
    def most_passes(self) -> float:
        """How often one attempt can reach each step inside it: infinite if nothing bounds that."""
        return 1

    @property
    def needs_sample(self) -> bool:
        """Whether a preview cannot get past it without one."""
        return False

    @property
    def sample_is_output(self) -> bool:
        """Whether a preview's sample stands in for the whole step."""
        return True

    @property
    def keeps_state(self) -> bool:
        """Whether claims or a cursor are kept under this step's id between runs."""
        return False

    def at(self, *keys: str | int) -> Path:
        """The path of one of the kind's own keys."""
        return (*self.path, self.kind, *keys) if self.keys_within else (*self.path, *keys)

    def canonical(self) -> dict[str, Any]:
        policy = written(
            retries=self.retries or None,
            timeout=duration_text(self.timeout),
            on_error="continue" if self.continue_on_error else None,
        )
        body = {self.kind: self.own_keys()} if self.keys_within else self.own_keys()
        # Below a long list of inner steps, these would be easy to miss.
        parts = (policy, self.foreign, body) if self.children else (body, policy, self.foreign)
        return {"id": self.id} | {key: value for part in parts for key, value in part.items()}


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, with those inside it, in the order written. Child routines are not entered."""
    for step in steps:
        yield step
        yield from walk(step.children)


def written(**entries: Any) -> dict[str, Any]:
    """The entries that have a value."""
    return {key: value for key, value in entries.items() if value is not None}


def written_steps(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [step.canonical() for step in steps]


def duration_text(seconds: float | None) -> str | None:
    return None if seconds is None else format_duration(seconds)
