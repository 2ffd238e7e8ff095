"""Embeddings as they are stored, of unit length and in half precision, and how alike they are."""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import Any

import simsimd


def as_bytes(vectors: Iterable[Sequence[float]]) -> bytes:
    return b"".join(map(_halves, vectors))


def _halves(vector: Sequence[float]) -> bytes:
    length = math.hypot(*vector) or 1
    return struct.pack(f"<{len(vector)}e", *[number / length for number in vector])


def sign_bits(vector: Sequence[float]) -> bytes:
    """Filled up to whole words of 64 bits."""
    digits = "".join(["1" if number > 0 else "0" for number in vector]) + "0" * (-len(vector) % 64)
    return int(digits, 2).to_bytes(len(digits) // 8)


def cosines(query: Sequence[float], stored: bytes) -> list[float]:
    """With each of the vectors that lie end to end in `stored`."""
    return _compare(_halves(query), stored, "H", "dot", "float16")


def differences(signs: bytes, stored: bytes) -> list[float]:
    """In how many bits `signs` differs from each of those that lie end to end in `stored`."""
    return _compare(signs, stored, "B", "hamming", "bin8")


def _compare(one: bytes, many: bytes, item: Any, metric: Any, dtype: Any) -> list[float]:
    if not many:
        return []
    width = len(one) // struct.calcsize(item)
    rows: Any = [
        memoryview(each).cast(item, (len(each) // len(one), width)) for each in (one, many)
    ]
    found: Any = simsimd.cdist(rows[0], rows[1], metric, dtype=dtype)
    return list(memoryview(found).cast("B").cast("d"))
