"""What would stop a script, found without running it."""

import ast
from collections.abc import Collection, Iterator
from functools import lru_cache

from sayso.errors import Problem, did_you_mean
from sayso.sandbox.scripts import execute

MAX_SCRIPT_LENGTH = 100_000
_MODULES_HINT = (
    "Scripts can import json, datetime, re, math, collections, itertools and a few more."
)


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
    """`names` are its variables. A problem's `line` counts from the script's first line."""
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


def _unsupported_syntax(code: str) -> Iterator[Problem]:
    from pydantic_monty import MontyError, MontyRuntimeError, MontySyntaxError

    # The sandbox compiles all of a script before it runs the first line, which stops it.
    try:
        execute(f"raise SystemExit\n{code}", {})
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
        execute(f"{statement}\nNone", {})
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
