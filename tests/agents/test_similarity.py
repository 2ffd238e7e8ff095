import pytest

from agents.guidance.vectors import Vectors
from agents.similarity import as_bytes, differences, sign_bits


def test_vectors_are_stored_as_earlier_releases_stored_them():
    assert as_bytes([[0, -7], [0, 0]]).hex() == "000000bc00000000"
    assert sign_bits([1, -1, 0, 2]).hex() == "9000000000000000"


def test_signs_differ_by_their_bits():
    stored = b"".join(map(sign_bits, ([1, 1, 1], [1, -1, 1], [-1, -1, -1])))

    assert differences(sign_bits([1, 1, 1]), stored) == [0, 1, 3]


def test_an_entry_is_as_like_as_its_nearest_phrasing():
    entries = Vectors([as_bytes([[0, 1], [3, 4]]), as_bytes([[-1, 0]])])

    assert entries.likeness([10, 0]) == pytest.approx([0.6, -1], abs=0.001)
    assert entries.likeness([1, 0, 0]) == []
