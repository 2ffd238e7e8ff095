"""`script`: sandboxed Python."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from routines.language.fields import Field
from routines.language.keys import TEXT, about
from routines.language.references import (
    Names,
    Reference,
    absent_step,
)
from routines.language.shapes import Shape
from routines.language.steps.base import Scope, Step
from routines.language.wording import Words
from sayso.sandbox.checks import bound_names, check_script, parse_script

if TYPE_CHECKING:
    from routines.language.checker import Checker
    from routines.language.parser import Parser


@dataclass(frozen=True, kw_only=True)
class ScriptStep(Step):
    kind = "script"
    icon = "code"
    kind_key = about(
        "Sandboxed Python, which sees references as variables. Its last line is the output.", TEXT
    )

    code: str
    # Each name that the code uses, with the step ids that it reads of `steps` or `failures`.
    # None means the whole value.
    reads: Mapping[str, frozenset[str] | None] = field(compare=False, repr=False)

    @classmethod
    def parse(cls, step: Field, parser: "Parser") -> Self:
        code = step["script"].required("Write Python whose last line is the output.").text() or ""
        members: dict[str, set[str | None]] = {}
        for use in _references(_tree(code)):
            by_id = use.root in ("steps", "failures") and use.path
            members.setdefault(use.root, set()).add(str(use.path[0]) if by_id else None)
        reads = {
            name: None if None in ids else frozenset(map(str, ids)) for name, ids in members.items()
        }
        return cls(code=code, reads=reads)

    def variables(self, names: Names) -> dict[str, Any]:
        """Only what the script reads, because all of it is copied into the sandbox."""
        variables = {}
        for name, ids in self.reads.items():
            if name not in names:
                continue
            value = names[name]
            if ids is not None:
                value = {step_id: value.get(step_id, absent_step(name)) for step_id in ids}
            elif name in ("steps", "failures"):
                value = dict(value)
            variables[name] = value
        return variables

    def check(self, checker: "Checker", scope: Scope) -> Shape:
        path, tree = self.at("script"), _tree(self.code)
        checker.findings.adopt(path, check_script(self.code, scope))
        own = bound_names(tree)
        for use in _references(tree):
            if use.root in scope:
                # A script may guard or rebind what it reads, so only step ids can be judged.
                by_id = use.root in ("steps", "failures") and use.root not in own
                judged = Reference(use.root, use.path if by_id else (), use.text, line=use.line)
                checker.reference(judged, path, scope)
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(value=ast.Name(id=name), attr=key) if (
                    name in scope and name not in own and key not in _METHODS
                ):
                    message = f"In a script, {name} is plain data, so {name}.{key} does not work."
                    checker.findings.problem(path, message, f'Write {name}["{key}"].', node.lineno)
        if tree.body and not isinstance(tree.body[-1], _ENDINGS):
            message = "The script does not end with an expression, so its output may be null."
            checker.findings.warning(path, message, "End with a line that is just the result.")
        return Shape()

    def own_keys(self) -> dict[str, Any]:
        return {"script": self.code}

    def in_words(self) -> Words:
        return Words("Works something out with a script")


_METHODS = frozenset(name for kind in (dict, list, str, int, float) for name in dir(kind))
_ENDINGS = (ast.Expr, ast.Return, ast.Raise, ast.Assert)


def _tree(code: str) -> ast.Module:
    """Wrong syntax reads as an empty script here. The sandbox's check reports it."""
    try:
        return parse_script(code)
    except SyntaxError:
        return ast.Module([], [])


def _references(tree: ast.Module) -> Iterator[Reference]:
    """Each use of a name, with the key if it is `name["key"]` or `name.get("key")`."""
    keys: dict[ast.AST, str] = {}
    # The walk is breadth first, so a subscript comes before the name inside it.
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(value=owner, slice=ast.Constant(value=str(key))):
                keys[owner] = key
            case ast.Call(
                func=ast.Attribute(value=owner, attr="get"), args=[ast.Constant(value=str(key))]
            ):
                keys[owner] = key
            case ast.Name(id=name):
                yield Reference(name, (keys[node],) if node in keys else (), name, line=node.lineno)
