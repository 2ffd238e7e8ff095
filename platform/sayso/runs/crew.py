"""How workers divide due runs between them, with nobody in charge.

They fall into teams of at most four, by their ids. A bell that is for no worker in particular wakes
one team, so a new run costs the same however many workers there are. Within a team, each takes what
brings it level with the others.
"""

import math
import time
from collections.abc import Iterable
from uuid import UUID

from sayso.database import Sql

CLAIM_AT_ONCE = 100
PATIENCE_S = 0.1
_TEAM_SIZE = 4
_LOADS = """SELECT
    (SELECT COUNT(*) FROM (SELECT 1 FROM runs_run WHERE wake_at <= %s LIMIT %s) AS due),
    (SELECT COUNT(*) FROM runs_run WHERE worker_id IN ({}))"""


class Crew:
    """The live workers, as the one in this process last saw them."""

    def __init__(self) -> None:
        self._own = b""
        self._everyone: set[bytes] = set()
        self._mates: list[str] = []
        self._teams, self._team = 1, 0
        self._left: tuple[float, float] | None = None

    @property
    def is_alone(self) -> bool:
        return len(self._everyone) <= 1

    def muster(self, own: UUID, others: Iterable[UUID]) -> None:
        ranked = sorted([own, *others])
        self._own, self._everyone = own.bytes, {worker.bytes for worker in ranked}
        self._teams = math.ceil(len(ranked) / _TEAM_SIZE)
        self._team = ranked.index(own) % self._teams
        self._mates = [each.hex for each in ranked[self._team :: self._teams] if each != own]

    def is_called(self, notes: set[bytes]) -> bool:
        """Whether any of these rings is for this worker, or for its team."""
        return self._own in notes or any(
            int.from_bytes(note) % self._teams == self._team for note in notes - self._everyone
        )

    def share(self, held: int, oldest_due: float) -> int:
        """How many due runs to take now. What the others leave lying is taken after a moment."""
        if not self._mates:
            return CLAIM_AT_ONCE
        size, places = len(self._mates) + 1, ", ".join(["%s"] * len(self._mates))
        [(due, theirs)] = Sql(_LOADS.format(places)).rows(
            time.time(), CLAIM_AT_ONCE * size, *self._mates
        )
        if (share := math.ceil((due + held + theirs) / size) - held) > 0:
            return int(min(share, CLAIM_AT_ONCE))
        if self._left is None or self._left[0] != oldest_due:
            self._left = oldest_due, time.monotonic()
        return math.ceil(due / size) if time.monotonic() - self._left[1] >= PATIENCE_S else 0


crew = Crew()
