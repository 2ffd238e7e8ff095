"""`poll`: the steps for each new item of a tool's pages, going on from where the last run got."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from routines.automation.cursors import CursorHold
from routines.interpreter.batches import Batch
from routines.interpreter.frame import Frame
from routines.interpreter.once import ClaimingBatch, decide, routine_id_of
from routines.interpreter.people import needs_sample
from routines.interpreter.steps import runs
from routines.interpreter.tools import MAX_PAGES, Page, arguments_of, endless, page_of, read_page
from routines.language import PollStep
from sayso.errors import Failure
from sayso.runs.journal import DONE, Place, digest_of

_EMPTY_PAGES = 3
"""So many in a row are the end. Some tools have gaps, and some give a new cursor for ever."""


@runs(PollStep)
async def _run_poll(step: PollStep, frame: Frame, place: Place) -> Any:
    frame.names["failures"][step.id] = []
    if frame.is_preview:
        return await _run_unclaimed(step, frame, place, _sampled(step, frame))
    poll = _Poll(step, frame, place)
    if frame.is_live:
        return await poll.run()
    return await _run_unclaimed(step, frame, place, await poll.rehearse())


def _sampled(step: PollStep, frame: Frame) -> list[Any]:
    if step.id not in frame.samples:
        raise needs_sample(step, "calls no tool")
    sample = frame.samples[step.id]
    items = sample if isinstance(sample, list) else page_of(frame, step.pages, sample).items
    return items[: frame.execution.run.options.get("max_items")]


async def _run_unclaimed(step: PollStep, frame: Frame, place: Place, values: list[Any]) -> Any:
    batch = Batch(step, frame, place)
    await batch.run(batch.identify(values[: step.max_items]))
    return batch.result()


class _Poll:
    def __init__(self, step: PollStep, frame: Frame, place: Place) -> None:
        assert step.max_items is not None
        self.step, self.frame, self.place, self.most = step, frame, place, step.max_items
        self.transact = frame.execution.transact
        self.arguments = arguments_of(step, frame)
        # Inside a foreach it polls several things, such as one folder for each item.
        scope = digest_of(self.arguments) if "#" in place.key else ""
        run_id = frame.execution.run.id
        self.hold = CursorHold(routine_id_of(frame), step.id, step.tool, scope, run_id, place.key)

    async def run(self) -> list[Any]:
        batch = ClaimingBatch(self.step, self.frame, self.place)
        await batch.recover()
        take = partial(self._take, batch)
        found = await decide(self.frame, self.place.within("$cursor"), "cursor", take)
        if not found:
            self._warn("Another run is polling this, so this run took no items.")
            return []
        batch.claims.cursor_id = found["id"]
        try:
            await (self._take_new if found["begun"] else self._skip_existing)(batch, found)
        except Failure:
            await self.transact(self.hold.let_go)
            raise
        except asyncio.CancelledError:
            if not self.frame.execution.stopping:  # A timeout, and so not to be resumed.
                self.transact(self.hold.let_go)
            raise
        await self.transact(self.hold.let_go)
        return batch.result()

    async def rehearse(self) -> list[Any]:
        def look() -> tuple[Any, dict[str, Any]]:
            cursor = self.hold.look()
            return None, {"position": cursor and cursor.position}

        found = await decide(self.frame, self.place.within("$cursor"), "cursor", look)
        self._warn("A rehearsal moves no cursor and skips nothing, so a live run may take less.")
        values: list[Any] = []
        async for _, page in self._pages("page", found["position"]):
            values += page.items
            if len(values) >= self.most:
                break
        return values

    def _take(self, batch: ClaimingBatch) -> tuple[Any, dict[str, Any]]:
        if (cursor := self.hold.take(begun=self.step.start == "beginning")) is None:
            return None, {}
        batch.claims.cursor_id = cursor.id
        pending = batch.claims.pending(self.most)
        found = {"id": cursor.id, "begun": cursor.begun, "position": cursor.position}
        return {"cursor": cursor.position, "resumed": len(pending)}, found | {"pending": pending}

    async def _skip_existing(self, batch: ClaimingBatch, found: dict[str, Any]) -> None:
        async for position, page in self._pages("existing page", found["position"]):
            if self.step.rescan or page.next_cursor in (None, position):
                await batch.pass_over(page.items)  # The next run reads this page again.
            else:
                await self.transact(partial(self.hold.advance, position, page.next_cursor))
        await self.transact(self.hold.begin)
        self._warn("It starts now: what exists already was skipped, and later runs take the rest.")

    async def _take_new(self, batch: ClaimingBatch, found: dict[str, Any]) -> None:
        start = self._start(found)
        await batch.take(start["pending"], self.most, resuming=True)
        if batch.total < self.most:
            async for position, page in self._pages("page", start["position"]):
                if not await batch.take(page.items, self.most - batch.total):
                    break
                if page.next_cursor in (None, position):
                    return
                if not self.step.rescan:
                    await self.transact(partial(self.hold.advance, position, page.next_cursor))
                if batch.total == self.most:
                    break
            else:
                return
        self._warn(f"It stopped at max_items ({self.most}). The next run goes on from there.")

    def _start(self, found: dict[str, Any]) -> dict[str, Any]:
        """A retry starts where its first attempt did, so that it gives the whole result."""
        journal, here = self.frame.journal, self.place.within("$start")
        digest = digest_of(self.step.tool, self.arguments)
        if earlier := journal.find(here, digest):
            return dict(earlier.detail["state"])
        journal.record(here, "cursor", DONE, digest=digest, detail={"state": found})
        return found

    async def _pages(self, name: str, position: Any) -> AsyncIterator[tuple[Any, Page]]:
        """Each page with the cursor that it was read at, until one says that nothing is left."""
        step, seen, empty = self.step, set(), 0
        position = None if step.rescan else position
        for number in range(1, max(MAX_PAGES, self.most) + 1):
            seen.add(digest_of(position))
            here = self.place.within(f"{name} {number}")
            page = await read_page(step, self.frame, here, self.arguments, position)
            yield position, page
            empty = 0 if page.items else empty + 1
            if empty == _EMPTY_PAGES or page.next_cursor in (None, position):
                return
            if digest_of(position := page.next_cursor) in seen:
                raise endless(step.tool, "gave the same cursor twice")
        raise endless(step.tool, f"still had more after {len(seen):,} pages")

    def _warn(self, message: str) -> None:
        self.frame.journal.warn(self.place, message)
