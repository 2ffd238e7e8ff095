"""Python scripts, run in worker processes that cannot reach files, the network or Sayso."""

import ast
import asyncio
import atexit
import datetime
import json
import math
import os
import re
import threading
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from sayso.errors import Failure, Problem, did_you_mean

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError

MAX_SCRIPT_LENGTH = 100_000
MAX_SECONDS = 10.0
MAX_MEMORY_BYTES = 256_000_000
MAX_RESULT_BYTES = 10_000_000
MAX_RESULT_DEPTH = 100
WORKERS = 4

_MODULES_HINT = (
    "Scripts can import json, datetime, re, math, collections, itertools and a few more."
)
# What the sandbox has no value for, it hands back as its repr, and as plain text.
_REPR = re.compile(
    r"(?s)(dict_(?:keys|values|items))\(\[.*\]\)|(range)\(-?\d+(?:, -?\d+){1,2}\)"
    r"|<([\w.]+) object(?:; span=.*)?>"
)
_starting = threading.Lock()


def parse_script(code: str) -> ast.Module:
    """A script's syntax tree. Raises `SyntaxError`, also for one that is too long or too deep."""
    if len(code) > MAX_SCRIPT_LENGTH:
        raise SyntaxError(f"it is longer than the limit of {MAX_SCRIPT_LENGTH:,} characters")
    try:
        return ast.parse(code)
    except (RecursionError, MemoryError):
        raise SyntaxError("it nests too deeply") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def bound_names(tree: ast.Module) -> set[str]:
    """Every name that a script defines, in any scope."""
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias():
                names.add(node.asname or node.name.partition(".")[0])
            case ast.MatchMapping(rest=str(name)):
                names.add(name)
            case _ if isinstance(defined := getattr(node, "name", None), str):
                names.add(defined)
    return names


def check_script(
    code: str, names: Collection[str], own_modules: Collection[str] = ()
) -> list[Problem]:
    """What would stop a script that is given these variables, found without running it.

    A problem's `line` counts from the script's first line.
    """
    try:
        tree = parse_script(code)
    except SyntaxError as error:
        return [Problem("", f"The script is not valid Python: {error.msg}.", line=error.lineno)]
    return [
        *_unsupported_syntax(code),
        *_missing_imports(tree, own_modules),
        *_missing_attributes(tree),
        *_unknown_names(tree, names),
    ]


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


def _execute(code: str, variables: dict[str, Any], seconds: float = MAX_SECONDS) -> Any:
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
        return as_json(_execute(code, variables, seconds), given=variables)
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


def as_json(value: Any, given: Any = None) -> Any:
    """A text that the script was `given` is a text, whatever it looks like."""
    return _Result(given).convert(value, 0)


class _Result:
    """Turns a result into JSON, counting as it goes: a list can hold one big value many times."""

    def __init__(self, given: Any) -> None:
        self.room, self.given = MAX_RESULT_BYTES, given

    @cached_property
    def given_text(self) -> str:
        return json.dumps(self.given, default=str)

    def convert(self, value: Any, depth: int) -> Any:
        self.room -= len(value) + 3 if isinstance(value, str) else 4
        if self.room < 0 or depth > MAX_RESULT_DEPTH:
            limit = f"{MAX_RESULT_BYTES // 10**6} MB and {MAX_RESULT_DEPTH} levels"
            raise Failure("script_failed", f"The script's result is past the limit of {limit}.")
        lazy = _REPR.fullmatch(value) if isinstance(value, str) else None
        if lazy and json.dumps(value)[1:-1] not in self.given_text:
            raise _not_json(f"a {lazy[1] or lazy[2] or lazy[3]}")
        if value is None or isinstance(value, str):
            return value
        if isinstance(value, int) and -(2**63) <= value < 2**63:
            return value
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, list | tuple):
            return [self.convert(member, depth + 1) for member in value]
        if isinstance(value, dict):
            return {self.key(key): self.convert(member, depth + 1) for key, member in value.items()}
        if isinstance(value, datetime.date | datetime.time):
            return self.convert(value.isoformat(), depth)
        raise _not_json("a number out of range" if isinstance(value, int | float) else value)

    def key(self, key: Any) -> str:
        if isinstance(key, tuple):
            raise _not_json("a tuple as a key")
        plain = self.convert(key, 0)
        if plain is None or isinstance(plain, bool):
            return {None: "null", True: "true", False: "false"}[plain]
        return str(plain)


def _not_json(what: object) -> Failure:
    described = what if isinstance(what, str) else f"a {type(what).__name__}"
    return Failure(
        "script_failed",
        f"The script's result holds {described}, which is not JSON. "
        "Convert it with list(), sorted(), float() or str().",
    )


def _unsupported_syntax(code: str) -> Iterator[Problem]:
    from pydantic_monty import MontyError, MontyRuntimeError, MontySyntaxError

    # The sandbox compiles all of a script before it runs the first line, which stops it.
    try:
        _execute(f"raise SystemExit\n{code}", {})
    except MontyError as error:
        if not isinstance(error.exception(), SystemExit):
            traced = isinstance(error, MontyRuntimeError | MontySyntaxError)
            frames = error.traceback() if traced else []  # type: ignore[attr-defined]
            reason = str(error.exception()).replace("The monty syntax parser", "it")
            line = frames[-1].line - 1 if frames else None
            yield Problem("", f"The sandbox cannot run this: {reason}.", line=line)


@lru_cache(maxsize=1024)
def _works(statement: str) -> bool:
    """Whether the sandbox has a module or a built-in name: it is asked, so no list goes stale."""
    from pydantic_monty import MontyError

    try:
        _execute(f"{statement}\nNone", {})
    except MontyError:
        return False
    return True


def _missing_attributes(tree: ast.Module) -> Iterator[Problem]:
    """The sandbox has only part of some modules."""
    nodes = list(ast.walk(tree))
    modules = {a.name for n in nodes if isinstance(n, ast.Import) for a in n.names if not a.asname}
    modules -= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    modules -= {n.arg for n in nodes if isinstance(n, ast.arg)}
    seen = set()
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=module), attr=name) if module in modules:
                if (module, name) not in seen and _works(f"import {module}"):
                    seen.add((module, name))
                    probe = f"import {module}\ntry:\n {module}.{name}\nexcept RuntimeError:\n pass"
                    if not _works(probe):
                        message = f"The sandbox has no `{module}.{name}`."
                        yield Problem("", message, line=node.lineno)


def _missing_imports(tree: ast.Module, own_modules: Collection[str]) -> Iterator[Problem]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=[ast.alias(name=module)]) | ast.ImportFrom(module=str(module)):
                if module.partition(".")[0] in own_modules:
                    continue
        if isinstance(node, ast.Import | ast.ImportFrom) and not _works(line := ast.unparse(node)):
            yield Problem("", f"The sandbox cannot run `{line}`.", _MODULES_HINT, node.lineno)


def _unknown_names(tree: ast.Module, names: Collection[str]) -> Iterator[Problem]:
    seen = bound_names(tree) | set(names)
    for node in ast.walk(tree):
        if not isinstance(node, ast.Name) or node.id in seen:
            continue
        name = node.id
        seen.add(name)
        if _works(name):
            continue
        if name in ("true", "false", "null"):
            hint = "Python writes True, False and None."
        elif _works(f"import {name}"):
            hint = f"Add `import {name}`."
        elif _works(f"from datetime import {name}"):
            hint = f"Add `from datetime import {name}`."
        else:
            hint = did_you_mean(name, names) or f"The variables here are: {', '.join(names)}."
        yield Problem("", f'The script uses "{name}", which is not defined.', hint, node.lineno)
