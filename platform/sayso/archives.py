"""Folders of files, and the zip archives that carry them. Nothing here needs Django."""

import stat
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from sayso.errors import Invalid, TooLarge

MAX_FILES = 1000
MAX_CONFIGURATION_FILES = 10_000
MAX_FOLDER_BYTES = 20 * 2**20
MAX_PATH_LENGTH = 200
LITTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", ".git", "__pycache__"})
"""What operating systems and tools leave in a folder, which nobody means to send."""


def inner_path(path: str) -> str:
    """The path in its one spelling. Raises `Invalid` unless it names a file inside its folder."""
    spelt = path.replace("\\", "/")
    parts = [part for part in spelt.split("/") if part not in ("", ".")]
    if spelt.startswith(("/", "~")) or spelt[1:2] == ":" or ".." in parts:
        raise Invalid(
            f"The path {path[:MAX_PATH_LENGTH]!r} leaves the folder. "
            'Give a relative one with no "..", such as notes/plan.md.'
        )
    if not parts or len(path) > MAX_PATH_LENGTH or not path.isprintable():
        raise Invalid(f"A path is 1 to {MAX_PATH_LENGTH} printable characters.")
    return "/".join(parts)


@contextmanager
def opened(content: bytes, max_bytes: int) -> Iterator[ZipFile]:
    """An archive whose stated sizes are within the limit. Python unpacks no more than those."""
    try:
        with ZipFile(BytesIO(content)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) > max_bytes:
                raise TooLarge(f"The file unpacks to more than the limit of {max_bytes >> 20} MB.")
            # The other methods are unpacked whole before their size is looked at.
            if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in members):
                raise Invalid("The archive is packed in an unusual way. Make an ordinary zip.")
            yield archive
    except (BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError):
        raise Invalid("The file is damaged, has a password, or is not of this format.") from None


def check_size(content: bytes, max_bytes: int) -> None:
    """For an archive that a library will unpack."""
    with opened(content, max_bytes):
        pass


def member_bytes(archive: ZipFile, member: ZipInfo) -> bytes:
    with archive.open(member) as stream:
        return stream.read(member.file_size)


def unzip(content: bytes, marker: str, max_files: int = MAX_FILES) -> dict[str, bytes]:
    """The files of the one folder that holds the file `marker`, by their paths within it."""
    files: dict[str, bytes] = {}
    with opened(content, MAX_FOLDER_BYTES) as archive:
        for member in archive.infolist():
            if member.is_dir() or LITTER.intersection(member.filename.split("/")):
                continue
            path = inner_path(member.filename)
            if stat.S_ISLNK(member.external_attr >> 16):
                raise Invalid(f"{path} is a link. Put the file itself in its place.")
            if path in files:
                raise Invalid(f"The archive holds {path} twice.")
            if len(files) == max_files:
                raise TooLarge(f"The archive holds more than the limit of {max_files:,} files.")
            files[path] = member_bytes(archive, member)
    roots = [path.removesuffix(marker) for path in files if path.rpartition("/")[2] == marker]
    if not roots:
        raise Invalid(f"There is no {marker}. Send the folder that holds it.")
    root = min(roots, key=len)
    if outside := next((path for path in files if not path.startswith(root)), None):
        raise Invalid(f"{outside} is outside {root}, which holds {marker}. Send that folder alone.")
    return {path.removeprefix(root): data for path, data in files.items()}


def zipped(files: Mapping[str, bytes], folder: str = "") -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, data in sorted(files.items()):
            # With no date in it, the same files always make the same archive.
            member = ZipInfo(f"{folder}/{path}" if folder else path)
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            archive.writestr(member, data, ZIP_DEFLATED)
    return buffer.getvalue()
