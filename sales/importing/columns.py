"""What each column of a file holds."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sales.contacts import is_email, searchable
from sayso.errors import Invalid, did_you_mean
from sayso.spreadsheets import from_text
from sayso.tables import Table

Target = Literal[
    "name", "first_name", "last_name", "email", "phone", "external_id", "stage", "tags", "notes",
    "last_activity_at", "opted_out", "sayso_id", "field", "text", "skip",
]  # fmt: skip
"""A `field` is a custom one, whose dates are read. `text` is one that is kept as it is written."""
IDENTIFYING = ("sayso_id", "external_id", "email", "phone")
FIELD_PREFIX = "fields."

# The likeliest first, since that one is taken when a file has several.
_HEADINGS: dict[Target, str] = {
    "sayso_id": "sayso id",
    "name": "name, full name, client name, customer name, contact name, display name, client, "
    "customer, contact, nom complet, nombre, nome, naam, ПІБ, ФИО",
    "first_name": "first name, given name, forename, vorname, prénom, ім'я, имя",
    "last_name": "last name, surname, family name, nachname, nom, apellido, apellidos, cognome, "
    "прізвище, фамилия",
    "email": "email, email address, mail, primary email, client email, customer email, contact "
    "email, work email, email 1, email 1 value, email adresse, adresse email, courriel, correo, "
    "correo electrónico, пошта, електронна пошта, почта",
    "phone": "phone, phone number, phone no, telephone, telephone number, tel, tel no, primary "
    "phone, client phone, customer phone, contact phone, mobile, mobile phone, mobile number, "
    "cell, cell phone, work phone, phone 1, phone 1 value, telefon, telefonnummer, teléfono, "
    "telefone, telefoon, телефон, номер телефону",
    "external_id": "external id, client id, customer id, contact id, customer number, customer no, "
    "client number, record id, id, kundennummer",
    "stage": "stage, pipeline stage, deal stage, lifecycle stage",
    "tags": "tags, tag, labels",
    "notes": "notes, note, comments, comment, remarks",
    "last_activity_at": "last activity at, last activity, last activity date, last active, last "
    "contact, last contacted, last contact date, last seen, last order, last order date, last "
    "purchase, last purchase date, last visit",
    "opted_out": "opted out, opt out, unsubscribed, do not contact",
}


@dataclass(frozen=True)
class Column:
    heading: str
    target: Target

    @property
    def field(self) -> str:
        return self.heading.removeprefix(FIELD_PREFIX)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", searchable(heading))


_KNOWN = {
    _plain(heading): (target, rank)
    for target, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split(","))
}


@lru_cache(maxsize=1000)
def heading_for(field: str) -> str:
    """A custom field's heading in an export, which an import must not take for anything else."""
    is_taken = _known(field) or _plain(field) == "createdat" or field.startswith(FIELD_PREFIX)
    return FIELD_PREFIX + field if is_taken else field


def _known(heading: str) -> tuple[Target, int] | None:
    return _KNOWN.get(_plain(heading)) or _KNOWN.get(_plain(re.sub(r"\(.*\)", "", heading)))


def match_columns(table: Table, chosen: Mapping[str, Target]) -> list[Column]:
    headings: list[str] = []
    seen = set()
    for n, heading in enumerate(from_text(" ".join(each.split())) for each in table.header):
        headings.append(f"{heading} ({n + 1})" if heading and heading in seen else heading)
        seen.add(heading)
    if unknown := chosen.keys() - headings:
        heading = min(unknown)
        hint = did_you_mean(heading, headings) or f"Its columns are: {', '.join(headings)[:500]}."
        raise Invalid.at("columns", f'The file has no column "{heading}".', hint)
    targets = {n: chosen[heading] for n, heading in enumerate(headings) if heading in chosen}
    own = [target for target in targets.values() if target in _HEADINGS]
    if twice := [target for target in own if own.count(target) > 1]:
        raise Invalid.at(
            "columns", f"Two columns are matched to {twice[0]}.", "Choose one of them."
        )
    known = [(found[1], n, found[0]) for n, each in enumerate(headings) if (found := _known(each))]
    for _, n, target in sorted(known):
        if n not in targets and target not in targets.values():
            targets[n] = target
    if "email" not in targets.values():
        free = (n for n, heading in enumerate(headings) if n not in targets and "@" not in heading)
        if len(addresses := [n for n in free if _holds_emails(table, n)]) == 1:
            targets[addresses[0]] = "email"
    is_export, columns = "sayso_id" in targets.values(), []
    for n, heading in enumerate(headings):
        is_ours = is_export and heading == "created_at"
        default: Target = "skip" if is_ours or not heading else "text" if is_export else "field"
        columns.append(Column(heading, targets.get(n, default)))
    return columns


def by_heading(columns: list[Column]) -> dict[str, Target]:
    return {column.heading: column.target for column in columns if column.heading}


def identifies(columns: list[Column]) -> bool:
    return any(column.target in IDENTIFYING for column in columns)


def _holds_emails(table: Table, n: int) -> bool:
    """Mostly different ones, unlike a column of the colleagues who look after each client."""
    cells = [row.cells[n] for row in table.rows[:200] if row.cells[n]]
    return len(set(filter(is_email, cells))) > 0.8 * len(cells)
