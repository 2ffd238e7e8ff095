"""Results and refusals, as people read them."""

import json
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any
from unicodedata import east_asian_width

from sayso.cli.api import Json

WIDEST_CELL = 60
# Which columns a narrow terminal keeps, after the first. The rest rank 4.
RANKS = {"name": 0, "status": 0, "routine_id": 1, "created_at": 2, "error": 3, "url": 5}
PROSE, NARROWEST_PROSE = {"description", "error", "text", "title"}, 20
INSTANT = re.compile(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
# A terminal would obey these, and results hold other people's text.
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def result_text(result: Json, file: str | None) -> str:
    return harmless("\n".join(_result_lines(result, file))) or "Done."


def refusal_text(error: Json, file: str | None) -> str:
    problems = [_problem(problem, file) for problem in error["problems"]]
    # The message of a lone problem is often the whole error, and is not worth saying twice.
    if len(problems) == 1 and problems[0].endswith(error["message"]):
        return harmless(f"sayso: {problems[0]}")
    return harmless("\n".join([f"sayso: {error['message']}", *problems]))


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(_padded, row, widths)).rstrip() for row in rows)


def width_of(text: str) -> int:
    """On a terminal, where East Asian letters and emoji take two places."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def _result_lines(result: Json, file: str | None) -> Iterator[str]:
    for name, value in result.items():
        if name in ("problems", "warnings", "blockers") and isinstance(value, list):
            label = "warning: " if name == "warnings" else ""
            yield from (_problem(problem, file, label) for problem in value)
        elif name == "items":
            yield _table(value) if value else "Nothing found."
        elif name == "next_cursor":
            if value:
                yield f"There are more: add --cursor={value}"
        elif value not in (None, [], {}):
            yield from _field(name, value)


def _field(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        block = json.dumps(value, indent=2, ensure_ascii=False)
    elif isinstance(value, list) and all(isinstance(row, dict) for row in value):
        block = _table(value)
    elif isinstance(value, list) and any(" " in _inline(entry) for entry in value):
        block = "\n".join(f"- {_inline(entry)}" for entry in value)
    else:
        block = _inline(value)
    if "\n" in block:
        yield f"{name}:"
        yield from (f"  {line}" for line in block.splitlines())
    else:
        yield f"{name}: {block}"


def _problem(problem: Json | str, file: str | None, label: str = "") -> str:
    """FILE:LINE: path: message hint, which editors and CI logs turn into a link."""
    if isinstance(problem, str):
        return label + problem
    line = problem.get("line")
    place = (f"{file}:{line}" if line else file) if file else line and f"line {line}"
    text = " ".join(filter(None, [problem["message"], problem.get("hint")]))
    return ": ".join(filter(None, [place, label.rstrip(": "), problem.get("path"), text]))


def _table(rows: list[Any]) -> str:
    if not all(isinstance(row, dict) for row in rows):
        return "\n".join(map(_inline, rows))
    names = list(dict.fromkeys(name for row in rows for name in row))
    if not sys.stdout.isatty():
        return _grid(rows, dict.fromkeys(names, WIDEST_CELL))
    names = [name for name in names if any(row.get(name) not in (None, "", [], {}) for row in rows)]
    widths: dict[str, int] = {}
    room = shutil.get_terminal_size().columns
    for name in sorted(names, key=lambda name: -1 if name == names[0] else RANKS.get(name, 4)):
        width = max(len(name), *(width_of(_cell(row.get(name))) for row in rows))
        if name in PROSE and room >= NARROWEST_PROSE:
            width = min(width, room)
        if width <= room or not widths:
            widths[name] = width
            room -= width + 2
    grid = _grid(rows, {name: widths[name] for name in names if name in widths})
    hidden = ", ".join(name for name in names if name not in widths)
    return grid + (hidden and f"\nNo room for: {hidden}. --json shows everything.")


def _grid(rows: list[Json], widths: dict[str, int]) -> str:
    cells = [[_cell(row.get(name), width) for name, width in widths.items()] for row in rows]
    return columns([[name.upper() for name in widths], *cells])


def _cell(value: Any, width: int = WIDEST_CELL) -> str:
    if isinstance(value, dict) and "message" in value:
        value = value["message"]
    elif isinstance(value, str) and INSTANT.fullmatch(value):
        with suppress(ValueError):
            value = f"{datetime.fromisoformat(value).astimezone():%Y-%m-%d %H:%M %Z}"
    text = " ".join(_inline(value).split())
    if width_of(text[: width + 1]) <= width:
        return text
    text = text[: width - 3]
    while width_of(text) > width - 3:
        text = text[:-1]
    return f"{text}..."


def _inline(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_inline, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def harmless(text: str) -> str:
    return CONTROLS.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
