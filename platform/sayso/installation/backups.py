"""A backup is a SQLite file: a manifest, and a plain copy of each table. It holds no key."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from pydantic import BaseModel, ValidationError

from sayso.errors import Conflict, Invalid
from sayso.home import replacing
from sayso.installation import tables
from sayso.installation.tables import Row, quoted

FORMAT = 1
AUTOMATIC_KEPT = 3
_MARK, _MARK_AT = b"Says", 68
"""SQLite's application id, and where its header keeps that."""


class Table(BaseModel):
    columns: list[str]
    digest: str


class Manifest(BaseModel):
    release: str
    taken_at: datetime
    migrations: list[tuple[str, str]]
    tables: dict[str, Table] = {}


class _Digest:
    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def passing(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            self._hash.update(ascii(row).encode())
            yield row

    def __str__(self) -> str:
        return self._hash.hexdigest()


def write_backup(path: Path) -> None:
    try:
        if path.exists() and not _may_be_replaced(path):
            raise Conflict(f"{path} exists and is not a Sayso backup. Choose another name.")
        with replacing(path) as draft, closing(sqlite3.connect(draft)) as file, tables.snapshot():
            _fill(file)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Invalid(
            f"The backup {path} could not be made: {cause}. "
            "Check that its folder exists, can be written to and has room."
        ) from None


def _fill(file: sqlite3.Connection) -> None:
    manifest = Manifest(
        release=version("sayso"), taken_at=timezone.now(), migrations=tables.applied_migrations()
    )
    file.executescript(
        f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA user_version = {FORMAT};
        PRAGMA application_id = {int.from_bytes(_MARK)}; CREATE TABLE manifest (json); BEGIN"""
    )
    for name, columns in tables.data_tables().items():
        digest = _Digest()
        file.execute(f"CREATE TABLE {quoted(name)} ({quoted(*columns)})")
        insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(columns))})"
        file.executemany(insert, digest.passing(tables.read(name, columns)))
        manifest.tables[name] = Table(columns=columns, digest=str(digest))
    file.execute("INSERT INTO manifest VALUES (?)", [manifest.model_dump_json()])
    file.commit()


def write_automatic_backup(kind: str, label: str) -> Path:
    """In the data folder, which keeps the last few of each kind."""
    folder = settings.SAYSO_HOME / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    write_backup(path := folder / f"{kind}-{label}.sayso")
    oldest_first = sorted(folder.glob(f"{kind}-*.sayso"), key=lambda each: each.stat().st_mtime)
    for old in oldest_first[:-AUTOMATIC_KEPT]:
        old.unlink()
    return Path(path)


def _may_be_replaced(path: Path) -> bool:
    """A device or a pipe has no size either, and would be swapped for a file."""
    return path.is_file() and (not path.stat().st_size or _is_backup(path))


def _is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(_MARK_AT + len(_MARK))[_MARK_AT:] == _MARK


class Backup:
    def __init__(self, file: sqlite3.Connection) -> None:
        self._file = file
        [(text,)] = file.execute("SELECT json FROM manifest")
        self.manifest = Manifest.model_validate_json(text)

    def rows(self, table: str) -> Iterator[Row]:
        columns = quoted(*self.manifest.tables[table].columns)
        return self._file.execute(f"SELECT {columns} FROM {quoted(table)} ORDER BY _rowid_")

    def verify(self) -> None:
        for name, table in self.manifest.tables.items():
            digest = _Digest()
            for _ in digest.passing(self.rows(name)):
                pass
            if str(digest) != table.digest:
                raise ValueError(f"the rows of {name} do not match their checksum")


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    """Only one that is whole, and that this release can read."""
    try:
        if not _is_backup(path):
            raise Invalid(f"{path} is not a Sayso backup. `sayso admin backup` makes one.")
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    newer = Invalid(f"{path} is from a newer release of Sayso. Upgrade Sayso, then restore it.")
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)) as file:
        try:
            if file.execute("PRAGMA user_version").fetchone()[0] > FORMAT:
                raise newer
            backup = Backup(file)
            backup.verify()
        except (sqlite3.Error, ValueError) as error:
            cause = "its manifest is unreadable" if isinstance(error, ValidationError) else error
            raise Invalid(f"{path} is damaged: {str(cause)[:100]}. Use another copy.") from None
        if tables.unknown_among(backup.manifest.migrations, MigrationLoader(None)):
            raise newer
        yield backup
