import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Django loads these by name, and zoneinfo reads tzdata.
NEVER_IMPORTED = {"django-ace", "django-cotton", "tzdata", "whitenoise"}
# Other distributions put files in these packages too.
SHARED = {"twisted": ["twisted"], "pydantic_monty": ["pydantic-monty"]}


def imported_in(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


def test_the_libraries_that_are_declared_are_those_that_are_imported():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    folders = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    own = {Path(folder).name for folder in folders}
    modules = {name for folder in folders for name in imported_in(folder)}
    modules -= {*own, *sys.stdlib_module_names, "opentelemetry"}
    providers = packages_distributions() | SHARED

    used = {providers[name][0].lower().replace("_", "-") for name in modules}

    declared = {re.match(r"[\w-]+", each)[0] for each in project["project"]["dependencies"]}
    assert used == declared - NEVER_IMPORTED
