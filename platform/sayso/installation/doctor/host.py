"""Checks of this host. They need no table."""

import asyncio
import os
import shlex
import shutil
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.db import connection

from sayso.database import Sql
from sayso.errors import Failure
from sayso.home import data_folder_path
from sayso.installation.doctor import Finding, fault, ok, warning

_LITTLE_ROOM, _NO_ROOM = 10**9, 10**8
_MAX_SKEW_S = 2.0
_SHORTEST_KEY = 32
_OTHERS = 0o077


def missing() -> Finding | None:
    """What loading Django would create, were it not there."""
    folder, fix = data_folder_path(), "Set SAYSO_HOME as the server has it, or run `sayso serve`."
    if not os.access(folder, os.F_OK):
        return fault(f"There is no data folder at {folder}.", fix)
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        return fault(f"You cannot use {folder}.", "Run this as the user who runs Sayso.")
    if not (os.environ.get("SAYSO_DATABASE_URL") or (folder / "sayso.sqlite3").exists()):
        return fault(f"There is no database in {folder}, and SAYSO_DATABASE_URL is not set.", fix)
    if not (os.environ.get("SAYSO_SECRET_KEY") or (folder / "secret_key").exists()):
        fix = "Put the file secret_key back, or set SAYSO_SECRET_KEY as the server has it."
        return fault(f"There is no secret key in {folder}.", fix)
    return None


def permissions() -> Iterator[Finding]:
    folder: Path = settings.SAYSO_HOME
    private = (folder, folder / "secret_key", folder / "fallback_keys")
    shared = [path for path in private if path.exists() and path.stat().st_mode & _OTHERS]
    for path in shared:
        yield fault(f"{path} is open to other users.", f"chmod go= {shlex.quote(str(path))}")
    if not shared:
        yield ok(f"The data folder, {folder}, is private.")
    if len(settings.SECRET_KEY) < _SHORTEST_KEY:
        fix = "`sayso admin rotate-key` changes it."
        yield warning(f"The secret key has fewer than {_SHORTEST_KEY} characters.", fix)


def disk() -> Iterator[Finding]:
    free, needed = shutil.disk_usage(settings.SAYSO_HOME).free, _LITTLE_ROOM
    if connection.vendor == "sqlite":  # An upgrade makes a backup first.
        needed += Path(connection.settings_dict["NAME"]).stat().st_size
    text = f"The data folder's disk has {free / 1e9:,.1f} GB free."
    fix = "Make room, or set a retention under Data in the dashboard."
    yield ok(text) if free >= needed else (fault if free < _NO_ROOM else warning)(text, fix)


def clock() -> Iterator[Finding]:
    if connection.vendor == "sqlite":
        return
    before = time.time()
    theirs = float(Sql("SELECT extract(epoch FROM clock_timestamp())").rows()[0][0])
    if (skew := max(before - theirs, theirs - time.time())) > _MAX_SKEW_S:
        fix = "Run NTP on every host and on the database's. Timers and schedules rely on it."
        yield fault(f"This host's clock is {skew:,.0f} s off the database's.", fix)
    else:
        yield ok("This host's clock agrees with the database's.")


def alphabets() -> Iterator[Finding]:
    if connection.vendor == "sqlite":
        return
    asked = Sql("SELECT current_setting('server_encoding'), upper(%s) = %s")
    encoding, knows_case = asked.rows("é", "É")[0]
    fix = "Make a database with ENCODING UTF8 and a locale such as C.UTF-8, and restore into it."
    if encoding != "UTF8":
        yield fault(f"The database's encoding is {encoding}, so some text cannot be saved.", fix)
    elif not knows_case:
        yield warning("The database's locale makes searches ignore the case of A to Z only.", fix)
    else:
        yield ok("The database takes text in every alphabet.")


def sandbox() -> Iterator[Finding]:
    from sayso.sandbox.scripts import run_script

    try:
        asyncio.run(run_script("1 + 1", {}))
    except (Failure, ImportError, OSError, RuntimeError) as error:
        fix = "Install Sayso again, where its programs may be run: not on a noexec mount."
        yield fault(f"The sandbox cannot run scripts: {error}", fix)
    else:
        yield ok("The sandbox runs scripts.")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def public_url() -> Iterator[Finding]:
    url = settings.PUBLIC_URL
    parts = urlsplit(url)
    if not os.environ.get("SAYSO_PUBLIC_URL"):
        fix = "Set it to the address that people open, if that is not on this machine."
        yield warning("SAYSO_PUBLIC_URL is not set, so links lead to where Sayso listens.", fix)
    elif parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query:
        fix = "Give only a scheme and a host, such as https://sayso.example.com."
        yield fault(f"SAYSO_PUBLIC_URL cannot be {url}.", fix)
    else:
        if parts.scheme == "http" and not is_loopback(parts.hostname):
            fix = "Put a TLS proxy before Sayso, and set SAYSO_PUBLIC_URL to its https address."
            yield fault(f"Passwords and keys travel to {url} unencrypted.", fix)
        yield _visit(url)


def _visit(url: str) -> Finding:
    import httpx2

    trust = ssl.create_default_context()  # The system's authorities, or SSL_CERT_FILE's.
    try:
        answer = httpx2.get(f"{url}/login/", timeout=15, verify=trust, trust_env=False)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        fix = "Start Sayso, and check SAYSO_PUBLIC_URL, its DNS, and the proxy and its certificate."
        return fault(f"{url} does not answer: {error}.", fix)
    if answer.status_code == 200 and "csrftoken" in answer.cookies:
        return ok(f"{url} answers.")
    fix = "Check that SAYSO_PUBLIC_URL, or the proxy there, leads to the port that Sayso is on."
    if answer.is_redirect:
        fix = "Set SAYSO_PUBLIC_URL to the final address. A proxy must send X-Forwarded-Proto."
    elif answer.status_code == 400:
        fix = "Have the proxy pass on Host, and start Sayso with this same SAYSO_PUBLIC_URL."
    return fault(f"{url} answers {answer.status_code}, and not with Sayso's sign-in page.", fix)
