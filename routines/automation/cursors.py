"""A poll's cursor, which one run holds at a time. All of this runs inside a transaction."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from routines.automation.claims import lock_memory
from routines.models import Cursor
from sayso.runs.models import Run


def is_held(cursor: Cursor) -> bool:
    unfinished = Run.objects.filter(status__in=Run.UNFINISHED)
    return cursor.run_id is not None and unfinished.filter(id=cursor.run_id).exists()


@dataclass(frozen=True)
class CursorHold:
    routine_id: UUID
    step: str
    tool: str
    scope: str
    run_id: UUID
    place: str

    @property
    def _name(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("routine_id", "step", "tool", "scope")}

    @property
    def _held(self) -> QuerySet[Cursor]:
        """Nothing, when a replay passes through after letting go."""
        return Cursor.objects.filter(**self._name, run_id=self.run_id, place=self.place)

    def look(self) -> Cursor | None:
        return Cursor.objects.filter(**self._name).first()

    def take(self, *, begun: bool) -> Cursor | None:
        """None if another run has it."""
        lock_memory(self.routine_id)
        cursor = self.look() or Cursor(**self._name)
        is_own = (cursor.run_id, cursor.place) == (self.run_id, self.place)
        if not is_own and is_held(cursor):
            return None
        cursor.run_id, cursor.place, cursor.begun = self.run_id, self.place, cursor.begun or begun
        cursor.moved_at = cursor.moved_at or timezone.now()
        cursor.save()
        return cursor

    def advance(self, before: Any, after: Any) -> None:
        """Only from where it is, so that a replay or a retry never takes it back."""
        if (cursor := self._held.first()) and cursor.position == before:
            self._held.update(position=after, moved_at=timezone.now())

    def begin(self) -> None:
        self._held.update(begun=True)

    def let_go(self) -> None:
        self._held.update(run_id=None, place="")
