"""A database with every table and no row. Tests copy it, because migrating takes seconds.

It is kept in pytest's cache, or on the PostgreSQL server, until a migration changes.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

from tests.support import postgresql

ROOT = Path(__file__).resolve().parents[2]
_KEPT = ROOT / ".pytest_cache" / "d" / "migrated"


@cache
def migrated(on_postgresql):
    """Its name on the server, or the path of its file."""
    sources = sorted(ROOT.glob("[a-z]*/**/migrations/0*.py"))
    digest = hashlib.sha256(f"{version('django')} {version('django-q2')}".encode())
    for source in sources:
        digest.update(source.read_bytes())
    name = f"migrated_{digest.hexdigest()[:16]}"
    _KEPT.mkdir(parents=True, exist_ok=True)
    with (_KEPT / "lock").open("w") as lock, tempfile.TemporaryDirectory() as home:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if on_postgresql:
            if not postgresql.has_database(name):
                _migrate(home, url := postgresql.new_database())
                postgresql.rename_database(url, name)
            return name
        if not (kept := _KEPT / name).exists():
            _migrate(home, "")
            Path(shutil.copy(Path(home, "sayso.sqlite3"), _KEPT)).rename(kept)
        return kept


def _migrate(home, url):
    settings = {"SAYSO_HOME": home, "SAYSO_DATABASE_URL": url}
    environment = {**os.environ, **settings, "DJANGO_SETTINGS_MODULE": "sayso.settings"}
    command = [sys.executable, "manage.py", "migrate", "--verbosity=0", "--skip-checks"]
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
