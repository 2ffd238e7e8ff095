"""A list of objects as a table: for a page, and for a spreadsheet."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from sayso.spreadsheets import as_text

# Objects with more keys than this between them have too little in common to be a table.
MOST_COLUMNS = 100


@dataclass(frozen=True)
class Table:
    columns: list[str]
    records: list[dict[str, Any]]

    def rows(self, start: int = 0, count: int | None = None) -> Iterator[list[str]]:
        for record in self.records[start : None if count is None else start + count]:
            yield [cell_text(record.get(column)) for column in self.columns]


def table_of(value: Any) -> Table | None:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return None
    columns = list(dict.fromkeys(key for record in value for key in record))
    return Table(columns, value) if 0 < len(columns) <= MOST_COLUMNS else None


def cell_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def csv_response(filename: str) -> HttpResponse:
    """A download to write the rows to."""
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = content_disposition_header(True, filename) or ""
    response.write("\N{ZERO WIDTH NO-BREAK SPACE}")  # Excel reads UTF-8 only after this mark.
    return response


def csv_download(table: Table, filename: str) -> HttpResponse:
    response = csv_response(filename)
    writer = csv.writer(response)
    writer.writerow(_inert(table.columns))
    writer.writerows(_inert(map(record.get, table.columns)) for record in table.records)
    return response


def _inert(values: Iterable[Any]) -> Iterator[str]:
    """Only text is guarded, so that a negative number stays a number."""
    return (as_text(value) if isinstance(value, str) else cell_text(value) for value in values)
