"""What steps were given and gave, in a form that reads well and costs a page only so much."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Case, TextField, When
from django.db.models.functions import Cast, Length, Substr
from django.db.models.lookups import LessThanOrEqual
from django.utils.text import Truncator
from pydantic_core import from_json, to_json

from sayso.dashboard.tables import Table, cell_text, table_of
from sayso.runs.models import Entry, Run

AT_ONCE = 5000  # A query takes only so many parameters.
_LONGEST_READ = 200_000
_LONGEST_SHOWN = 4000
_ROWS_SHOWN = 5
_FIELDS_SHOWN = 20
_LONGEST_CELL = 400


@dataclass
class Shown:
    """For `runs/_value.html`: a table, an object's fields, or text."""

    text: str = ""
    is_json: bool = False
    fields: list[tuple[str, str]] | None = None
    table: Table | None = None
    rows: list[list[str]] | None = None
    is_cut: bool = False


class Unread:
    """Stands for a value that is too large to read for a glance."""

    def __init__(self, start: str) -> None:
        self.start = start


def entries_at(run: Run, numbers: Iterable[int]) -> dict[int, Entry]:
    """In order. A large `value` is `Unread`."""
    text = Cast("value", TextField())
    fits: LessThanOrEqual[int] = LessThanOrEqual(Length(text), _LONGEST_READ)
    found = run.entries.filter(number__in=list(numbers)).defer("value").order_by("number")
    read = Case(
        When(fits, then=text), default=Substr(text, 1, _LONGEST_SHOWN), output_field=TextField()
    )
    entries: dict[int, Entry] = {}
    for entry in found.annotate(text=read, fits=fits):
        if entry.text is None:
            entry.value = None
        else:
            entry.value = from_json(entry.text) if entry.fits else Unread(entry.text)
        entries[entry.number] = entry
    return entries


def questions_at(run: Run, numbers: list[int]) -> dict[int, str]:
    """The text of each question that one of these rows put to a person."""
    asked = run.entries.filter(number__in=numbers, kind="ask", status=Entry.Status.WAITING)
    rows = asked.values_list("number", "detail")
    by_id = {UUID(detail["question_id"]): number for number, detail in rows if detail}
    texts = run.questions.filter(id__in=by_id).values_list("id", "text")
    return {by_id[id]: text for id, text in texts}


def shown(value: Any, most: int = _LONGEST_SHOWN) -> Shown:
    if isinstance(value, Unread):
        return Shown(value.start, is_cut=True)
    table, fields = taken_apart(value)
    if table:
        rows = [[glance(cell, _LONGEST_CELL) for cell in row] for row in table.rows(0, _ROWS_SHOWN)]
        return Shown(table=table, rows=rows, fields=[(n, glance(text)) for n, text in fields])
    if fields and sum(len(text) for _, text in fields) <= most:
        return Shown(fields=fields)
    is_json = not isinstance(value, str)
    text = to_json(value, indent=2).decode() if is_json else value
    return Shown(text[:most], is_json, is_cut=len(text) > most)


def taken_apart(value: Any) -> tuple[Table | None, list[tuple[str, str]]]:
    """A list as a table, and a plain object as fields. An object around one list is both."""
    if isinstance(value, list) and value:
        return table_of(value) or Table(["value"], [{"value": each} for each in value]), []
    if not isinstance(value, dict) or len(value) > _FIELDS_SHOWN:
        return None, []
    nested = [name for name, each in value.items() if each and isinstance(each, dict | list)]
    table = table_of(value[nested[0]]) if len(nested) == 1 else None
    if nested and table is None:
        return None, []
    return table, [(name, cell_text(each)) for name, each in value.items() if name not in nested]


def glance(value: Any, most: int = 160) -> str:
    """For a cell of a table."""
    if isinstance(value, Unread):
        value = value.start
    elif isinstance(value, dict):
        value = " · ".join(f"{name}: {cell_text(each)}" for name, each in value.items())
    return Truncator(cell_text(value)[: most + 1]).chars(most)
