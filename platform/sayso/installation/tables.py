"""The database's tables as they are, whichever release made them, with rows as SQLite holds them.

Nothing here asks the models, so a database can be copied before it is migrated.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from sayso.database import Sql

Row = tuple[Any, ...]
UPGRADE_OR_RESTORE = "Upgrade Sayso on this host, or restore a backup from before the upgrade."
_AT_ONCE = 100
_SEARCH_INDEXES = {
    "sqlite": Sql(
        """SELECT part.name FROM sqlite_master AS whole, sqlite_master AS part
        WHERE whole.sql LIKE 'CREATE VIRTUAL TABLE%'
        AND (part.name = whole.name OR part.name GLOB whole.name || '_*')"""
    ),
    "postgresql": Sql(
        "SELECT table_name FROM information_schema.columns WHERE data_type = 'tsvector'"
    ),
}
_TRIGGER_FUNCTIONS = Sql(
    """SELECT proname FROM pg_proc
    WHERE prorettype = 'trigger'::regtype AND pg_function_is_visible(oid)"""
)


def quoted(*names: str) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


def applied_migrations() -> list[tuple[str, str]]:
    return sorted(MigrationRecorder(connection).applied_migrations())


def unknown_among(
    migrations: Iterable[tuple[str, str]], loader: MigrationLoader
) -> set[tuple[str, str]]:
    """Those that only a newer release has."""
    known = loader.disk_migrations
    replaced = {key for migration in known.values() for key in migration.replaces}
    # A worker leaves Django admin out, so it does not know that app's migrations.
    return {key for key in set(migrations) - known.keys() - replaced if key[0] != "admin"}


def _own(names: Iterable[str]) -> list[str]:
    """A PostgreSQL database may also hold things that are not Sayso's."""
    prefixes = ("django_", *{f"{app}_" for app, _ in applied_migrations()})
    return [name for name in names if name.startswith(prefixes)]


def own_tables() -> list[str]:
    return _own(connection.introspection.table_names())


def data_tables() -> dict[str, list[str]]:
    """With their columns. Search indexes differ by database, and are made again from the data."""
    left_out = {
        "django_migrations",
        *(name for (name,) in _SEARCH_INDEXES[connection.vendor].rows()),
    }
    found = {}
    with connection.cursor() as cursor:
        for table in sorted(set(own_tables()) - left_out):
            cursor.execute(f"SELECT * FROM {quoted(table)} LIMIT 0")
            found[table] = sorted(column[0] for column in cursor.description)
    return found


def has_rows(table: str) -> bool:
    return table in own_tables() and bool(Sql(f"SELECT 1 FROM {quoted(table)} LIMIT 1").rows())


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees one moment, and no writer waits for it."""
    is_sqlite = connection.vendor == "sqlite"
    Sql("BEGIN" if is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").run()
    try:
        yield
    finally:
        Sql("ROLLBACK").run()


def read(table: str, columns: Sequence[str]) -> Iterator[Row]:
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {quoted(*columns)} FROM {quoted(table)}")
        while rows := cursor.fetchmany(_AT_ONCE):
            yield from (tuple(map(_plain, row)) for row in rows)


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bytes):
        return value
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return str(value)


def write(table: str, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Inside a transaction, since rows may refer to ones that come later."""
    into = f"{quoted(table)} ({quoted(*columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(f"DELETE FROM {quoted(table)}")  # A migration may have put some there.
        if connection.vendor == "sqlite":
            marks = ", ".join("?" * len(columns))
            connection.connection.executemany(f"INSERT INTO {into} VALUES ({marks})", rows)
            return
        with cursor.cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        for sequence in connection.introspection.get_sequences(cursor, table):
            last = f"SELECT MAX({quoted(sequence['column'])}) FROM {quoted(table)}"
            cursor.execute(f"SELECT setval(%s, ({last}))", [quoted(sequence["name"])])


def drop_all() -> None:
    """On PostgreSQL, where a transaction can undo it."""
    functions = _own(name for (name,) in _TRIGGER_FUNCTIONS.rows())
    for kind, names in (("TABLE", own_tables()), ("FUNCTION", functions)):
        if names:
            Sql(f"DROP {kind} {quoted(*names)} CASCADE").run()
