"""Wakes other processes at once, so that none has to poll quickly.

On SQLite, each listener owns a named pipe in the data folder. On PostgreSQL, the database passes
rings on. A ring is only a hint: listeners also look at the database at least once a second.
"""

import asyncio
import errno
import os
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from enum import StrEnum
from functools import cache, partial
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction

_SIZE = 16


class Bell(StrEnum):
    WORK = "work"
    """A worker has something to do."""
    AUTOMATION = "automation"
    """A schedule or a trigger is due sooner than it was."""
    STATUS = "status"
    """A run has ended or begun to wait."""

    @property
    def _channel(self) -> str:
        """Apart, so that workers are not sent what only web processes wait for."""
        return "sayso_web" if self is Bell.STATUS else "sayso_workers"

    def ring(self, about: uuid.UUID | None = None) -> None:
        """Ring now, or when the open transaction commits.

        A ring about nothing carries the millisecond, by which listeners can take turns.
        """
        note = about.bytes if about else (time.time_ns() // 10**6).to_bytes(_SIZE)
        if connection.vendor == "postgresql":
            from sayso.postgresql import notifications

            notifications.ring(self._channel, self.value, note)
        else:
            transaction.on_commit(partial(_ring, _folder(self), note))

    def listen(self, heard: Callable[[set[bytes]], object]) -> Callable[[], None]:
        """Call `heard` on the running loop with the ids rung about. Returns the way to stop."""
        if connection.vendor == "postgresql":
            from sayso.postgresql import notifications

            return notifications.listen(self._channel, self.value, heard)
        name = uuid.uuid4().hex
        path, unopened = _folder(self) / name, _folder(self).parent / name
        os.mkfifo(unopened, 0o600)
        # Opened for writing too, so that it never reads as closed; moved into place only once it
        # is open, because a pipe that nobody reads is swept away.
        pipe = os.open(unopened, os.O_RDWR | os.O_NONBLOCK)
        unopened.rename(path)

        def readable() -> None:
            with suppress(BlockingIOError):
                rings = os.read(pipe, 4096 * _SIZE)
                heard({rings[at : at + _SIZE] for at in range(0, len(rings), _SIZE)})

        def stop() -> None:
            loop.remove_reader(pipe)
            os.close(pipe)
            path.unlink(missing_ok=True)

        loop = asyncio.get_running_loop()
        loop.add_reader(pipe, readable)
        return stop


@cache
def _folder(bell: Bell) -> Path:
    folder = settings.SAYSO_HOME / "bells" / bell
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _ring(folder: Path, about: bytes) -> None:
    with suppress(FileNotFoundError), os.scandir(folder) as listeners:
        for listener in listeners:
            try:
                pipe = os.open(listener, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                if error.errno == errno.ENXIO:
                    Path(listener).unlink(missing_ok=True)
                continue
            with suppress(OSError):  # A full pipe has been rung already.
                os.write(pipe, about)
            os.close(pipe)
