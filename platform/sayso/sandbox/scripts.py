"""Running a script that is given variables, and gives a value."""

import asyncio
import atexit
import os
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Any

from sayso.errors import Failure
from sayso.sandbox.results import as_json

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError

MAX_SECONDS = 10.0
MAX_MEMORY_BYTES = 256_000_000
WORKERS = 4

_starting = threading.Lock()


async def run_script(code: str, variables: Mapping[str, Any], seconds: float = MAX_SECONDS) -> Any:
    """The value of a script's last expression, as JSON. Raises `Failure`."""
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_threads(os.getpid()), _run, code, dict(variables), seconds)


# Threads and pipes do not survive a fork, so each process id gets its own.
@cache
def _threads(process_id: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(WORKERS, thread_name_prefix="sandbox")


@cache
def _pool(process_id: int) -> "Monty":
    from pydantic_monty import Monty

    # One spare worker, so that checking a script never waits behind those that are running.
    pool = Monty(max_processes=WORKERS + 1, request_timeout=MAX_SECONDS * 3).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def execute(code: str, variables: dict[str, Any], seconds: float = MAX_SECONDS) -> Any:
    with _starting:
        pool = _pool(os.getpid())
    with pool.checkout(
        limits={"max_feed_duration_secs": seconds, "max_memory": MAX_MEMORY_BYTES},
        os_policy={"sleep": "zero"},
    ) as session:
        return session.feed_run(code, inputs=variables, print_callback=lambda stream, text: None)


def _run(code: str, variables: dict[str, Any], seconds: float) -> Any:
    from pydantic_monty import MontyError

    try:
        return as_json(execute(code, variables, seconds), given=variables)
    except MontyError as error:
        raise failure_of(error, seconds) from None


def failure_of(error: "MontyError", seconds: float) -> Failure:
    from pydantic_monty import MontyRuntimeError, MontySyntaxError

    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        message = "The sandbox stopped the script, which may have run out of time or memory."
        return Failure("script_failed", message, str(error)[-4000:])
    cause, frames = error.exception(), error.traceback()
    if isinstance(cause, TimeoutError):
        message = f"The script ran for longer than the limit of {seconds:g} seconds."
    elif isinstance(cause, MemoryError):
        message = f"The script needed more than the limit of {MAX_MEMORY_BYTES // 10**6} MB."
    else:
        place = f" on its line {frames[-1].line}" if frames else ""
        message = f"The script raised {type(cause).__name__}{place}."
    return Failure("script_failed", message, error.display("traceback")[-4000:])
