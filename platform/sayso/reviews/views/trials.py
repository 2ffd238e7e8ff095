"""The latest preview and rehearsal of a reviewed revision, and what each left untried."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from routines.language.wording import counted, listed
from routines.views.conduct import Conduct, Pins
from routines.views.diagram import Node, all_nodes
from sayso.accounts.grants import Grant
from sayso.dashboard.tables import Table, table_of
from sayso.reviews.models import Review
from sayso.reviews.report import Part
from sayso.runs.models import Run
from sayso.runs.services import output_of, runs_of
from sayso.runs.views.progress import diagram_with_progress
from sayso.runs.views.tally import tally_of

_ROWS = 5


@dataclass
class Trial:
    mode: str
    run: Run | None = None
    outdated: bool = False
    """It ran with other revisions of the agents or routines that this one uses."""
    output: Any = None
    steps: int = 0
    reached: int = 0
    missed: str = ""
    held_back: list[str] = field(default_factory=list)
    """The steps with which a live run would have changed or sent something."""

    @property
    def table(self) -> Table | None:
        return table_of(self.output)

    @property
    def rows(self) -> list[list[str]]:
        return list(self.table.rows(count=_ROWS)) if self.table else []


def trials_of(
    grant: Grant, review: Review, root: Part, pins: Pins, conduct: Conduct
) -> Iterator[Trial]:
    of_revision = runs_of(grant, revision=root.revision_id)
    reviewed = {ref: revision.id.hex for ref, revision in pins.items()}
    for mode in (Run.Mode.PREVIEW, Run.Mode.REHEARSAL):
        if (run := of_revision.filter(mode=mode).order_by("created_at").last()) is None:
            yield Trial(mode)
            continue
        with tally_of(run, whole=True) as tally:
            nodes = diagram_with_progress(run, tally)
        conduct.mark_acts(root.slug, nodes)
        every = list(all_nodes(nodes))
        missed = [node for node in every if not node.progress]
        trial = Trial(mode, run, run.pins != reviewed, steps=len(every))
        trial.reached = len(every) - len(missed)
        named = [_name(node) for node in missed if node.name]
        trial.missed = listed(named, 8, len(missed)) if named else counted(len(missed), "step")
        if mode == Run.Mode.PREVIEW:
            trial.output = output_of(run)
        else:
            # A rehearsal's output is customer data, which its own page shows and audits.
            trial.held_back = [
                f"{_name(node)} ({counted(node.progress.done, 'time')})"
                for node in every
                if node.progress
                and node.progress.done
                and (node.acts or node.step.kind == "notify")
            ]
        yield trial


def _name(node: Node) -> str:
    return f"“{node.name or node.summary}”"
