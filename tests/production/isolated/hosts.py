"""Two web hosts and two worker hosts on one PostgreSQL. `test_hosts.py` runs this file."""

import itertools
from contextlib import suppress

import httpx2
import psycopg
import pytest

from tests.production.isolated.network import HUB, NETWORK, Database, Host, build_hub
from tests.support.callers import Member, routine_yaml
from tests.support.installation import Installation, eventually
from tests.support.model_server import ModelServer
from tests.support.sender import SENDER, assert_each_effect_happened_once, settle_truthfully
from tests.support.steps import each, say
from tests.support.tool_server import ToolServer

BATCH = routine_yaml([each("{input}", say("{item}"), concurrency=4)], "batch")
TICK = routine_yaml([{"tool": "clock.charge", "with": {"to": "{run.due_at}", "amount": 1}}], "tick")


def query(text, *parameters):
    with psycopg.connect(Database.url) as connection:
        return [row[0] for row in connection.execute(text, parameters)]


def is_healthy(web):
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{web.url}/healthz", verify=False).status_code == 200
    return False


@pytest.mark.timeout(800)
def test_no_run_is_lost_no_schedule_fires_twice_and_no_effect_is_repeated(tmp_path):
    build_hub()
    database = Database()
    settings = {
        "SAYSO_DATABASE_URL": database.url,
        "SAYSO_SECRET_KEY": "the one thing that the hosts share besides the database",
        "SAYSO_ALLOW_PRIVATE": f"{NETWORK}.0/24",
        "SAYSO_PUBLIC_URL": "",
    }
    console = Installation(tmp_path, environment=settings)
    webs = [
        Host(n, tmp_path, console.environment, "web", "--host", f"{NETWORK}.{n}") for n in (2, 3)
    ]
    workers = {f"host{n}": Host(n, tmp_path, console.environment, "worker") for n in (4, 5)}

    def wait_until_whole():
        eventually(lambda: all(map(is_healthy, webs)), timeout=180)
        live = "SELECT DISTINCT host FROM runs_worker WHERE expires_at > now()"
        eventually(lambda: len(query(live)) == 2, timeout=180)

    wait_until_whole()
    made = console.new_owner()
    signed_in = {
        name: getattr(made, name) for name in ("email", "password", "account_id", "session")
    }
    owners = itertools.cycle([Member(web.url, **signed_in) for web in webs])

    with (
        ModelServer(latency_ms=150, host=HUB) as model,
        ToolServer(HUB) as shop,
        ToolServer(HUB) as clock,
    ):
        owner = next(owners)
        owner.use_model(model)
        shop.connect(owner)
        clock.connect(owner, "clock")
        shop.delay = 0.1
        for routine in (BATCH, SENDER, TICK):
            next(owners).publish(routine)
        schedule = owner.call("create_routine_schedule", routine_id="tick", every="1s")
        ticking = {"schedule_id": schedule["schedule_id"]}
        owner.call("set_routine_schedule_enabled", **ticking, enabled=True)

        def kill(holder):
            holder.kill()
            holder.start()

        def cut(holder):
            holder.cut()
            eventually(lambda: len(query("SELECT host FROM runs_worker")) == 1)
            sessions = "SELECT pid FROM pg_stat_activity WHERE host(client_addr) = %s"
            eventually(lambda: not query(sessions, holder.address))
            holder.mend()

        def restart_database(_):
            database.restart()

        def fill_disk(_):
            database.fill_disk()
            eventually(database.has_run_out_of_room)
            database.free_disk()

        everything = []
        for fault in (kill, cut, restart_database, fill_disk):
            items = [f"{fault.__name__} {n} {'.' * 200}" for n in range(60)]
            everything += items
            model.reset()
            batch, sender = next(owners).start("batch", items), next(owners).start("sender", items)
            eventually(lambda: model.stats()["answered"] >= 8)
            held = "SELECT host FROM runs_worker w, runs_run r WHERE worker_id=w.id AND r.id=%s"

            fault(workers[query(held, batch)[0]])

            wait_until_whole()
            assert next(owners).result(batch)["output"] == [f"echo: {item}" for item in items]
            asked = settle_truthfully(next(owners), sender, shop)
            assert_each_effect_happened_once(shop, everything)
            again = model.stats()["repeats"]
            print(f"{fault.__name__}: {again} calls made again, {asked} effects asked about")
            assert again <= 8

        owner.call("set_routine_schedule_enabled", **ticking, enabled=False)
        ticks = owner.call("list_routine_runs", routine_id="tick", limit=1000)["items"]
        assert {owner.wait(run["run_id"])["status"] for run in ticks} == {"succeeded"}
        instants = [given["to"] for _, given in clock.effects]
        assert len(set(instants)) == len(instants) == len(ticks) > 5
        assert owner.call("get_spend")["reserved"] == 0
