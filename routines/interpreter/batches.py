"""The same steps for each item, where one item's failure does not stop the others."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from routines.interpreter.frame import Frame, inside
from routines.interpreter.steps import run_steps
from routines.language import BatchStep
from sayso.errors import Failure
from sayso.runs import tombstones
from sayso.runs.fanout import FanOut
from sayso.runs.journal import DONE, FAILED, ITEM, Place, digest_of

_NAMING_FIELDS = ("name", "title", "subject", "email", "id")
_LONGEST_NAME = 200


@dataclass(slots=True)
class Item:
    index: int
    value: Any
    place: Place
    """Its key comes from the item's identity, so a retry finds its work wherever it has moved."""
    key: Any
    occurrence: int
    unidentified: Failure | None = None

    @property
    def name(self) -> str | int | None:
        """What people know it by. It is never cut, since an erasure finds only whole names."""
        value = self.value
        for each in map(value.get, _NAMING_FIELDS) if isinstance(value, dict) else (value,):
            if isinstance(each, int) or (isinstance(each, str) and 0 < len(each) <= _LONGEST_NAME):
                return each
        return None


class Batch:
    def __init__(self, step: BatchStep, frame: Frame, place: Place) -> None:
        self.step, self.frame, self.place = step, frame, place
        self.count = self.total = 0
        """How many items it has seen, and how many of them it runs."""
        self._occurrences: Counter[str] = Counter()
        self.outputs: dict[int, Any] = {}
        self.failures: dict[int, dict[str, Any]] = {}

    def identify(self, values: list[Any]) -> list[Item]:
        step, items = self.step, []
        for index, value in enumerate(values, self.count):
            if tombstones.is_in(value, self.frame.execution.run):
                # Its key may have been erased too, and then its finished work would not be found.
                self.frame.journal.warn(self.place, "An item about an erased client was left out.")
                continue
            key, failure = value, None
            if step.key:
                try:
                    key = step.key.render(self.frame.names | self._names(index, value))
                except Failure as missing:
                    failure = missing
                if key is None and step.keeps_state:
                    key, failure = value, Failure("no_key", "The item's `key` is null.")
            identity = digest_of(key)[:16]
            seen = self._occurrences[identity]
            self._occurrences[identity] += 1
            place = Place(f"{self.place.key}[{identity}#{seen}]", f"{self.place.step}[{index}]")
            items.append(Item(index, value, place, key, seen, failure))
        self.count += len(values)
        return items

    async def run(self, items: list[Item]) -> None:
        width, counter = self.step.concurrency, self.place.within("$items")
        self.total += len(items)
        counted = self.frame.journal.latest.get(counter.key)
        if counted is None or counted.detail["total"] < self.total:
            self.frame.journal.record(counter, "count", DONE, detail={"total": self.total})
        try:
            await FanOut(
                self.frame.execution, len(items), width, lambda n: self._do(items[n])
            ).run()
        finally:
            failures = [self.failures[index] for index in sorted(self.failures)]
            self.frame.names["failures"][self.step.id] = failures

    def result(self) -> list[Any]:
        if self.failures and not self.outputs:
            raise self._gave_up(
                "all_items_failed", f"Every item failed, {len(self.failures)} in all."
            )
        return [self.outputs[index] for index in sorted(self.outputs)]

    def _names(self, index: int, value: Any) -> dict[str, Any]:
        return {self.step.alias: value, "index": index, "previous": value}

    async def _do(self, item: Item) -> None:
        frame, journal = self.frame.fork(**self._names(item.index, item.value)), self.frame.journal
        shown: dict[str, Any] = {"began": time.time(), "name": item.name}
        try:
            if item.unidentified:
                raise item.unidentified
            output = await run_steps(self.step.steps, frame, inside(item.place), item.value)
        except Failure as failure:
            failure.step = failure.step or item.place.step
            error, attempt = failure.as_json(), list(frame.attempt)
            journal.note(
                item.place, ITEM, FAILED, item.value, error=error, attempt=attempt, **shown
            )
            self.failures[item.index] = {"index": item.index, "item": item.value, "error": error}
            if (most := self.step.max_failures) is not None and len(self.failures) > most:
                message = f"More items failed than max_failures ({most}) allows."
                raise self._gave_up("max_failures", message) from None
        else:
            journal.note(item.place, ITEM, DONE, **shown)
            self.outputs[item.index] = output

    def _gave_up(self, code: str, message: str) -> Failure:
        first = self.failures[min(self.failures)]["error"]
        return Failure(code, f"{message} At {first['step']}: {first['message']}", first["detail"])
