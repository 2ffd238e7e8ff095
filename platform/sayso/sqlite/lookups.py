"""Lookups that would give other results on SQLite than on PostgreSQL."""

import json
from typing import Any

from django.db.models.lookups import IContains, In

_MOST_PARAMETERS = 10_000  # A whole statement may have 32,766.


def _in_any_alphabet(self: IContains, compiler: Any, connection: Any) -> tuple[str, Any]:
    """SQLite's LIKE ignores the case of A to Z only."""
    if not isinstance(self.rhs, str) or self.rhs.isascii():
        return self.as_sql(compiler, connection)
    column, parameters = self.process_lhs(compiler, connection)
    return f"{column} GLOB %s", [*parameters, f"*{''.join(map(_either_case, self.rhs))}*"]


def _either_case(letter: str) -> str:
    forms = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    alike = "".join(sorted(form for form in forms if len(form) == 1))
    return f"[{alike}]" if len(alike) > 1 or letter in "*?[" else letter


def _of_any_length(self: "In[Any]", compiler: Any, connection: Any) -> tuple[str, Any]:
    sql, parameters = self.as_sql(compiler, connection)
    if len(parameters) <= _MOST_PARAMETERS or not self.rhs_is_direct_value():
        return sql, parameters
    column, _, marks = sql.rpartition(" IN ")
    count = marks.count("%s")
    sql = f"{column} IN (SELECT value FROM json_each(%s))"
    return sql, [*parameters[:-count], json.dumps(parameters[-count:])]


def install() -> None:
    """Django prefers a lookup's `as_sqlite`, which its subclasses for relations inherit too."""
    IContains.as_sqlite = _in_any_alphabet  # type: ignore[attr-defined]
    In.as_sqlite = _of_any_length  # type: ignore[attr-defined]
