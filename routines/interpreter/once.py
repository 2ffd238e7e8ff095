"""A batch that runs only the items whose keys it can claim."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from uuid import UUID

from routines.automation.claims import Claims, Wanted
from routines.automation.trails import Trail, fates_in, inherit
from routines.definitions import ROUTINE
from routines.interpreter.batches import Batch, Item
from routines.interpreter.frame import Frame
from routines.language import FOREVER, BatchStep
from sayso.database import in_thread
from sayso.errors import Failure
from sayso.reviews.catalog import revision_by_id
from sayso.reviews.models import reference
from sayso.runs.interrupts import Suspended
from sayso.runs.journal import DONE, Place, digest_of

_AT_ONCE = 100


def routine_id_of(frame: Frame) -> UUID:
    """Memory belongs to the routine that has the step, whichever routine's run this is."""
    pinned = frame.execution.run.pins[reference(ROUTINE, frame.purse.routine)]
    return revision_by_id(UUID(pinned)).subject_id


async def decide(
    frame: Frame, place: Place, kind: str, work: Callable[[], tuple[Any, dict[str, Any]]]
) -> dict[str, Any]:
    """Change the memory once for each attempt, in the commit that journals what came of it.

    `work` gives what people are shown, and what a replay needs. This returns the second.
    """
    journal, here = frame.journal, Place(f"{place.key}{list(frame.attempt)}", place.step)

    def record() -> None:
        shown, state = work()
        journal.record(here, kind, DONE, shown, detail={"state": state})

    if here.key not in journal.latest:
        frame.execution.check()
        await frame.execution.transact(record)
    return dict(journal.latest[here.key].detail["state"])


class ClaimingBatch(Batch):
    def __init__(self, step: BatchStep, frame: Frame, place: Place) -> None:
        super().__init__(step, frame, place)
        assert step.once is not None
        self.claims = Claims(routine_id_of(frame), step.id, frame.execution.run, step.once)
        self._skipped = 0
        self._resumed: set[str] = set()

    async def recover(self) -> None:
        """Free what has expired, and what was held by runs that ended in the middle.

        A little at a time, because a transaction holds up the worker's other runs.
        """
        claims, transact = self.claims, self.frame.execution.transact
        for run in claims.cut_short():
            settle = partial(claims.settle_some, run, await in_thread(fates_in, run))
            while await transact(settle):
                pass
        while claims.seconds != FOREVER and await transact(claims.expire_some):
            pass

    async def take(
        self, values: list[Any], room: int | None = None, *, resuming: bool = False
    ) -> bool:
        """Claim and run at most `room` of these. Returns whether it got to the end of them."""
        items, is_whole = await self._claim(self.identify(values), room, resuming)
        try:
            await self.run(items)
        except Suspended:
            ended = self.outputs.keys() | self.failures.keys()
            await self._settle([item for item in items if item.index in ended])
            raise
        except Failure:
            await self._settle(items)
            raise
        await self._settle(items)
        return is_whole

    async def pass_over(self, values: list[Any]) -> None:
        """Claim these without running them."""
        for some in _chunks(self.identify(values)):
            wanted = list(map(self._wanted, some))
            await self.frame.execution.transact(partial(self.claims.pass_over, wanted))

    def result(self) -> list[Any]:
        if self._skipped:
            message = f"Items skipped because a run has already taken them: {self._skipped}."
            self.frame.journal.warn(self.place, message)
        return super().result()

    async def _claim(
        self, items: list[Item], room: int | None, resuming: bool
    ) -> tuple[list[Item], bool]:
        taken: list[Item] = []
        trails: dict[str, Trail] = {}
        is_whole = True
        for some in _chunks(items):
            left = len(some) if room is None else room - len(taken)
            here = Place(f"{self.place.key}/$claims{some[0].index}", f"{self.place.step}/$claims")
            claim = partial(self._claim_some, some, left, resuming)
            got = await decide(self.frame, here, "claims", claim)
            taken += (some[position] for position, _ in got["taken"])
            trails |= {some[n].place.key: trail for n, trail in got["taken"] if trail}
            seen = len(got["taken"]) + got["skipped"]
            self._skipped += got["skipped"] - self._resumed_among(some[:seen])
            if not (is_whole := seen == len(some)):
                break
        if resuming:
            self._resumed = {digest_of(item.key) for item in taken}
        inherit(self.frame.journal, trails)
        return taken, is_whole

    def _resumed_among(self, items: list[Item]) -> int:
        """A poll meets again, on their page, the items that it has just tried again."""
        if not self._resumed:
            return 0
        return len(self._resumed.intersection(digest_of(item.key) for item in items))

    def _claim_some(
        self, items: Sequence[Item], room: int, resuming: bool
    ) -> tuple[Any, dict[str, Any]]:
        taken, skipped = self.claims.claim(list(map(self._wanted, items)), room, resuming=resuming)
        return {"claimed": len(taken), "skipped": skipped}, {"taken": taken, "skipped": skipped}

    async def _settle(self, items: list[Item]) -> None:
        transact = self.frame.execution.transact
        unfinished = {item.place.key for item in items if item.index not in self.outputs}
        acted: set[str] = set()
        if unfinished and self.claims.cursor_id is None:
            await self.frame.execution.synced()
            acted = (await in_thread(fates_in, self.claims.run, self.place.key)).acted
        for some in _chunks(items):
            done = {item.place.key for item in some if item.index in self.outputs}
            failed = {item.place.key for item in some if item.index in self.failures}
            wanted = list(map(self._wanted, some))
            await transact(partial(self.claims.settle, wanted, done, failed, acted))

    def _wanted(self, item: Item) -> Wanted:
        key = item.key
        text = key if isinstance(key, str) else json.dumps(key, sort_keys=True, ensure_ascii=False)
        # With no `key`, equal items of one list are different items.
        occurrence = 0 if self.step.key else item.occurrence
        return Wanted(digest_of(text, occurrence), text, item.place.key, item.value)


def _chunks(items: list[Item]) -> list[list[Item]]:
    return [items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE)]
