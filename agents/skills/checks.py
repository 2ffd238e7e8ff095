"""Which of a skill's scripts the sandbox cannot run, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from uuid import UUID

from agents.skills.bundles import as_text, checked, file_of, files_of, listing_of
from agents.skills.format import SKILL_MD, read_skill_md
from sayso.errors import Invalid, Problem
from sayso.sandbox.checks import check_script
from sayso.sandbox.programs import NAMES, with_own_sys

_OTHER_LANGUAGES = (".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".ps1", ".bat", ".pl")
_REASONS_PER_SCRIPT = 5


def examined(files: Mapping[str, bytes], skill_id: str | None = None) -> dict[str, bytes]:
    """Scripts are checked here, and remembered, so that no lock is held for that."""
    files = checked(files)
    name = read_skill_md(as_text(files[SKILL_MD]) if SKILL_MD in files else None).name
    if skill_id not in (None, name):
        raise Invalid.at(SKILL_MD, f'Its `name` is "{name}". It must be the id, "{skill_id}".')
    script_problems(files)
    return files


def script_problems(files: Mapping[str, bytes]) -> list[Problem]:
    """Files that are not Python may be given empty."""
    return [problem for path in files for problem in _problems(path, files)]


@lru_cache(maxsize=256)
def warnings_of(revision_id: UUID) -> list[Problem]:
    files = dict.fromkeys(listing_of(revision_id), b"") | files_of(revision_id, ".py")
    skill_md = read_skill_md(as_text(file_of(revision_id, SKILL_MD)))
    return skill_md.warnings + script_problems(files)


def _problems(path: str, files: Mapping[str, bytes]) -> Iterator[Problem]:
    if path.endswith(_OTHER_LANGUAGES) and "scripts" in PurePosixPath(path).parts:
        yield Problem(path, "The sandbox runs only Python.", "An agent can still read this file.")
    elif path.endswith(".py"):
        folder = PurePosixPath(path).parent
        own = {
            name.removeprefix(prefix).partition("/")[0].removesuffix(".py")
            for prefix in ("", f"{folder}/")
            for name in files
            if name.endswith(".py") and name.startswith(prefix)
        }
        for problem in _checked(files[path], frozenset(own)):
            yield replace(problem, path=path)


@lru_cache(maxsize=256)
def _checked(content: bytes, own_modules: frozenset[str]) -> list[Problem]:
    if (code := as_text(content)) is None:
        return [Problem("", "The script is not UTF-8 text.")]
    return check_script(with_own_sys(code), NAMES, own_modules)[:_REASONS_PER_SCRIPT]
