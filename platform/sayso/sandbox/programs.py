"""Scripts that have files beside them and may call tools, in the same sandbox as any other.

Such a script can wait a long time for a tool, so it holds a sandbox process but no thread. Given
the same instant, seed and tool results, it takes the same path each time.
"""

import ast
import asyncio
import os
import random
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from pydantic_core import to_json

from sayso.archives import inner_path
from sayso.errors import Failure
from sayso.sandbox.checks import parse_script
from sayso.sandbox.results import as_json
from sayso.sandbox.scripts import MAX_MEMORY_BYTES, MAX_SECONDS, failure_of

if TYPE_CHECKING:
    from pydantic_monty import AsyncMonty, AsyncMontySession

MAX_TOOL_CALLS = 1000
NAMES = ("input", "call_tool", "sys_argv", "sys_exit")
"""What such a script is given."""
CallTool = Callable[[str, dict[str, Any]], Awaitable[Any]]

_PROCESSES = 32
_PATIENCE_S = 120
_MAX_HOST_CALLS = 20_000
_ROOT = PurePosixPath("/skill")
_READS = (
    *("open", "Path.exists", "Path.is_file", "Path.is_dir", "Path.is_symlink", "Path.stat"),
    *("Path.read_text", "Path.read_bytes", "Path.iterdir", "Path.scan"),
    *("Path.resolve", "Path.absolute", "os.getenv", "os.environ"),
)
_PRELUDE = """
def sys_exit(status=0):
    raise SystemExit(str(status or 0))
"""


class ToolError(Exception):
    """The script meets it as a RuntimeError, which it may catch."""


@dataclass(frozen=True)
class Program:
    files: Mapping[str, bytes]
    path: str
    input: Any
    args: Sequence[str]


def with_own_sys(code: str) -> str:
    """The sandbox has no `sys.exit` and an empty `sys.argv`, so they are swapped for our own."""
    try:
        tree = parse_script(code)
    except SyntaxError:
        return code
    lines = code.encode().splitlines(keepends=True)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in ("argv", "exit"):
            line, at = lines[node.lineno - 1], node.col_offset
            if line.startswith(b"sys.", at):
                lines[node.lineno - 1] = line[:at] + b"sys_" + line[at + len(b"sys.") :]
    return b"".join(lines).decode()


async def run_program(
    program: Program, call_tool: CallTool, *, now: float, seed: int, longest: int
) -> str:
    """What it printed, then its last value, in at most about `longest` characters."""
    from pydantic_monty import MontyError

    path, printed = inner_path(program.path), _Printed(longest)
    checkout = (await asyncio.shield(_pool(os.getpid()))).checkout(
        script_name=path,
        limits={
            "max_feed_duration_secs": MAX_SECONDS,
            "max_memory": MAX_MEMORY_BYTES,
            "max_suspensions": _MAX_HOST_CALLS,
        },
        os_policy={
            "sleep": "zero",
            "datetime": datetime.fromtimestamp(now, UTC),
            "random_start": {"seed": seed},
        },
    )
    value = None
    try:
        async with checkout as session:
            await session.feed_run(_PRELUDE, inputs={"sys_argv": [path, *program.args]})
            value = await _drive(session, program, path, call_tool, printed, seed)
    except TimeoutError:
        raise Failure("script_failed", "Too many scripts are running. Try again later.") from None
    except MontyError as error:
        cause = error.exception()
        if isinstance(cause, SystemExit):
            if str(cause) not in ("", "0"):
                printed("stderr", f"The script exited with the error {cause}.")
        else:
            failure = failure_of(error, MAX_SECONDS)
            failure.detail = f"{printed.text}\n{failure.detail}".strip()
            raise failure from None
    if (value := as_json(value, given=program.input)) is not None:
        printed("stdout", value if isinstance(value, str) else to_json(value).decode())
    return printed.text or "The script ended, and printed nothing."


async def _drive(
    session: "AsyncMontySession",
    program: Program,
    path: str,
    call_tool: CallTool,
    printed: "_Printed",
    seed: int,
) -> Any:
    """Step by step, so that a run that waits or stops leaves the script no way to catch that."""
    from pydantic_monty import AsyncFunctionSnapshot, MontyComplete

    folder, calls = (_ROOT / path).parent, 0
    step = await session.feed_start(
        with_own_sys(program.files[path].decode("utf-8-sig", "replace")),
        inputs={"input": program.input},
        external_lookup={"call_tool": _request},
        print_callback=printed,
        cwd=str(folder),
        os=_Disk(program.files, folder, seed),
    )
    while not isinstance(step, MontyComplete):
        if not (isinstance(step, AsyncFunctionSnapshot) and _is_tool_call(step.function_name)):
            step = await step.resume_auto()
            continue
        if (calls := calls + 1) > MAX_TOOL_CALLS:
            message = f"The script made more than the limit of {MAX_TOOL_CALLS:,} tool calls."
            raise Failure("script_failed", message)
        try:
            value = await call_tool(*_request(*step.args, **step.kwargs))
        except ToolError as error:
            step = await step.resume({"exception": RuntimeError(str(error))})
        else:
            step = await step.resume({"return_value": value})
    return step.output


def _is_tool_call(name: str) -> bool:
    return name in ("call_tool", _request.__name__)


def _request(*given: Any, **named: Any) -> tuple[str, dict[str, Any]]:
    match given:
        case [str(name)]:
            return name, as_json(named)
        case [str(name), dict(arguments)]:
            return name, as_json(arguments | named)
    raise ToolError('Write call_tool("name", {"argument": value}).')


@cache
def _pool(process_id: int) -> "asyncio.Future[AsyncMonty]":
    from pydantic_monty import AsyncMonty

    pool = AsyncMonty(
        max_processes=_PROCESSES, checkout_timeout=_PATIENCE_S, request_timeout=MAX_SECONDS * 3
    )
    return asyncio.ensure_future(pool.__aenter__())


class _Printed:
    def __init__(self, room: int) -> None:
        self._parts: list[str] = []
        self._room = room

    def __call__(self, stream: str, text: str) -> None:
        if self._room > 0:
            self._parts.append(text[: self._room])
        self._room -= len(text)

    @property
    def text(self) -> str:
        cut = f"\n[{-self._room:,} more characters were cut.]" if self._room < 0 else ""
        return "".join(self._parts).rstrip("\n") + cut


class _Disk:
    """The files, read-only. A relative path is tried from the script's folder, then the root."""

    def __init__(self, files: Mapping[str, bytes], folder: PurePosixPath, seed: int) -> None:
        from pydantic_monty import MemoryFile, OSAccess

        held = {_ROOT / path: content for path, content in files.items()}
        for module in [path for path in held if path.suffix == ".py" and path.parent != _ROOT]:
            held.setdefault(module.parent / "__init__.py", b"")
        self._system = OSAccess([MemoryFile(path, content) for path, content in held.items()])
        self._folder, self._random = folder, random.Random(seed)

    def __call__(self, *, name: Any, args: tuple[Any, ...], **rest: Any) -> Any:
        if name == "os.urandom":
            return self._random.randbytes(min(args[0], 2**20))
        if name not in _READS or (name == "open" and set(args[1]) - set("rbt")):
            raise PermissionError("A script cannot change files. Print its result instead.")
        if (
            args
            and isinstance(path := args[0], PurePosixPath)
            and path.is_relative_to(self._folder)
        ):
            from_root = _ROOT / path.relative_to(self._folder)
            if not self._system.path_exists(path) and self._system.path_exists(from_root):
                args = (from_root, *args[1:])
        return self._system(name=name, args=args, **rest)
