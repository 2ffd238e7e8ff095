"""The part of `large_account` that goes through the real server: writes, events and the CLI.

Each is followed to its end, and its cost is the processor time of all of the installation.
"""

import json
import time
from base64 import b64encode
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from sayso.archives import zipped
from tests.sales.messaging.desk import Visitor
from tests.support.callers import Member, routine_yaml
from tests.support.installation import Installation, eventually
from tests.support.model_server import ModelServer

TRIES, IMPORTED = 4, 1000
_STEPS = [{"agent": "copied", "task": "Hello"}, {"notify": {"title": "{previous}"}}]
_BACKENDS = """
from django.db import connection
result = []
if connection.vendor == "postgresql":
    cursor = connection.cursor()
    cursor.execute("SELECT pid FROM pg_stat_activity WHERE datname = current_database()")
    result = [pid for (pid,) in cursor.fetchall()]
"""


def _new(kind: str) -> str:
    return f"{kind}-{uuid4().hex[:8]}"


class User:
    def __init__(self, sayso: Installation, account: dict[str, Any], model: ModelServer) -> None:
        self.sayso, self.account, self.ids = sayso, account, account["ids"]
        signed_in = {"session": account["session"], "account_id": self.ids["account_id"]}
        self.owner = Member(sayso.url, email=account["email"], password="", **signed_in)
        self.owner.use_model(model)

    def cost(self, work: Callable[["User"], object]) -> float:
        """In milliseconds."""
        server = psutil.Process(self.sayso.process.pid)
        pids = [each.pid for each in (server, *server.children(recursive=True))]
        pids += self.sayso.execute(_BACKENDS)

        def used() -> dict[Path, int]:
            threads = {}
            for stat in (
                it for pid in pids for it in Path(f"/proc/{pid}").glob("task/*/schedstat")
            ):
                with suppress(OSError):
                    threads[stat] = int(stat.read_text().split()[0])
            return threads

        before = used()
        work(self)
        return sum(after - before.get(thread, 0) for thread, after in used().items()) / 1e6

    def add_a_client(self) -> str:
        return str(self.owner.call("upsert_client", email=f"{_new('client')}@example.com")["id"])

    def add_an_order(self) -> None:
        self.owner.call("upsert_order", client_id=self.ids["client_id"], title="Flour")

    def add_and_erase_a_client(self) -> None:
        self.owner.call("erase_client", client_id=self.add_a_client())

    def draft_a_routine(self) -> str:
        self.owner.call("create_routine", yaml=routine_yaml(_STEPS, name := _new("routine")))
        return name

    def draft_and_approve_a_routine(self) -> None:
        self.owner.approve(routine_id=self.draft_a_routine())

    def draft_and_delete_a_routine(self) -> None:
        self.owner.call("delete_routine", routine_id=self.draft_a_routine())

    def add_a_schedule(self) -> None:
        self.owner.call("create_routine_schedule", routine_id="vault-question", cron="0 9 * * *")

    def run_a_routine(self) -> None:
        assert self.owner.wait(self.owner.start("vault-part"))["status"] == "succeeded"

    def deliver_a_webhook(self) -> None:
        self.owner.http.post(self.account["hook"], json={"order": 1}).raise_for_status()
        latest = {"trigger_id": self.ids["trigger_id"], "limit": 1}
        run_id = eventually(
            lambda: self.owner.call("list_trigger_events", **latest)["items"][0]["run_id"],
            every=0.2,
        )
        assert self.owner.wait(run_id)["status"] == "succeeded"

    def get_a_reply_in_the_widget(self) -> None:
        visitor = Visitor({"public_url": self.sayso.url + self.account["widget"]})
        visitor.says("Do you deliver on Saturdays?")
        eventually(visitor.heard, every=0.3)

    def list_runs_with_the_cli(self) -> None:
        listed = self.sayso.run("runs", "list", "--json", SAYSO_API_KEY=self.account["key"])
        assert json.loads(listed.stdout)["items"]

    def idle_for_a_second(self) -> None:
        time.sleep(1)

    def longest_wait(self, operation: str, **fields: Any) -> tuple[Any, str]:
        """Make a call, and meanwhile see how long a small write is held up."""
        began, waits = time.monotonic(), [0.0]
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(self.owner.call, operation, **fields)
            while not call.done():
                sent = time.monotonic()
                self.add_an_order()
                waits.append(time.monotonic() - sent)
                time.sleep(0.1)
        took = time.monotonic() - began
        return call.result(), f"{took:.1f} s, and another write waited {max(waits):.1f} s at most"


_WORK = [
    User.add_a_client,
    User.add_an_order,
    User.add_and_erase_a_client,
    User.draft_a_routine,
    User.draft_and_approve_a_routine,
    User.draft_and_delete_a_routine,
    User.add_a_schedule,
    User.run_a_routine,
    User.deliver_a_webhook,
    User.get_a_reply_in_the_widget,
    User.list_runs_with_the_cli,
    User.idle_for_a_second,
]


def report_writes(small: User, large: User) -> None:
    print(f"\n{'ratio':>6}{'ms of CPU':>16}  (small, large)")
    for work in _WORK:
        tries: list[tuple[float, float]] = []
        while len(tries) < TRIES and sum(map(sum, tries)) < 3000:
            tries.append((small.cost(work), large.cost(work)))
        few, many = map(min, zip(*tries, strict=True))
        print(f"{many / few:6.1f}{few:8.1f}{many:8.1f}  {work.__name__.replace('_', ' ')}")


def report_import(user: User) -> None:
    """By the clock, so only a quiet machine tells."""
    files = {"sayso.yaml": b"format: 1"}
    for name in (_new("imported") for _ in range(IMPORTED)):
        files[f"routines/{name}.yaml"] = routine_yaml(_STEPS, name).encode()
        files[f"schedules/{name}/daily.yaml"] = b'cron: "0 9 * * *"'
    upload = {"filename": "all.zip", "content_base64": b64encode(zipped(files, "all")).decode()}
    imported, told = user.longest_wait("import_configuration", **upload)
    print(f"\nImporting {IMPORTED:,} routines with schedules: {told}.")
    _, told = user.longest_wait("approve_review", review_id=imported["review"]["review_id"])
    print(f"Approving them: {told}.")
