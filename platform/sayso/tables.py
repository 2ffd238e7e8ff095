"""Reading CSV files and Excel workbooks as people save them. Nothing here needs Django."""

import csv
import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from sayso import archives
from sayso.apart import read_apart
from sayso.errors import Invalid, TooLarge

CSV_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
MAX_ROWS = 500_000
MAX_CELLS = 10_000_000
MAX_CHARACTERS = 100_000_000
MAX_LINE_LENGTH = 1_000_000
MAX_UNPACKED_BYTES = 256 * 2**20
_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 50
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?[ \t]*(?=[\r\n])')


class Row(NamedTuple):
    number: int
    """As a spreadsheet program shows it, from 1."""
    cells: list[str]


@dataclass(frozen=True)
class Table:
    sheet: str
    """Empty for a CSV file."""
    titles: list[str]
    """The lines above the header."""
    header: list[str]
    rows: list[Row]
    """Without the empty ones. Each has as many cells as the header."""


def read_tables(filename: str, content: bytes) -> list[Table]:
    """One table for each sheet that holds anything. Every cell is text; dates are ISO 8601."""
    if PurePath(filename).suffix.lower() in WORKBOOK_SUFFIXES:
        return read_apart(tables_in, filename, content)
    return tables_in(filename, content)


def tables_in(filename: str, content: bytes) -> list[Table]:
    """As `read_tables`, but in this process, whose memory a small workbook could use up."""
    suffix = PurePath(filename).suffix.lower()
    sheets: Iterable[tuple[str, Iterable[Sequence[str]]]]
    if suffix in WORKBOOK_SUFFIXES:
        sheets = _sheets(content)
    elif suffix in (*CSV_SUFFIXES, ".txt"):
        sheets = [("", _csv_rows(decode(content)))]
    else:
        raise Invalid(f"{filename[:200]} is not a table. Save it as CSV or XLSX.")
    room = _Room()
    return [table for name, rows in sheets if (table := _table(name, rows, room))]


def decode(content: bytes) -> str:
    """The text of a file, whatever its encoding."""
    import chardet

    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    try:
        if encoding is None or "\0" in (text := content.decode(encoding)):
            raise UnicodeError
    except UnicodeError:
        raise Invalid("The file is not text, or mixes encodings. Save it as UTF-8.") from None
    return text.removeprefix("\ufeff")


def _csv_rows(text: str) -> Iterator[list[str]]:
    if declared := _DECLARED_DELIMITER.match(text):
        text, delimiter = text[declared.end() :], declared[1]
    else:
        sample = text[:100_000]
        delimiter = max(_DELIMITERS, key=lambda each: _evenness(sample, each))
    rows = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in rows:
            # An open quote swallows every row after it, which must not pass for one long cell.
            if rows.line_num > line and row and not text.rstrip().endswith('"'):
                last = row[-1].replace('"', '""')
                if text.endswith(f'"{last}'):
                    raise csv.Error("a quote is never closed")
            yield row
            line = rows.line_num + 1
    except csv.Error as error:
        raise Invalid(f"Line {line} cannot be read: {error}. Check its quotes.") from None


def _lines(text: str) -> Iterator[str]:
    for number, line in enumerate(StringIO(text, newline=""), 1):
        if len(line) > MAX_LINE_LENGTH:
            raise TooLarge(f"Line {number} is past the limit of {MAX_LINE_LENGTH:,} characters.")
        yield line


def _evenness(sample: str, delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter splits alike, and into how many cells."""
    rows = csv.reader(StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _sheets(content: bytes) -> Iterator[tuple[str, Iterable[list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    if content.startswith(b"PK"):
        archives.check_size(content, MAX_UNPACKED_BYTES)
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(content))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            # A sheet is a full grid, so one stray cell far away makes it vast.
            if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
                raise _too_many_cells()
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            yield name, ([_cell_text(cell) for cell in row] for row in rows)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise _too_many_cells() from None
        raise Invalid(f"The workbook cannot be read: {error}. Save it again as XLSX.") from None


def _too_many_rows() -> TooLarge:
    return TooLarge(f"The file has more than the limit of {MAX_ROWS:,} rows. Split it.")


def _too_many_cells() -> TooLarge:
    return TooLarge(
        f"The table spans more than the limit of {MAX_CELLS:,} cells. "
        "Split it, or clear stray cells far from the rest."
    )


def _cell_text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            # The digits that Excel itself shows, so 0.1 + 0.2 is 0.3.
            return str(int(cell)) if cell.is_integer() else f"{cell:.15g}"
        case datetime.date() | datetime.time():
            return cell.isoformat().removesuffix("T00:00:00")
    # An error, such as #N/A, reads as it does in a CSV file, and does not pass for an empty cell.
    return str(getattr(cell, "value", cell))


@dataclass
class _Room:
    """What is left for a file's other sheets."""

    cells: int = MAX_CELLS
    characters: int = MAX_CHARACTERS


def _table(sheet: str, lines: Iterable[Sequence[str]], room: _Room) -> Table | None:
    rows, width = [], 0
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
            width = max(width, len(cells))
            # A workbook stores a text once, however many cells show it.
            room.characters -= sum(map(len, cells))
            if room.characters < 0:
                raise TooLarge(f"The cells hold more than {MAX_CHARACTERS:,} characters. Split it.")
            if len(rows) * width > room.cells:
                raise _too_many_cells()
            if len(rows) > MAX_ROWS + _SAMPLE_ROWS:
                raise _too_many_rows()
    room.cells -= len(rows) * width
    if not rows:
        return None
    # A title fills a cell or two, and the header most of the columns.
    filled = [sum(map(bool, row.cells)) for row in rows[:_SAMPLE_ROWS]]
    start = next(index for index, count in enumerate(filled) if count * 2 > max(filled))
    if len(rows) - start - 1 > MAX_ROWS:
        raise _too_many_rows()
    titles = [" ".join(filter(None, row.cells)) for row in rows[:start]]
    for row in rows[start:]:
        row.cells.extend([""] * (width - len(row.cells)))
    return Table(sheet, titles, rows[start].cells, rows[start + 1 :])
