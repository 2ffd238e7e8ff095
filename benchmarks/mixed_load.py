"""Twenty minutes of everything at once, to find leaks: `python -m benchmarks.mixed_load`.

Runs, batches, schedules, webhooks, questions, chats, pages, MCP calls, dropped sockets, scripts and
tool calls arrive at a steady rate, at one web process and two workers. Each process's memory,
threads and open files are sampled, and the database's connections. Caches and pools fill during the
first third, so the trend compares the last third with the second.
"""

import argparse
import asyncio
import itertools
import time
from collections import Counter, defaultdict
from contextlib import suppress
from statistics import median
from typing import Any

import psutil

from benchmarks.rig import DATABASE, Rig, cpu_seconds, follow, page, rig
from benchmarks.sayso_server import Sayso
from tests.support import postgresql
from tests.support.callers import routine_yaml
from tests.support.steps import each, say
from tests.support.tool_server import ToolServer

# How much each may grow from the second third to the last, and still count as level.
LEVEL = {"MB": 5, "threads": 4, "files": 10, "connections": 4}
SAMPLES = 120
PAGES = ("/", "/runs/", "/routines/", "/inbox/", "/spend/", "/agents/", "/clients/", "/connectors/")
ROUTINES = {
    "chain": [say("one {input}"), say("two {previous}"), {"value": "{previous}"}],
    "batch": [each("{input}", say("{item}"), concurrency=20)],
    "script": [{"script": "sum(range(input % 1000))"}],
    "tools": [
        {"tool": "shop.echo", "with": {"number": "{input}"}},
        {"tool": "shop.send", "with": {"to": "{input}@example.com"}},
    ],
    "question": [
        {"wait": "1s"},
        {"ask": {"question": "Go on with {input}?"}},
        {"value": "{previous}"},
    ],
    "slow": [say("{input}[[sleep:3000]]")],
    "scheduled": [say("What is new?")],
    "hooked": [say("{input}")],
}
_CONNECTIONS = """
    from sayso.database import Sql
    ours = "FROM pg_stat_activity WHERE datname = current_database()"
    [[result]] = Sql(f"SELECT COUNT(*) {ours} AND backend_type = 'client backend'").rows()
"""
_TOTALS = """
    from django.db.models import Count
    from sayso.runs.models import Run
    result = dict(Run.objects.values_list("status").annotate(Count("id")))
"""
_TABLES = """
    from sayso.database import Sql
    tables = Sql(
        "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables ORDER BY 2 DESC"
    ).rows()[:6]
    result = [(*table, *Sql(f"SELECT COUNT(*) FROM {table[0]}").rows()[0]) for table in tables]
"""


class Traffic:
    """Each method is one thing that a user or a program does. It raises if that goes wrong."""

    A_MINUTE = {
        "chain": 90, "batch": 6, "script": 45, "tools": 45, "question": 15, "cancel": 9,
        "webhook": 90, "chat": 45, "page": 90, "mcp": 90, "dropped_socket": 45,
    }  # fmt: skip

    def __init__(self, sayso: Sayso, hook_url: str, key: str) -> None:
        self._sayso, self._hook_url, self._key = sayso, hook_url, key

    async def _start(self, name: str, input: Any) -> str:
        return (await self._sayso.call("start_routine_run", routine_id=name, input=input))["run_id"]

    async def _expect(self, run_id: str, status: str = "succeeded") -> None:
        run = await self._sayso.call("get_routine_run", run_id=run_id, wait_seconds=120)
        assert run["status"] == status, run

    def _socket(self, path: str) -> Any:
        return self._sayso.session.ws_connect(f"{self._sayso.url}/ws/{path}")

    async def chain(self, number: int) -> None:
        await self._expect(await self._start("chain", number))

    async def script(self, number: int) -> None:
        await self._expect(await self._start("script", number))

    async def tools(self, number: int) -> None:
        await self._expect(await self._start("tools", number))

    async def batch(self, number: int) -> None:
        run_id = await self._start("batch", [f"{number}.{item}" for item in range(200)])
        async with self._socket(f"runs/{run_id}/") as socket:
            assert (await follow(socket))[0] == "succeeded"
        await page(self._sayso, f"/runs/{run_id}/?show=items")

    async def question(self, number: int) -> None:
        run_id = await self._start("question", number)
        async with self._socket(f"runs/{run_id}/") as socket:
            async for message in socket:
                if ("ask", "waiting") in [
                    (e["kind"], e["status"]) for e in message.json()["events"]
                ]:
                    await self._sayso.call("answer_run", run_id=run_id, answer="Yes.")
        await self._expect(run_id)

    async def cancel(self, number: int) -> None:
        run_id = await self._start("slow", f"{number}[[sleep:60000]]")
        await asyncio.sleep(0.5)
        await self._sayso.call("cancel_routine_run", run_id=run_id)
        await self._expect(run_id, "cancelled")

    async def webhook(self, number: int) -> None:
        async with self._sayso.session.post(self._hook_url, json=number) as response:
            response.raise_for_status()

    async def chat(self, number: int) -> None:
        said = {"agent_id": "assistant", "message": f"Hello, {number}."}
        chat_id = (await self._sayso.call("chat_with_agent", **said))["conversation_id"]
        async with self._socket(f"chats/{chat_id}/?html&cursor=2") as socket:
            await self._sayso.call("chat_with_agent", **said, conversation_id=chat_id)
            await socket.receive_json()

    async def page(self, number: int) -> None:
        await page(self._sayso, PAGES[number % len(PAGES)])

    async def mcp(self, number: int) -> None:
        name = ("list_routines", "list_routine_runs", "get_account")[number % 3]
        call = {"method": "tools/call", "params": {"name": name, "arguments": {}}}
        headers = {
            "Authorization": f"Bearer {self._key}",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": "2025-06-18",
        }
        async with self._sayso.session.post(
            f"{self._sayso.url}/mcp", json={"jsonrpc": "2.0", "id": 1, **call}, headers=headers
        ) as response:
            assert not (await response.json())["result"].get("isError")

    async def dropped_socket(self, number: int) -> None:
        """A socket and a long poll, whose client goes away without a word."""
        run_id = await self._start("slow", number)
        async with self._socket(f"runs/{run_id}/") as socket:
            await socket.receive()
            socket.get_extra_info("socket").shutdown(2)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._expect(run_id), 0.5)


