"""How like a question is to each Q&A entry, by the nearest of its phrasings."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

from agents.similarity import cosines


class Vectors:
    def __init__(self, entries: Sequence[bytes]) -> None:
        self._numbers = b"".join(entries)
        self._bounds = [0, *accumulate(map(len, entries))]

    def likeness(self, query: Sequence[float]) -> list[float]:
        """Empty if the query's vector is of another size than theirs."""
        size = 2 * len(query)
        if any(bound % size for bound in self._bounds):
            return []
        each = cosines(query, self._numbers)
        return [max(each[start // size : end // size]) for start, end in pairwise(self._bounds)]
