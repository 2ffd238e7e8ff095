"""A file of clients as details to upsert. Whatever needs a question is asked before any write."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, time, tzinfo
from typing import Any
from uuid import UUID

from sales.details import LONGEST, MAX_FIELDS, checked_email, checked_tags, checked_time
from sales.importing import dates
from sales.importing.columns import Column, Target, by_heading, identifies, match_columns
from sales.services.matching import keys_of
from sayso.errors import Invalid, Problem, TooLarge, did_you_mean
from sayso.spreadsheets import from_text
from sayso.tables import Row, Table, read_tables

_NOTHING = frozenset(
    ["-", "--", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "na", "nan", "null", "none", "never"]
)
_MAY_BE_NOTHING = ("email", "phone", "external_id", "last_activity_at", "opted_out")
_FLAGS = dict.fromkeys(["true", "yes", "y", "1", "x"], True) | dict.fromkeys(
    ["false", "no", "n", "0"], False
)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
_TOTAL = re.compile(r"(grand |sub ?)?totals?:?|sum:?", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))


class Rejection(Exception):
    pass


class Unmatched(Invalid):
    """No column tells the clients apart. A page offers `columns` to be matched."""

    columns: dict[str, Target]


class ClientFile:
    def __init__(
        self,
        filename: str,
        content: bytes,
        zone: tzinfo,
        *,
        sheet: str | None,
        chosen: Mapping[str, Target],
        date_order: dates.DateOrder | None,
    ) -> None:
        tables = read_tables(filename, content)
        table = _chosen_table(tables, sheet)
        self.rows, self.columns, self._zone = table.rows, match_columns(table, chosen), zone
        _require_fit(table, self.columns)
        self._width = max(n for n, column in enumerate(self.columns) if column.heading) + 1
        self._is_export = any(column.target == "sayso_id" for column in self.columns)
        self._dates = _read_dates(table, self.columns, date_order)
        self.warnings = [
            *(f'The sheet "{each.sheet}" was not read.' for each in tables if each is not table),
            *(f'A line above the headings was not read: "{title[:80]}".' for title in table.titles),
            *(
                f"Column {n + 1} has no heading, and was not read."
                for n, column in enumerate(self.columns[: self._width])
                if not column.heading and any(row.cells[n] for row in table.rows)
            ),
        ]

    def details(self, row: Row) -> dict[str, Any]:
        """An empty cell changes nothing. Raises `Rejection`."""
        if any(row.cells[self._width :]):
            raise Rejection("It has more cells than there are headings. Check its quotes.")
        if row is self.rows[-1] and not self._is_export and _is_total(row):
            raise Rejection("It looks like the total of the rows above, and not a client.")
        details: dict[str, Any] = {}
        fields = {}
        for n, (column, cell) in enumerate(zip(self.columns, row.cells, strict=True)):
            target = column.target
            if not cell or target == "skip":
                continue
            if target in ("field", "text"):
                when = self._dates[n].get(cell) if n in self._dates else None
                fields[column.field] = _iso(when) if when else from_text(cell)
            elif self._is_export or target not in _MAY_BE_NOTHING or cell.lower() not in _NOTHING:
                try:
                    details[target] = self._value(n, target, cell)
                except ValueError as error:
                    raise Rejection(f'{column.heading} is "{cell[:80]}". {error}.') from None
        return _completed(details | {"fields": fields})

    def _value(self, n: int, target: Target, cell: str) -> Any:
        if target == "last_activity_at":
            if (when := self._dates[n][cell]) is None:
                raise ValueError("This is not a date. Write it as 2024-01-31")
            return checked_time(when if when.tzinfo else when.replace(tzinfo=self._zone))
        text = from_text(cell)
        if len(text) > LONGEST.get(target, len(text)):
            raise ValueError(f"This is longer than {LONGEST[target]:,} characters")
        match target:
            case "email":
                named = re.fullmatch(r"[^<>@]*<(.+)>", text := text.translate(_INVISIBLE))
                return checked_email(named[1] if named else text.removeprefix("mailto:"))
            case "phone" | "external_id" if not self._is_export:
                if _ROUNDED.fullmatch(text):
                    raise ValueError("A spreadsheet has rounded it. Format the column as text")
                return re.sub(r'^="(.*)"$|^\'', r"\1", text.translate(_INVISIBLE))
            case "name" | "first_name" | "last_name" if not self._is_export:
                return " ".join(text.translate(_INVISIBLE).split())
            case "stage" if not self._is_export:
                return " ".join(text.split()).removesuffix(".") or text
            case "tags":
                return checked_tags([tag.strip() for tag in re.split("[,;]", text)])
            case "opted_out":
                if text.lower() not in _FLAGS:
                    raise ValueError("Write yes or no")
                return _FLAGS[text.lower()]
            case "sayso_id":
                with suppress(ValueError):
                    return UUID(text)
                raise ValueError("Leave it as it was exported, or empty")
        return text


def _is_total(row: Row) -> bool:
    """Its sum of customer numbers would otherwise pass for an external id."""
    label = next(filter(None, row.cells))
    return bool(_TOTAL.fullmatch(label)) and not any("@" in cell for cell in row.cells)


def _completed(details: dict[str, Any]) -> dict[str, Any]:
    if first_and_last := [
        details.pop(part) for part in ("first_name", "last_name") if part in details
    ]:
        whole = details.get("name", "")
        # Beside one part alone, "Name" may be the other part.
        if not whole or (len(first_and_last) == 1 and first_and_last[0] not in whole):
            details["name"] = " ".join(filter(None, [whole, *first_and_last]))
    if len(details.get("name", "")) > LONGEST["name"]:
        raise Rejection(f"The name is longer than {LONGEST['name']} characters.")
    if "sayso_id" in details:
        details["id"] = details.pop("sayso_id")
    if details.get("opted_out") is False:
        del details["opted_out"]  # An old list must not undo an opt-out.
    if not any(keys_of(details).values()):
        raise Rejection("It has no email, phone number or external id to tell the client by.")
    return details


def _iso(when: datetime) -> str:
    return (when if when.tzinfo or when.time() != time() else when.date()).isoformat()


def _chosen_table(tables: list[Table], sheet: str | None) -> Table:
    if not tables:
        raise Invalid("The file is empty.")
    if sheet:
        by_name = {table.sheet: table for table in tables}
        if sheet not in by_name:
            hint = did_you_mean(sheet, by_name) or f"Its sheets are: {', '.join(by_name)}."
            raise Invalid.at("sheet", f'The file has no sheet "{sheet}" with anything in it.', hint)
        return by_name[sheet]
    fit = [table for table in tables if identifies(match_columns(table, {}))] or tables
    if len(fit) > 1:
        names = ", ".join(f'"{table.sheet}"' for table in fit)
        message = f"Which sheet holds the clients: {names}?"
        raise Invalid.at("sheet", message, "Name it in `sheet` (--sheet NAME).")
    return fit[0]


def _require_fit(table: Table, columns: list[Column]) -> None:
    if not identifies(columns):
        headings = ", ".join(column.heading for column in columns)[:300]
        refusal = Unmatched.at(
            "columns",
            f"No heading names an email, a phone or an external id. They are: {headings}.",
            'Add a row of headings, or match one in `columns`, as in {"Reach at": "phone"}.',
        )
        refusal.columns = by_heading(columns)
        raise refusal
    if sum(column.target in ("field", "text") for column in columns) > MAX_FIELDS:
        raise TooLarge(f"A client has at most {MAX_FIELDS} custom fields. Skip some columns.")


def _read_dates(
    table: Table, columns: list[Column], said: dates.DateOrder | None
) -> dict[int, dict[str, datetime | None]]:
    """For each column of dates, what each of its cells means."""
    found = {
        n: cells
        for n, column in enumerate(columns)
        if column.target in ("last_activity_at", "field")
        and (cells := _dates_in(table, n, is_known=column.target != "field"))
    }
    shown = {n: dates.orders_shown(cells.values()) for n, cells in found.items()}
    meant = {}
    for n, cells in found.items():
        orders = {said} if said else shown[n] or set().union(*shown.values())
        order = next(iter(orders)) if len(orders) == 1 else None
        if order is None:
            for row in table.rows:
                if row.cells[n] in cells and cells[row.cells[n]].is_ambiguous:
                    raise _which_order(row, n, columns[n], cells[row.cells[n]])
        meant[n] = {
            cell: each.taken(order) or dates.from_number(cell) for cell, each in cells.items()
        }
    return meant


def _dates_in(table: Table, n: int, *, is_known: bool) -> dict[str, dates.Readings]:
    """A custom column holds dates only if it holds nothing else."""
    cells: dict[str, dates.Readings] = {}
    for row in table.rows:
        if (cell := row.cells[n]) and cell not in cells:
            cells[cell] = dates.readings(cell)
            is_filler = cell.lower() in _NOTHING or cell == table.header[n]
            if not (is_known or is_filler or any(cells[cell])):
                return {}
    return cells


def _which_order(row: Row, n: int, column: Column, both: dates.Readings) -> Invalid:
    one, other = (f"{each.day} {each:%B %Y}" for each in both if each)
    message = f'Is "{row.cells[n]}" in the column "{column.heading}" {one} or {other}?'
    hint = "Set `date_order` to day_first or month_first (--date-order day_first)."
    problem = Problem("date_order", message, hint, row.number)
    return Invalid(f"The date on line {row.number} is ambiguous. {message} {hint}", [problem])
