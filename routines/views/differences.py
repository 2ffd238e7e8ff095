"""What differs between two sets of settings, word by word."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import Any

from routines.language import as_text
from routines.language.wording import Piece, condition_in_words, spaced

_LABELS = {
    "as": "Name of an item",
    "concurrency": "Items at a time",
    "if": "Test",
    "inputs": "Input",
    "max_calls": "Agent calls, at most",
    "max_failures": "Failed items, at most",
    "max_items": "Items, at most",
    "max_iterations": "Passes, at most",
    "max_turns": "Turns for a task, at most",
    "once": "Not again within",
    "on_error": "If it fails",
    "output": "Form of the reply",
    "timeout": "Time limit",
    "with": "",
}
_CONTEXT_WORDS = 8
# Comparing takes time by the square of this. The diff of the whole text has no such limit.
_MOST_WORDS = 400


@dataclass(frozen=True)
class Difference:
    label: str
    pieces: list[Piece]
    """Of the kinds `added` and `removed`, among a few words that stay."""


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Difference]:
    was, now = dict(_flattened(old)), dict(_flattened(new))
    return [
        Difference(_label(path), reworded(_said(was, path), _said(now, path)))
        for path in {**now, **was}
        if repr(was.get(path, {})) != repr(now.get(path, {}))
    ]


def reworded(before: str, after: str) -> list[Piece]:
    """The words that went and came, with a few on either side."""
    old, new = (re.findall(r"\S+\s*", text.strip() + " ") for text in (before, after))
    # One word more than is shown stays at each end, so that the cut is marked.
    start = max(_shared(old, new) - _CONTEXT_WORDS - 1, 0)
    end = max(_shared(old[start:][::-1], new[start:][::-1]) - 2 * _CONTEXT_WORDS - 2, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) > _MOST_WORDS:
        return [Piece("Too long to compare here. The whole text shows the difference.")]
    matcher = SequenceMatcher(None, [w.strip() for w in old], [w.strip() for w in new], False)
    pieces = []
    for group in matcher.get_grouped_opcodes(_CONTEXT_WORDS):
        pieces += [Piece("… ")] if group[0][1] else []
        for tag, i, j, k, m in group:
            if tag != "equal":
                pieces.append(Piece("".join(old[i:j]), "removed"))
            pieces.append(Piece("".join(new[k:m]), "" if tag == "equal" else "added"))
        is_cut = group[-1][2] < len(old)
    if not pieces:
        return [Piece("Only in its spacing or its type. The whole text shows the difference.")]
    return [piece for piece in (*pieces, Piece("…" * is_cut)) if piece.text]


def _shared(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(eq, old, new)))


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping) and (not path or (value and path != ("output",))):
        for key, each in value.items():
            yield from _flattened(each, (*path, key))
    else:
        yield path, value


def _label(path: tuple[str, ...]) -> str:
    said = " ".join([_LABELS.get(path[0], spaced(path[0])), *map(spaced, path[1:])]).strip()
    return said[:1].upper() + said[1:] or "Arguments"


def _said(values: Mapping[tuple[str, ...], Any], path: tuple[str, ...]) -> str:
    text = as_text(values[path]) if path in values else ""
    return (path in (("if",), ("until",)) and condition_in_words(text)) or text
