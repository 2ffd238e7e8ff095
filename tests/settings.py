"""The product's settings, on a throwaway data folder."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="sayso-test-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["SAYSO_HOME"] = _home
os.environ.pop("SAYSO_DATABASE_URL", None)
if _server := os.environ.get("SAYSO_TEST_POSTGRESQL"):
    os.environ["SAYSO_DATABASE_URL"] = f"{_server}/postgres"

from sayso.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
