"""Django's SQLite backend, with writers that queue.

A writer that finds SQLite locked sleeps for ever longer, up to 100 ms at a time, so under load the
lock stands idle while some starve. Waiting on a file lock first hands it on without a gap.
"""

import fcntl
import os
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from django.db.backends.sqlite3 import base

from sayso.sqlite import lookups

lookups.install()


def is_turn_stuck(path: Path) -> bool:
    """Whether no other writer can get a turn for a whole second. It blocks for that long."""
    with path.open() as turn:
        for _ in range(200):
            with suppress(BlockingIOError):
                fcntl.flock(turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return False
            time.sleep(0.005)
    return True


class DatabaseWrapper(base.DatabaseWrapper):
    _turn: int | None = None

    @cached_property
    def turn_path(self) -> Path:
        return Path(f"{self.settings_dict['NAME']}-turn")

    def _start_transaction_under_autocommit(self) -> None:
        self._turn = os.open(self.turn_path, os.O_CREAT | os.O_RDWR, 0o600)
        try:
            fcntl.flock(self._turn, fcntl.LOCK_EX)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self._end_turn()
            raise

    def _commit(self) -> Any:
        super()._commit()  # type: ignore[misc]
        self._end_turn()

    def _rollback(self) -> Any:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _close(self) -> Any:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self._turn is not None:
            turn, self._turn = self._turn, None
            # Unlocked by name, since a process that was forked meanwhile has a copy of it.
            with suppress(OSError):
                fcntl.flock(turn, fcntl.LOCK_UN)
            os.close(turn)
