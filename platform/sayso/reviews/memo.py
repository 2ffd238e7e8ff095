"""Keeping what is worked out from revisions, which never change.

A review of a thousand routines takes seconds to work out, and must be worked out under the lock.
So it is worked out ahead, without the lock, into a `Memo`. The pass under the lock reads all its
rows afresh, and takes from the memo only what it would have computed just the same. That holds as
long as a `Kept` key names everything that its value depends on.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
_in_use: ContextVar[dict[Any, Any] | None] = ContextVar("memo", default=None)


class Memo:
    """While it is in use, no `Kept` forgets anything."""

    def __init__(self) -> None:
        self._values: dict[Any, Any] = {}

    @classmethod
    def of(cls, work: Callable[[], object]) -> "Memo":
        memo = cls()
        with memo.in_use():
            work()
        return memo

    @contextmanager
    def in_use(self) -> Iterator[None]:
        token = _in_use.set(self._values if (outer := _in_use.get()) is None else outer)
        try:
            yield
        finally:
            _in_use.reset(token)


class Kept(Generic[K, V]):
    """The values that were used last. None is not a value."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._values: OrderedDict[K, V] = OrderedDict()

    def find(self, key: K) -> V | None:
        memo = _in_use.get()
        found: V | None = None if memo is None else memo.get((self, key))
        if found is None and (found := self._values.get(key)) is not None:
            self.put(key, found)
        return found

    def put(self, key: K, value: V) -> V:
        if (memo := _in_use.get()) is not None:
            memo[self, key] = value
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._most:
                self._values.popitem(last=False)
        return value

    def get(self, key: K, work_out: Callable[[], V]) -> V:
        found = self.find(key)
        return self.put(key, work_out()) if found is None else found


def kept(most: int) -> Callable[[Callable[[K], V]], Callable[[K], V]]:
    """As `lru_cache`, for a function of one argument."""

    def decorate(function: Callable[[K], V]) -> Callable[[K], V]:
        values: Kept[K, V] = Kept(most)
        return lambda key: values.get(key, partial(function, key))

    return decorate
