"""A real Sayso: `sayso serve` as a child process, on its own data folder and port."""

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import psutil

from tests.support import postgresql
from tests.support.callers import Member
from tests.support.migrated import ROOT, migrated

PASSWORD = "correct horse battery staple"


def free_port():
    """Below the ports that the system hands out, so that it stays free until it is used."""
    while True:
        port = 10_000 + secrets.randbelow(20_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(look, timeout=60, every=0.05):
    """What `look` returns, once that is true."""
    deadline = time.monotonic() + timeout
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {timeout} s"
        time.sleep(every)
    return seen


class Installation:
    """`with Installation(folder) as sayso:`. Loopback is allowed unless `environment` says not."""

    def __init__(self, home, *, workers=1, environment=None, command=None, empty=False):
        """Unless it is to be `empty`, it starts from a copy of a migrated database, to be quick."""
        self.home = Path(home)
        self.home.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = command or [str(Path(sys.executable).with_name("sayso"))]
        self.workers = workers
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("SAYSO_", "DJANGO_"))},
            "SAYSO_HOME": str(self.home / "data"),
            "SAYSO_ALLOW_PRIVATE": "127.0.0.1/32",
            "SAYSO_PUBLIC_URL": self.url,
            **(environment or {}),
        }
        self._database = None
        if postgresql.SERVER and "SAYSO_DATABASE_URL" not in self.environment:
            self._database = self.environment["SAYSO_DATABASE_URL"] = postgresql.new_database(
                like="template1" if empty else migrated(on_postgresql=True)
            )
        elif not (
            empty or self.environment.get("SAYSO_DATABASE_URL") or (self.home / "data").exists()
        ):
            (self.home / "data").mkdir(mode=0o700)
            shutil.copy(migrated(on_postgresql=False), self.home / "data/sayso.sqlite3")
        self.process = self._console = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        if self.process:
            self.kill()
        if self._console:
            self._console.communicate()
        if self._database:
            postgresql.drop_database(self._database)

    @contextmanager
    def unstarted(self):
        """For commands alone. Its database is dropped afterwards."""
        try:
            yield self
        finally:
            self.__exit__()

    def start(self, wait=True):
        arguments = ["serve", "--port", str(self.port), "--workers", str(self.workers)]
        with (self.home / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, *arguments],
                env=self.environment,
                cwd=self.home,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        if wait:
            eventually(self.is_healthy, timeout=120)
        return self

    def is_healthy(self):
        assert self.process.poll() is None, self.log()
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.url}/healthz", verify=False).status_code == 200
        return False

    def kill(self):
        """`kill -9` all of it."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        """SIGTERM, which drains. Returns the exit status."""
        self.process.terminate()
        return self.process.wait(90)

    def log(self):
        return (self.home / "log").read_text()

    def stored(self):
        """Every row of every table, as text."""
        return self.execute(
            """
            from django.db import connection
            with connection.cursor() as cursor:
                result = ""
                for table in connection.introspection.table_names():
                    cursor.execute(f'SELECT * FROM "{table}"')
                    result += repr(cursor.fetchall())
            """
        )

    def worker_processes(self):
        """Those that hold a lease."""
        pids = self.execute(
            "from sayso.runs.models import Worker\n"
            "result = list(Worker.objects.values_list('pid', flat=True))"
        )
        ours = psutil.Process(self.process.pid).children(recursive=True)
        return [process for process in ours if process.pid in pids]

    def run(self, *arguments, input=None, **environment):
        """Run another `sayso` command against this installation."""
        return subprocess.run(
            [*self.command, *arguments],
            env={**self.environment, "SAYSO_URL": self.url, **environment},
            cwd=self.home,
            input=input,
            capture_output=True,
            text=True,
        )

    def execute(self, source):
        """Run Python with the server's Django, and return its `result`. For what no API shows."""
        if self._console is None:
            self._console = subprocess.Popen(
                [sys.executable, "-m", "tests.support.console"],
                env={**self.environment, "DJANGO_SETTINGS_MODULE": "sayso.settings"},
                cwd=ROOT,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        print(json.dumps(textwrap.dedent(source)), file=self._console.stdin, flush=True)
        answer = json.loads(self._console.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def new_owner(self, model=None, *, staff=False, timezone="UTC"):
        """The owner of a new account, signed in. With `model`, its alias `default` is set up."""
        owner = self._member(staff=staff, timezone=timezone)
        if model:
            owner.use_model(model)
        return owner

    def new_member(self, owner, role):
        return self._member(account_id=owner.account_id, role=role)

    def _member(self, **arguments):
        made = self.execute(f"result = add_member({PASSWORD!r}, **{arguments!r})")
        return Member(self.url, password=PASSWORD, **made)
