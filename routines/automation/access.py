"""Which schedules and triggers a grant reaches: those of the routines that it does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.db.models import QuerySet

from routines.definitions import ROUTINE
from routines.models import Automation, Schedule, Trigger
from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.errors import NotFound
from sayso.prepared import Prepared
from sayso.reviews.access import subjects
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import lock_configuration

A = TypeVar("A", bound=Automation)
KINDS = (Schedule, Trigger)


def reached(grant: Grant, kind: type[A]) -> QuerySet[A]:
    found = _present(kind.of(grant))
    return found if grant.agent_ids is None else found.filter(routine__in=subjects(grant, ROUTINE))


def _in_order(kind: type[A], **where: Any) -> QuerySet[A]:
    return _present(kind._default_manager.filter(**where)).order_by("created_at", "id")


def _of_routine(kind: type[A], routine_id: UUID) -> QuerySet[A]:
    return _in_order(kind, routine_id=routine_id)


_OF_ROUTINE = {kind: Prepared(partial(_of_routine, kind)) for kind in KINDS}


def automation_of(routine: Subject, *, lock: bool = False) -> list[Automation]:
    return automation_by_routine([routine], lock=lock)[routine.id]


def automation_by_routine(
    routines: Sequence[Subject], *, lock: bool = False
) -> defaultdict[UUID, list[Automation]]:
    found: defaultdict[UUID, list[Automation]] = defaultdict(list)
    for kind, prepared in _OF_ROUTINE.items():
        rows: Iterable[Automation]
        if len(routines) == 1 and not lock:
            rows = prepared(routines[0].id)
        else:
            some = _in_order(kind, routine__in=listed((each.id for each in routines), "uuid"))
            rows = some.select_for_update(of=["self"]) if lock else some
        for automation in rows:
            found[automation.routine_id].append(automation)
    return found


def access(grant: Grant, kind: type[A], id: UUID, *, lock: bool = False) -> A:
    found = reached(grant, kind).filter(id=id)
    if lock:
        lock_configuration(grant)
        found = found.select_for_update(of=["self"])
    if (automation := found.first()) is None:
        raise NotFound(f"There is no such {kind.kind}.")
    return automation


def _present(rows: QuerySet[A]) -> QuerySet[A]:
    rows = rows.select_related("routine", "account__hold")
    return rows.filter(deleted=False) if rows.model is Trigger else rows
