"""Reading a file in a process of its own, since a parser can be made to loop or take all memory.

Nothing here needs Django, and nor may the function that is called.
"""

import logging
import os
import pickle
import resource
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePath
from typing import TypeVar, cast

from sayso.errors import Invalid, SaysoError, TooLarge

MAX_SECONDS = 120
MAX_MEMORY_BYTES = 2 * 2**30
_turns = threading.BoundedSemaphore(2)

T = TypeVar("T")


def read_apart(read: Callable[[str, bytes], T], filename: str, content: bytes) -> T:
    """What `read(filename, content)` returns, or the `SaysoError` that it raises."""
    try:
        with _turns:
            done = subprocess.run(
                [sys.executable, "-P", "-m", __name__],
                input=pickle.dumps((read, filename, content)),
                capture_output=True,
                timeout=MAX_SECONDS,
                env={"PYTHONPATH": os.pathsep.join(sys.path)},
            )
    except subprocess.TimeoutExpired:
        raise TooLarge(f"Reading the file took more than {MAX_SECONDS} s. Split it.") from None
    if done.returncode:
        raise Invalid(
            f"The file cannot be read as {PurePath(filename).suffix[1:].upper() or 'text'}: it is "
            f"damaged, of another format, or needs more than {MAX_MEMORY_BYTES >> 30} GB of "
            "memory. Open it and save it again, or split it."
        )
    if isinstance(outcome := pickle.loads(done.stdout), SaysoError):
        raise outcome
    return cast("T", outcome)


def _main() -> None:
    logging.disable()
    with suppress(ValueError, OSError):  # macOS does not take this limit.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    read, filename, content = pickle.load(sys.stdin.buffer)
    try:
        outcome = read(filename, content)
    except SaysoError as refusal:
        outcome = refusal
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _main()
