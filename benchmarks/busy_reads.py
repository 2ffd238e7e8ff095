"""Pages and reads while a 10,000-item batch runs: `python -m benchmarks.busy_reads`.

The model answers at once, so the batch keeps its worker's core full. One client asks for each page
and read in turn, and another follows the batch's socket, as its open page would. The batch is run
again until each has enough samples. The goal is a 95th percentile under 250 ms for each.
"""

import argparse
import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median, quantiles
from typing import Any

from benchmarks.rig import DATABASE, Rig, cpu_seconds, follow, page, rig
from benchmarks.sayso_server import Sayso
from tests.support.steps import each, say

GOAL_MS = 250
PAGES = ("/", "/runs/", "/routines/", "/inbox/", "/spend/")
RUN_PAGES = ("/runs/RUN/", "/runs/RUN/?show=steps", "/runs/RUN/?show=items")
READS = ("list_routine_runs", "list_routines", "get_account")
RUN_READS = ("get_routine_run", "get_routine_session_history")


def looks(sayso: Sayso, run_id: str) -> dict[str, Callable[[], Awaitable[Any]]]:
    return {
        **{path: partial(page, sayso, path.replace("RUN", run_id)) for path in PAGES + RUN_PAGES},
        **{name: partial(sayso.call, name) for name in READS},
        **{name: partial(sayso.call, name, run_id=run_id) for name in RUN_READS},
    }


async def measure(on: Rig, items: int, samples: int, seconds: float) -> bool:
    name = on.owner.publish([each("{input}", say("{item}"), concurrency=100, max_items=items)])
    elapsed, cpu = defaultdict(list), defaultdict(list)
    async with on.client(seconds + 300) as sayso:
        for look in looks(sayso, await sayso.run(name, ["warm-up"])).values():
            await look()
        batches, until = 0, time.monotonic() + seconds
        while time.monotonic() < until and min(map(len, elapsed.values()), default=0) < samples:
            records = [f"record {number}" for number in range(items)]
            run_id = (await sayso.call("start_routine_run", routine_id=name, input=records))[
                "run_id"
            ]
            async with sayso.session.ws_connect(f"{sayso.url}/ws/runs/{run_id}/") as socket:
                following, turns = asyncio.create_task(follow(socket)), looks(sayso, run_id)
                while (await sayso.call("get_routine_run", run_id=run_id))["ended_at"] is None:
                    what = min(turns, key=lambda what: len(elapsed[what]))
                    began, before = time.perf_counter(), cpu_seconds(on.web)
                    await turns[what]()
                    elapsed[what].append((time.perf_counter() - began) * 1000)
                    cpu[what].append((cpu_seconds(on.web) - before) * 1000)
                if (await following)[0] != "succeeded":
                    raise SystemExit("the batch did not succeed")
            batches += 1
    print(f"{DATABASE}: {batches} batches of {items:,} items. Milliseconds:")
    print(f"{'':30}{'samples':>8}{'median':>8}{'p95':>8}{'web CPU':>9}")
    slowest = 0.0
    for what, times in elapsed.items():
        p95 = quantiles(times, n=20, method="inclusive")[-1] if len(times) > 1 else times[0]
        slowest, mean_cpu = max(slowest, p95), sum(cpu[what]) / len(times)
        print(f"{what:30}{len(times):8}{median(times):8.0f}{p95:8.0f}{mean_cpu:9.0f}")
    print(f"the slowest 95th percentile: {slowest:.0f} ms, against a goal of {GOAL_MS}")
    return slowest < GOAL_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--samples", type=int, default=60, help="of each page and read")
    parser.add_argument("--seconds", type=float, default=40, help="no batch starts after this")
    options = parser.parse_args()
    with rig() as on:
        met = asyncio.run(measure(on, options.items, options.samples, options.seconds))
    raise SystemExit(not met)


if __name__ == "__main__":
    main()
