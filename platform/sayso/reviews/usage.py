"""What uses what in an account. It takes every subject to tell, so it is kept until one changes."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar
from uuid import UUID

from django.db import connection

from sayso.database import Sql
from sayso.reviews.memo import Kept
from sayso.reviews.models import Subject, reference

T = TypeVar("T")
_STAMP = Sql("SELECT value FROM reviews_stamp WHERE account_id = %s")
_kept: Kept[tuple[UUID, Any], "Usage"] = Kept(32)


class SubjectUses(NamedTuple):
    id: UUID
    reference: str
    is_deleted: bool
    draft_uses: list[str]
    live_uses: list[str]


class Usage:
    def __init__(self, account_id: UUID) -> None:
        rows = Subject.objects.filter(account=account_id).values_list(
            "id", "kind", "slug", "deleted_at", "draft__uses", "live__uses"
        )
        self.subjects = [
            SubjectUses(id, reference(kind, slug), bool(deleted_at), draft or [], live or [])
            for id, kind, slug, deleted_at, draft, live in rows
        ]
        self._derived: Kept[Hashable, Any] = Kept(64)

    @classmethod
    def of(cls, account_id: UUID) -> "Usage":
        """A transaction reads it afresh, so that no change rests on what was kept."""
        if connection.in_atomic_block:
            return cls(account_id)
        stamp = tuple(_STAMP.rows(account_id.hex))
        return _kept.get((account_id, stamp), lambda: cls(account_id))

    @cached_property
    def live_users(self) -> dict[str, list[str]]:
        users = defaultdict(list)
        for each in self.subjects:
            for used in () if each.is_deleted else each.live_uses:
                users[used].append(each.reference)
        return users

    def derive(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """Keep something else that changes only when a subject does."""
        derived: T = self._derived.get(key, work_out)
        return derived
