"""Names, references, tests and lengths of time as a person would say them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from routines.language.durations import format_duration
from routines.language.references import BRACED, split_path
from routines.language.templates import as_text

_UNITS = {"d": "day", "h": "hour", "m": "minute", "s": "second", "ms": "millisecond"}
_ROOTS = {
    "previous": "the previous result",
    "input": "the input",
    "index": "its position",
    "iteration": "the pass number",
}
_OF_RUN = {"due_at": "when the run was due", "since": "when it last ran", "id": "the run's id"}
_COMPARISONS = {
    "==": "is",
    "!=": "is not",
    ">=": "is at least",
    "<=": "is at most",
    ">": "is more than",
    "<": "is less than",
    "in": "is among",
}
_METHODS = {"contains": "contains", "startsWith": "starts with", "endsWith": "ends with"}
_REFERENCE = re.compile(rf"(?<!\\)(?:{BRACED})")
_TEXT = r""""[^"\\]*"|'[^'\\]*'"""
# In an expression a hyphen subtracts, so only a quoted key may hold one.
_PATH = rf"[A-Za-z_]\w*(?:\.\w+|\[(?:\d+|{_TEXT})\])*"
_OPERAND = rf"{_TEXT}|-?\d+(?:\.\d+)?|size\({_PATH}\)|{_PATH}"


class Piece(NamedTuple):
    """Part of a text. `kind` is empty, `blank` (filled in at run time), `label` or `code`."""

    text: str
    kind: str = ""


class Words(NamedTuple):
    """What a step does, and the text that it does it with."""

    summary: str
    excerpt: Sequence[Piece] = ()


def spaced(name: str) -> str:
    return re.sub(r"[_-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower() or name


def tool_in_words(full_name: str) -> str:
    connector, _, tool = full_name.partition(".")
    return f"“{spaced(tool).capitalize()}” in {connector}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(words: list[str], most: int = 4, total: int = 0) -> str:
    """`total` also counts those that have no word."""
    if (total := total or len(words)) > min(most, len(words)):
        words = words[: most - 1]
        words.append(f"{total - len(words):,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def length_in_words(seconds: float) -> str:
    parts = re.findall(r"(\d+)([a-z]+)", format_duration(seconds))
    return " ".join(counted(int(count), _UNITS[unit]) for count, unit in parts)


def reference_in_words(reference: str) -> str:
    root, *path = map(str, split_path(reference))
    whole = _ROOTS.get(root, f"the {spaced(root)}")
    if root == "run" and len(path) == 1 and path[0] in _OF_RUN:
        return _OF_RUN[path[0]]
    if root in ("steps", "failures") and path:
        step = f"“{spaced(path.pop(0)).capitalize()}”"
        if root == "failures":
            whole = f"the failed items of {step}"
        else:
            whole = step if path else f"the result of {step}"
    if not path:
        return whole
    field = " ".join(f"[{key}]" if key.lstrip("-").isdigit() else spaced(key) for key in path)
    if root == "input":
        return f"the input “{field}”"
    return f"the {field} from {whole}" if root in ("steps", "previous") else f"{whole}'s {field}"


def pieces_of(source: Any) -> list[Piece]:
    """A template, with its references as blanks. A mapping is a line for each entry."""
    if not isinstance(source, dict):
        return _blanked(source)
    return [
        piece
        for key, value in source.items()
        for piece in (
            Piece(f"{spaced(key).capitalize()}: ", "label"),
            *_blanked(value),
            Piece("\n"),
        )
    ][:-1]


def _blanked(source: Any) -> list[Piece]:
    text, pieces, position = " ".join(as_text(source).split()), [], 0
    for match in _REFERENCE.finditer(text):
        said = reference_in_words(match["double"] or match["single"]).removeprefix("the ")
        pieces += [Piece(text[position : match.start()]), Piece(said, "blank")]
        position = match.end()
    return [piece for piece in (*pieces, Piece(text[position:])) if piece.text]


def shortened(pieces: Sequence[Piece], room: int) -> list[Piece]:
    for index, piece in enumerate(pieces):
        if len(piece.text) > room:
            cut = Piece(piece.text[:room].rstrip(), piece.kind)
            return [*pieces[:index], *([cut] if piece.kind in ("", "code") else []), Piece("…")]
        room -= len(piece.text)
    return list(pieces)


def selector_in_words(source: str) -> str | None:

    return reference_in_words(source) if re.fullmatch(_PATH, source) else None


def condition_in_words(source: str) -> str | None:
    """None unless all of it can be said exactly, since an owner approves what this says."""
    parts = re.split(r"\s*(&&|\|\|)\s*", source.strip())
    clauses, joins = list(map(_clause, parts[::2])), set(parts[1::2])
    if len(joins) > 1 or not all(clauses):
        return None
    return (" or " if "||" in joins else " and ").join(filter(None, clauses))


def words_of_test(lead: str, source: str) -> Words:
    """A test that cannot be said is shown as it is written."""
    if said := condition_in_words(source):
        return Words(f"{lead} {said}")
    return Words(f"{lead} this holds", [Piece(source, "code")])


def _clause(source: str) -> str | None:
    if match := re.fullmatch(rf"size\(({_PATH})\) *(>|!=|==) *0", source):
        return f"{_operand(match[1])} is {'empty' if match[2] == '==' else 'not empty'}"
    if match := re.fullmatch(rf"({_OPERAND}) *([=!<>]=|[<>]|\bin\b) *({_OPERAND})", source):
        return f"{_operand(match[1])} {_COMPARISONS[match[2]]} {_operand(match[3])}"
    if match := re.fullmatch(rf"({_PATH})\.({'|'.join(_METHODS)})\(({_OPERAND})\)", source):
        return f"{_operand(match[1])} {_METHODS[match[2]]} {_operand(match[3])}"
    if match := re.fullmatch(rf"(!?)has\(({_PATH})\)", source):
        return f"{_operand(match[2])} is {'missing' if match[1] else 'present'}"
    if match := re.fullmatch(rf"(!?)({_PATH})", source):
        return f"{_operand(match[2])} is {'false' if match[1] else 'true'}"
    return None


def _operand(source: str) -> str:
    if source[0] in "\"'":
        return f"“{source[1:-1]}”"
    if source.startswith("size("):
        return f"the size of {reference_in_words(source[5:-1])}"
    if source in ("true", "false", "null") or not re.fullmatch(_PATH, source):
        return "nothing" if source == "null" else source
    return reference_in_words(source)