def prepare(on: Rig, tools: ToolServer) -> tuple[str, str]:
    """The webhook's URL, and a key."""
    owner = on.owner
    tools.connect(owner)
    for name, steps in ROUTINES.items():
        owner.publish(routine_yaml(steps, name))
    schedule = owner.call("create_routine_schedule", routine_id="scheduled", every="2s")
    owner.call("set_routine_schedule_enabled", schedule_id=schedule["schedule_id"], enabled=True)
    trigger_id = owner.call("create_trigger", routine_id="hooked", source="webhook")["trigger_id"]
    owner.call("set_trigger_enabled", trigger_id=trigger_id, enabled=True)
    return owner.call("get_trigger_url", trigger_id=trigger_id)["url"], owner.new_key().key


def sample(on: Rig) -> dict[tuple[str, str], float]:
    named = {"web": [on.web], "supervisor": on.web.children()}
    named |= {f"worker {number}": [worker] for number, worker in enumerate(on.workers, 1)}
    named["sandboxes"] = [child for worker in on.workers for child in worker.children(True)]
    readings: defaultdict[tuple[str, str], float] = defaultdict(float)
    for name, processes in named.items():
        for process in processes:
            with suppress(*([psutil.NoSuchProcess] if name == "sandboxes" else [])):
                readings[name, "MB"] += process.memory_info().rss / 2**20
                readings[name, "threads"] += process.num_threads()
                readings[name, "files"] += process.num_fds()
    if postgresql.SERVER:
        readings["database", "connections"] = on.installation.execute(_CONNECTIONS) - 1
    return readings


async def load(on: Rig, tools: ToolServer, seconds: float, rate: float) -> bool:
    done, errors, samples = Counter(), [], []
    hook_url, key = prepare(on, tools)
    began, cpu = time.monotonic(), cpu_seconds(on.web, *on.workers)
    async with on.client(seconds + 300) as sayso, asyncio.TaskGroup() as tasks:
        traffic = Traffic(sayso, hook_url, key)

        async def do(kind: str, number: int) -> None:
            try:
                await getattr(traffic, kind)(number)
                done[kind] += 1
            except Exception as error:
                errors.append(f"{kind}: {error!r}")

        async def repeat(kind: str, every_s: float) -> None:
            for number in itertools.takewhile(lambda n: n * every_s < seconds, itertools.count()):
                await asyncio.sleep(began + number * every_s - time.monotonic())
                tasks.create_task(do(kind, number))

        for kind, a_minute in Traffic.A_MINUTE.items():
            tasks.create_task(repeat(kind, 60 / a_minute / rate))
        for number in range(1, SAMPLES + 1):
            await asyncio.sleep(began + seconds * number / SAMPLES - time.monotonic())
            samples.append(await asyncio.to_thread(sample, on))
    cores = (cpu_seconds(on.web, *on.workers) - cpu) / (time.monotonic() - began)
    runs = on.installation.execute(_TOTALS)
    print(
        f"{DATABASE}, {seconds / 60:g} minutes, {cores:.2f} of a core\n{dict(done)}\nruns: {runs}"
    )
    for table, size, rows in on.installation.execute(_TABLES) if postgresql.SERVER else ():
        print(f"{table}: {rows:,} rows, of {size / max(rows, 1):,.0f} bytes with their indexes")
    print(f"errors: {len(errors)}", *errors[:10], sep="\n")
    return report(samples) and not errors and not runs.keys() & {"failed", "partial"}


def report(samples: list[dict[tuple[str, str], float]]) -> bool:
    """Whether everything stayed level."""
    third, is_level = len(samples) // 3, True
    print(f"{'the median of each third':28}{'first':>8}{'second':>8}{'last':>8}{'peak':>8}")
    for name, unit in samples[-1]:
        series = [each[name, unit] for each in samples]
        first, second, last = (median(series[n * third : (n + 1) * third]) for n in range(3))
        grows = last - second > LEVEL[unit]
        is_level &= not grows
        figures = "".join(f"{figure:8.1f}" for figure in (first, second, last, max(series)))
        print(f"{name:14}{unit:14}{figures}  {'GROWS' if grows else 'level'}")
    return is_level


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rate", type=float, default=1, help="times the usual traffic")
    options = parser.parse_args()
    with rig(workers=2, latency_ms=100) as on, ToolServer() as tools:
        is_sound = asyncio.run(load(on, tools, options.minutes * 60, options.rate))
    raise SystemExit(not is_sound)


if __name__ == "__main__":
    main()
