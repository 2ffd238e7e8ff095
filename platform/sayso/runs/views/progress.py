"""A run's tally, put on its routine's diagram."""

from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlencode

from routines.definitions import routine_of
from routines.views.diagram import Node, all_nodes, diagram_of
from sayso.runs.journal import CONTINUED, DONE, FAILED, RUNNING, WAITING
from sayso.runs.models import Run
from sayso.runs.views.tally import Tally
from sayso.runs.views.timeline import state_of


@dataclass
class StepProgress:
    """Of all the times that a step ran: once, or for each item and pass around it."""

    path: str
    batch: str
    """The path of the batch that it is, or else is in."""
    run_status: str
    times: Counter[str]
    items: Counter[str]
    total: int
    has_more_items: bool
    """It makes calls, in a batch that is still going. Their starts are not journalled."""

    @property
    def link(self) -> str:
        """To where the page shows more of it."""
        if not self.batch:
            return "?" + urlencode({"show": "steps", "under": self.path})
        only = {"status": FAILED} if self.failed and self.batch != self.path else {}
        return "?" + urlencode({"show": "items", "of": self.batch, **only})

    @property
    def done(self) -> int:
        return self.times[DONE]

    @property
    def failed(self) -> int:
        return self.times[FAILED] + self.times[CONTINUED]

    @property
    def failed_items(self) -> int:
        return self.items[FAILED]

    @property
    def finished_items(self) -> int:
        return self.items[DONE] + self.items[FAILED]

    @property
    def state(self) -> str:
        if self.times[RUNNING] or self.times[WAITING] or self.has_more_items:
            waits = self.times[WAITING] and not self.times[RUNNING]
            state = state_of(WAITING if waits else RUNNING, self.run_status)
            if state != "stopped":
                return state
            return "failed" if self.run_status == Run.Status.FAILED else "cancelled"
        if self.failed and not self.done:
            return "failed"
        return "partial" if self.failed or self.failed_items else "succeeded"


def diagram_with_progress(run: Run, tally: Tally) -> list[Node]:
    nodes = diagram_of(routine_of(run.revision_id))
    going: list[str] = []
    opening: set[str] = set()
    for node in all_nodes(nodes):
        times = Counter(tally.step_counts.get(node.path))
        is_calling = node.step.kind in ("agent", "tool") and node.path.startswith(tuple(going))
        if not times and not (is_calling and node.path in opening):
            continue
        node.progress = progress = StepProgress(
            node.path,
            max((b for b in tally.totals if f"{node.path}/".startswith(f"{b}/")), default=""),
            run.status,
            times,
            Counter(tally.item_counts.get(node.path)),
            tally.totals[node.path],
            is_calling,
        )
        begun = progress.finished_items + progress.items[WAITING]
        if progress.state == RUNNING and begun < progress.total:
            going.append(f"{node.path}/")
            opening.update(first.path for lane in node.lanes for first in lane.nodes[:1])
    return nodes
