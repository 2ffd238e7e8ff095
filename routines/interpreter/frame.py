"""What a step runs in: the values that it can name, and its place in the run."""

from dataclasses import dataclass
from typing import Any

from agents.purse import Purse
from sayso.runs.execution import Execution
from sayso.runs.journal import Journal, Place
from sayso.runs.models import Run


@dataclass(slots=True)
class Frame:
    execution: Execution
    journal: Journal
    purse: Purse
    names: dict[str, Any]
    samples: dict[str, Any]
    attempt: tuple[int, ...] = ()
    """Which attempt it is, for each enclosing step that has `retries`."""

    @property
    def is_live(self) -> bool:
        return self.execution.run.mode == Run.Mode.LIVE

    @property
    def is_preview(self) -> bool:
        return self.execution.run.mode == Run.Mode.PREVIEW

    def seeing(self, **names: Any) -> "Frame":
        """With further names. Its steps' outputs are still this frame's."""
        return Frame(
            self.execution, self.journal, self.purse, self.names | names, self.samples, self.attempt
        )

    def fork(self, **names: Any) -> "Frame":
        """For a branch or an item: what its steps output reaches nothing that runs beside it."""
        own = {"steps": dict(self.names["steps"]), "failures": dict(self.names["failures"])}
        return self.seeing(**own, **names)


def inside(place: Place, mark: str = "/") -> Place:
    """The prefix of the places of the steps in a step."""
    return Place(place.key + mark, place.step + mark)
