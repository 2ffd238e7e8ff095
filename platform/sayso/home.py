"""The data folder, and the key that is generated in it."""

import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".sayso-draft"
_ABANDONED_AFTER_S = 600


def data_folder_path() -> Path:
    return Path(os.environ.get("SAYSO_HOME") or "~/.sayso").expanduser().resolve()


def data_folder() -> Path:
    folder = data_folder_path()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    if key := os.environ.get("SAYSO_SECRET_KEY"):
        return key
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file means that processes which start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()


def fallback_keys(folder: Path) -> list[str]:
    """Keys that still decrypt and verify, but never encrypt or sign."""
    given = os.environ.get("SAYSO_FALLBACK_KEYS", "")
    # The whole value counts too, since a key may itself have a comma.
    keys = (given, *given.split(","), *_earlier_keys(folder))
    return list(dict.fromkeys(key.strip() for key in keys if key.strip()))


def _earlier_keys(folder: Path) -> list[str]:
    path = folder / "fallback_keys"
    return path.read_text().splitlines() if path.exists() else []


def replace_key(folder: Path) -> str:
    """The old key is put away first, so that stopping at any point loses nothing."""
    with replacing(folder / "fallback_keys") as draft:
        draft.write_text("\n".join([secret_key(folder), *_earlier_keys(folder), ""]))
    with replacing(folder / "secret_key") as draft:
        draft.write_text(key := secrets.token_urlsafe(50))
    return key


@contextmanager
def restoring_folder(home: Path) -> Iterator[Path]:
    """Where a restore does its work. Only one runs at a time."""
    clear_restoring_folder(home)
    (folder := home / "restoring").mkdir(mode=0o700)
    try:
        yield folder
    finally:
        clear_restoring_folder(home)


def clear_restoring_folder(home: Path) -> None:
    """A restore that was killed leaves a copy of the data, which no erasure would reach."""
    shutil.rmtree(home / "restoring", ignore_errors=True)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A private, empty file, which takes the path's place once it is whole and on the disk."""
    _remove_abandoned_drafts(path.parent)
    file, name = tempfile.mkstemp(_DRAFT, f".{path.name}.", path.parent)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield Path(name)
        os.fsync(file)
        Path(name).replace(path)
        os.fsync(folder)
    finally:
        os.close(file)
        os.close(folder)
        Path(name).unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A backup that was killed leaves a hidden file, as large as the database and as private."""
    for draft in folder.glob(f".*{_DRAFT}"):
        with suppress(OSError):  # It is another user's, or has just been finished.
            if draft.stat().st_mtime < time.time() - _ABANDONED_AFTER_S:
                draft.unlink()
