"""Whom model calls are booked to, and how deep agents may hand work on."""

from dataclasses import dataclass, replace

from sayso.errors import Failure
from sayso.runs.execution import Execution
from sayso.spend.allowance import Allowance

MAX_DEPTH = 5


class NotForTheModel(Failure):
    """Fails the agent that called the tool too: told of it, a model would only try again."""


@dataclass(frozen=True, slots=True)
class Purse:
    """Whom model calls are booked to, and the routines' limits over them, innermost first."""

    execution: Execution
    routine: str
    allowances: tuple[Allowance, ...]
    depth: int = 0
    """How many delegates and routine tools deep it is."""

    def deeper(self) -> "Purse":
        if self.depth >= MAX_DEPTH:
            raise NotForTheModel(
                "max_depth",
                f"Agents handed the work on past the depth limit of {MAX_DEPTH} delegates and "
                "routine tools. Look for two that call each other.",
            )
        return replace(self, depth=self.depth + 1)
