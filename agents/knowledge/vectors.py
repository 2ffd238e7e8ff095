"""Ranking by embeddings. Sign bits in memory pick candidates, and whole vectors order those."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from heapq import nlargest, nsmallest

from agents.knowledge.models import Edition, Vector
from agents.similarity import as_bytes, cosines, differences, sign_bits

_CANDIDATES = 400
_KEPT_BYTES = 256 * 2**20
_signs: OrderedDict[tuple[int, str, object], bytes] = OrderedDict()
_loading = threading.Lock()


def row_for(passage_id: int, numbers: Sequence[float]) -> Vector:
    return Vector(passage_id=passage_id, signs=sign_bits(numbers), numbers=as_bytes([numbers]))


def nearest(editions: Sequence[Edition], numbers: Sequence[float], limit: int) -> list[int]:
    """Passage ids. The editions must be wholly embedded, by the model that made `numbers`."""
    bits, candidates = sign_bits(numbers), list[tuple[float, int]]()
    for edition in editions:
        if len(signs := _signs_of(edition)) == len(bits) * edition.passages:
            apart = differences(bits, signs)
            closest = nsmallest(_CANDIDATES, range(len(apart)), key=apart.__getitem__)
            candidates += [(apart[at], edition.first_id + at) for at in closest]
    ids = [id for _, id in nsmallest(_CANDIDATES, candidates)]
    rows = Vector.objects.filter(pk__in=ids).values_list("pk", "numbers")
    fitting = {id: data for id, data in rows if len(data) == 2 * len(numbers)}
    alike = dict(zip(fitting, cosines(numbers, b"".join(fitting.values())), strict=True))
    return nlargest(limit, alike, key=alike.__getitem__)


def _signs_of(edition: Edition) -> bytes:
    """Those of each passage, end to end."""
    key = edition.id, edition.embedding_model, edition.embedding_run
    with _loading:
        if key not in _signs:
            rows = Vector.objects.filter(pk__gte=edition.id_range[0], pk__lte=edition.id_range[1])
            _signs[key] = b"".join(rows.order_by("pk").values_list("signs", flat=True).iterator())
            while len(_signs) > 1 and sum(map(len, _signs.values())) > _KEPT_BYTES:
                _signs.popitem(last=False)
        _signs.move_to_end(key)
        return _signs[key]
