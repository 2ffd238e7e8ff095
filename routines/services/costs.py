"""What a routine's runs really cost."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import Avg, Count, FloatField, Max, OuterRef, QuerySet, Subquery

from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.registry.shapes import Result
from sayso.reviews.access import find_subject
from sayso.reviews.models import Subject
from sayso.runs.models import Run
from sayso.runs.services import runs
from sayso.spend.money import dollars

_RECENT_RUNS = 20


class RecentCost(Result):
    runs: int
    average: float
    highest: float


class _AverageCost(Subquery):
    template = "(SELECT AVG(cost) FROM (%(subquery)s) AS recent)"
    output_field = FloatField()


def _latest(grant: Grant, routine: Any) -> QuerySet[Run]:
    whole = runs(grant).filter(
        subject=routine, mode=Run.Mode.LIVE, status__in=(Run.Status.SUCCEEDED, Run.Status.PARTIAL)
    )
    return whole.order_by("-created_at")[:_RECENT_RUNS]


def average_costs(grant: Grant, routines: Sequence[Subject]) -> dict[UUID, float]:
    """By the routine's id, for those that have run."""
    if not routines:
        return {}
    rows = Subject.objects.filter(id__in=listed((each.id for each in routines), "uuid"))
    averages = rows.values_list("id", _AverageCost(_latest(grant, OuterRef("id")).values("cost")))
    return {id: dollars(round(average)) for id, average in averages if average is not None}


def recent_cost(grant: Grant, slug: str) -> RecentCost | None:
    if (routine := find_subject(grant, ROUTINE, slug)) is None:
        return None
    latest = _latest(grant, routine)
    count, average, highest = latest.aggregate(Count("id"), Avg("cost"), Max("cost")).values()
    if not count:
        return None
    return RecentCost(runs=count, average=dollars(round(average)), highest=dollars(highest))
