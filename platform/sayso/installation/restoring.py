"""Turning a backup into this installation's database, all at once or not at all."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from agents.knowledge.editions import index_again
from sayso.errors import Invalid
from sayso.home import restoring_folder
from sayso.installation import holds, keys, tables
from sayso.installation.backups import Backup


def restore(backup: Backup) -> None:
    try:
        with _new_sqlite() if connection.vendor == "sqlite" else _new_postgresql():
            _migrate(backup.manifest.migrations)
            _load(backup)
            _migrate(None)
            with transaction.atomic():
                index_again()
                keys.accept_present_key()
                holds.hold_everything(backup.manifest.taken_at)
    except (DatabaseError, sqlite3.Error, OSError) as error:
        raise Invalid(f"The backup could not be restored, and nothing changed: {error}") from None


@contextmanager
def _new_postgresql() -> Iterator[None]:
    with transaction.atomic():
        tables.drop_all()
        yield


@contextmanager
def _new_sqlite() -> Iterator[None]:
    """SQLite cannot migrate within a transaction, so the work is done in a file of its own."""
    real = connection.settings_dict["NAME"]
    with restoring_folder(settings.SAYSO_HOME) as folder:
        _connect_to(folder / "draft.sqlite3")
        try:
            yield
            # Unlike a rename, this is one transaction also to processes that have it open.
            with closing(sqlite3.connect(real)) as target:
                connection.connection.backup(target)
        finally:
            _connect_to(real)


def _connect_to(path: Path) -> None:
    connection.close()
    connection.settings_dict["NAME"] = path
    vars(connection).pop("turn_path", None)


def _migrate(wanted: list[tuple[str, str]] | None) -> None:
    """Apply exactly these migrations, or all."""

    def settle(action: str, *_: object) -> None:
        # PostgreSQL alters no table while checks on its rows are put off.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    leaves = executor.loader.graph.leaf_nodes()
    plan = [
        (migration, backwards)
        for migration, backwards in executor.migration_plan(leaves)
        if wanted is None or (migration.app_label, migration.name) in wanted
    ]
    executor.migrate(leaves, plan)


@transaction.atomic
def _load(backup: Backup) -> None:
    saved = {name: table.columns for name, table in backup.manifest.tables.items()}
    expected = tables.data_tables()
    if odd := sorted(name for name in saved | expected if saved.get(name) != expected.get(name)):
        raise Invalid(
            f"The backup's table {odd[0]} is not as this release expects, and nothing changed. "
            f"Restore it with the release that made it, {backup.manifest.release}."
        )
    for name, columns in saved.items():
        tables.write(name, columns, backup.rows(name))
    connection.check_constraints()
