import os
import subprocess
import sys

import pytest

from sayso.accounts.grants import member_grant
from sayso.accounts.scopes import DEFAULT_SCOPES
from sayso.accounts.services.accounts import add_account
from sayso.accounts.services.keys import create_key


def run_sayso(url, *words, key="", stdin="", python_options=()):
    """The command, in a process of its own."""
    start = "import sys; from sayso.cli import main; sys.exit(main())"
    return subprocess.run(
        [sys.executable, *python_options, "-c", start, *map(str, words)],
        env={**os.environ, "SAYSO_URL": url, "SAYSO_API_KEY": key},
        input=stdin,
        capture_output=True,
        text=True,
    )


@pytest.fixture
def command(live_server):
    """Runs the command against the real API, with a key that has the default scopes."""
    member = add_account("Corner Bakery", "owner@example.com", "a long enough phrase")
    _, key = create_key(member_grant(member), "Terminal", DEFAULT_SCOPES)
    return lambda *words, **options: run_sayso(live_server.url, *words, **{"key": key, **options})
