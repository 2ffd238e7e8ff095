"""How a run stands, and its next journal rows with no data in them: what a follower is sent."""

from uuid import UUID

from pydantic import Field

from sayso.accounts.grants import Grant
from sayso.registry.shapes import Result
from sayso.runs.history import StepEvent
from sayso.runs.models import Entry
from sayso.runs.services import access_run
from sayso.spend.money import dollars

_ROWS_PER_UPDATE = 500


class RunUpdate(Result):
    run_id: UUID
    status: str
    agent_calls: int
    failed_items: int
    cost: float
    events: list[StepEvent]
    last: int = Field(description="Pass it as `after` to go on.")
    more: bool = Field(description="Further events are there already.")


def update_of(grant: Grant, run_id: UUID, after: int, brief: bool = False) -> RunUpdate:
    """With `brief`, it gives no events, and skips to the last."""
    # The run is read first, so that an ended status never comes ahead of its last rows.
    run = access_run(grant, run_id)
    newer = run.entries.filter(number__gt=after).defer("value").order_by("number")
    rows = list(newer.reverse()[:1] if brief else newer[:_ROWS_PER_UPDATE])
    return RunUpdate.from_row(
        run,
        run_id=run.id,
        cost=dollars(run.cost),
        events=[StepEvent.of(row) for row in rows if not brief and row.key != Entry.OUTPUT],
        last=rows[-1].number if rows else after,
        more=len(rows) == _ROWS_PER_UPDATE,
    )
