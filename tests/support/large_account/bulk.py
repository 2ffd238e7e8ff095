"""Many rows from one statement. A column is SQL over `n`, the row's number from 0."""

import time
import zlib
from uuid import uuid4

from django.db import connection

YEAR = 365 * 86400


class Sql(str):
    """An expression, as opposed to a value."""


def _either(sqlite, postgresql):
    return Sql(sqlite if connection.vendor == "sqlite" else postgresql)


def _literal(value):
    if isinstance(value, Sql):
        return value
    if value is None or isinstance(value, bool | int):
        return "NULL" if value is None else str(value).upper()
    if hasattr(value, "hex"):
        return _either(f"'{value.hex}'", f"'{value}'::uuid")
    return "'{}'".format(value.replace("'", "''"))


def text(*parts):
    return Sql(" || ".join(f"CAST({_literal(part)} AS TEXT)" for part in parts))


def among(values, by="n"):
    """Each of the values in turn."""
    cases = (f"WHEN {place} THEN {_literal(value)}" for place, value in enumerate(values))
    return Sql(f"CASE ({by}) % {len(values)} {' '.join(cases)} END")


def when(condition, value, otherwise=None):
    return Sql(f"CASE WHEN {condition} THEN {_literal(value)} ELSE {_literal(otherwise)} END")


def replaced(column, **words):
    """The original's text or JSON, with other words in it."""
    result = f"CAST({column} AS TEXT)"
    for old, new in words.items():
        result = f"replace({result}, '{old}', {new})"
    return Sql(result)


def as_json(expression):
    return _either(expression, f"({expression})::jsonb")


def spread(count, by="n"):
    """Times over the year that ended an hour ago, in the order of the rows."""
    at = f"{int(time.time()) - YEAR - 3600} + ({by}) * {YEAR / count}"
    return _either(f"datetime({at}, 'unixepoch')", f"to_timestamp({at})")


def day_of(moment):
    return Sql(f"substr(CAST({moment} AS TEXT), 1, 10)")


class Bulk:
    def __init__(self):
        self.mark = uuid4().hex[:6]
        """Keeps the names and ids of these rows apart from all others."""

    def id(self, series, number="n"):
        start = f"{zlib.crc32(series.encode()):08x}{self.mark}"
        return _either(
            f"printf('{start}%018x', {number})",
            f"('{start}' || lpad(to_hex({number}), 18, '0'))::uuid",
        )

    def name(self, series, number="n"):
        return text(f"{series}-{self.mark}-", Sql(number))

    def add(self, original, count, /, **columns):
        """Copies of a saved row, or of an unsaved one, with these columns changed."""
        options, names, selected, parameters = original._meta, [], [], []
        for field in options.concrete_fields:
            if field is options.auto_field:
                continue
            names.append(f'"{field.column}"')
            value = columns.pop(field.attname, getattr(original, field.attname))
            if isinstance(value, Sql):
                selected.append(value.replace("%", "%%"))
            else:
                selected.append("%s")
                parameters.append(field.get_db_prep_save(value, connection))
        assert not columns, f"{options.label} has no {list(columns)}"
        numbers = _either(
            "(WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up "
            f"LIMIT {count}) SELECT n FROM up)",
            f"generate_series(0::bigint, {count - 1}) AS n",
        )
        source = numbers
        if not original._state.adding and len(options.pk_fields) == 1:
            source += f', {options.db_table} WHERE "{options.pk.column}" = %s'
            parameters.append(options.pk.get_db_prep_save(original.pk, connection))
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {options.db_table} ({', '.join(names)}) "
                f"SELECT {', '.join(selected)} FROM {source}",
                parameters,
            )
