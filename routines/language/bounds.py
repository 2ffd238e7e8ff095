"""The most that some steps can do, and how that adds up."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from routines.language.limits import MAX_BOUND


@dataclass(frozen=True)
class Bound:
    """Agent calls in all (None: no bound is known) and at once, and the effects."""

    calls: int | None = 0
    concurrency: int = 0
    effects: frozenset[str] = frozenset()

    def repeated(self, times: int | None, at_once: int = 1) -> "Bound":
        if times == 0 or self.calls == 0:
            return Bound(effects=self.effects)
        calls = None if times is None or self.calls is None else self.calls * times
        return _capped(calls, self.concurrency * min(at_once, times or at_once), self.effects)


def in_sequence(bounds: Iterable[Bound]) -> Bound:
    return _combined(bounds, calls=sum, concurrency=max)


def in_parallel(bounds: Iterable[Bound]) -> Bound:
    return _combined(bounds, calls=sum, concurrency=sum)


def largest(bounds: Iterable[Bound]) -> Bound:
    return _combined(bounds, calls=max, concurrency=max)


def _combined(
    bounds: Iterable[Bound],
    calls: Callable[[list[int]], int],
    concurrency: Callable[[list[int]], int],
) -> Bound:
    every = [Bound(), *bounds]
    known = [bound.calls for bound in every if bound.calls is not None]
    return _capped(
        calls(known) if len(known) == len(every) else None,
        concurrency([bound.concurrency for bound in every]),
        frozenset(effect for bound in every for effect in bound.effects),
    )


def _capped(calls: int | None, concurrency: int, effects: frozenset[str]) -> Bound:
    known = calls is not None and calls <= MAX_BOUND
    return Bound(calls if known else None, min(concurrency, MAX_BOUND), effects)
