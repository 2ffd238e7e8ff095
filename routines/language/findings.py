"""The problems and warnings of one routine, each given its path and line."""

from collections.abc import Iterable
from itertools import islice

from routines.language.limits import MAX_PROBLEMS
from routines.language.references import Path, split_path
from routines.language.yaml_reader import Document, Node
from sayso.errors import Problem, did_you_mean
from sayso.schemas import format_path

# A suggestion compares a word with every known one, so a flood of mistakes would be quadratic.
_MAX_SUGGESTIONS = 50
_MAX_LISTED = 20


class Findings:
    def __init__(self, document: Document) -> None:
        self._root = document.root
        self._suggestions = 0
        self._problems = dict.fromkeys(document.problems)
        self._warnings: dict[Problem, None] = {}

    @property
    def problems(self) -> list[Problem]:
        return _in_order(self._problems)

    @property
    def warnings(self) -> list[Problem]:
        return _in_order(self._warnings)

    def problem(
        self, path: Path, message: str, hint: str | None = None, within: str | int | None = None
    ) -> None:
        """`within` places it inside block text: some of that text, or a line of it."""
        self._add(self._problems, path, message, hint, within)

    def warning(
        self, path: Path, message: str, hint: str | None = None, within: str | int | None = None
    ) -> None:
        self._add(self._warnings, path, message, hint, within)

    def adopt(self, path: Path, problems: Iterable[Problem]) -> None:
        """Take problems whose paths and lines count from the value at `path`."""
        for found in problems:
            self.problem((*path, *split_path(found.path)), found.message, found.hint, found.line)

    def nearest(self, word: str, known: Iterable[str]) -> str | None:
        self._suggestions += 1
        return did_you_mean(word[:100], known) if self._suggestions <= _MAX_SUGGESTIONS else None

    def suggest(self, word: str, known: Iterable[str], otherwise: str = "Remove it.") -> str:
        """The nearest known word, or else the choices, or else `otherwise`."""
        if nearest := self.nearest(word, known):
            return nearest
        listed = list(islice(known, _MAX_LISTED + 1))
        more = " and others" if len(listed) > _MAX_LISTED else ""
        return f"Choose from: {', '.join(listed[:_MAX_LISTED])}{more}." if listed else otherwise

    def line(self, path: Path, within: str | int | None = None) -> int:
        """The line of a path, or of as much of it as the document has."""
        node, line = self._root, self._root.line
        for part in path:
            if isinstance(node.content, dict) and isinstance(part, str) and part in node.content:
                line = (node.key_lines or {}).get(part, node.content[part].line)
                node = node.content[part]
            elif isinstance(node.content, list) and part in range(len(node.content)):
                node = node.content[int(part)]
                line = node.line
            else:
                break
        return _line_within(node, within) if within and node.style == "|" else line

    def _add(
        self,
        found: dict[Problem, None],
        path: Path,
        message: str,
        hint: str | None,
        within: str | int | None,
    ) -> None:
        if len(found) < MAX_PROBLEMS:
            found[Problem(format_path(path), message, hint, self.line(path, within))] = None


def _line_within(block: Node, within: str | int) -> int:
    if isinstance(within, int):
        return block.line + within
    text = str(block.content)
    position = text.find(f"{{{within}}}")
    return (
        block.line
        + 1
        + text.count("\n", 0, max(position if position >= 0 else text.find(within), 0))
    )


def _in_order(found: dict[Problem, None]) -> list[Problem]:
    ordered = sorted(found, key=lambda problem: problem.line or 0)
    if len(ordered) >= MAX_PROBLEMS:
        message = f"Only the first {MAX_PROBLEMS} are listed."
        ordered.append(Problem("", message, "Fix these and validate again."))
    return ordered
