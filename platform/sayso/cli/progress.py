"""Saying on standard error that long work is going on, so that results stay fit for a pipe."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

WAITS = "It waits, for a time or for a person's answer in the dashboard."
_EVERY_S = 1


def show_status(text: str) -> None:
    """A terminal's last line, in place of the one before. Empty text clears it."""
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)


def note(text: str) -> None:
    """A line that stays."""
    show_status("")
    print(text, file=sys.stderr, flush=True)


@contextmanager
def working(doing: str, how_far: Callable[[], str] = str) -> Iterator[None]:
    """Silent for the first second. A log gets a line only when `how_far` says something new."""
    ended, shown = threading.Event(), threading.Lock()

    def report() -> None:
        began, before = time.monotonic(), ""
        while not ended.wait(_EVERY_S):
            done = how_far()
            with shown:
                if ended.is_set():
                    return
                if sys.stderr.isatty():
                    show_status(f"{doing}... {done or f'{time.monotonic() - began:.0f} s'}")
                elif done and done != before:
                    note(before := done)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield
    finally:
        with shown:
            ended.set()
            show_status("")
