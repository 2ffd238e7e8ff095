"""2,000 runs in flight on 2 s model calls, with 200 sockets: `python -m benchmarks.in_flight`.

Each run makes two calls. The model holds its answers until every run is running and every socket is
open. Then each run's output is checked, and each socket's events against its run's journal. This is
done with the default limit on a provider's calls, and again with all the calls made at once.
"""

import argparse
import asyncio
import time
from contextlib import AsyncExitStack

from benchmarks.rig import DATABASE, Rig, cpu_seconds, follow, for_each, rig
from tests.support.steps import say

STEPS = [say("first {input}"), say("second {input}")]
CALL_MS = 2000
_COUNT = """
    from sayso.runs.models import Run
    result = Run.objects.filter(status__in={statuses!r}).count()
"""
_RUNS = """
    from sayso.runs.models import Entry, Run
    rows = Entry.objects.filter(run__status="succeeded").order_by("number")
    result = {}
    for run, number, key, value in rows.values_list("run", "number", "key", "value"):
        found = result.setdefault(str(run), {"numbers": []})
        if key == Entry.OUTPUT:
            found["output"] = value
        elif key != Entry.INPUT:
            found["numbers"].append(number)
"""


async def until_count(on: Rig, statuses: list[str], count: int) -> None:
    source = _COUNT.format(statuses=statuses)
    while await asyncio.to_thread(on.installation.execute, source) != count:  # noqa: ASYNC110
        await asyncio.sleep(0.25)


async def measure(on: Rig, name: str, runs: int, sockets: int) -> None:
    on.model.reset()
    web_cpu, worker_cpu = cpu_seconds(on.web), cpu_seconds(*on.workers)
    async with on.client(at_most_s=300) as sayso, AsyncExitStack() as opened:

        async def start(number: int) -> str:
            return (await sayso.call("start_routine_run", routine_id=name, input=number))["run_id"]

        async def watch(run_id: str) -> asyncio.Task[tuple[str, list[int]]]:
            connecting = sayso.session.ws_connect(f"{sayso.url}/ws/runs/{run_id}/")
            return asyncio.create_task(follow(await opened.enter_async_context(connecting)))

        with on.model.frozen():
            ids = await for_each(start, range(runs), at_once=50)
            watched = ids[:: runs // sockets][:sockets]
            following = await for_each(watch, watched, at_once=sockets)
            await until_count(on, ["running"], runs)
            began = time.perf_counter()
        await asyncio.sleep(CALL_MS / 2000)
        memory = sum(worker.memory_info().rss for worker in on.workers) / 2**20
        await until_count(on, ["queued", "running"], 0)
        seconds, followed = time.perf_counter() - began, await asyncio.gather(*following)
    web_cpu, worker_cpu = cpu_seconds(on.web) - web_cpu, cpu_seconds(*on.workers) - worker_cpu

    journals, stats = on.installation.execute(_RUNS), on.model.stats()
    outputs = [journals.get(id, {}).get("output") for id in ids]
    if wrong := sum(output != f"echo: second {n}" for n, output in enumerate(outputs)):
        raise SystemExit(f"{wrong} runs did not succeed with the right output")
    if stats["calls"] != runs * len(STEPS):
        raise SystemExit(f"{stats['calls']} model calls were made, not {runs * len(STEPS)}")
    for id, seen in zip(watched, followed, strict=True):
        if seen != ("succeeded", journals[id]["numbers"]):
            raise SystemExit(f"a socket saw {seen}, and the journal has {journals[id]['numbers']}")
    events = sum(len(numbers) for _, numbers in followed)
    print(
        f"{DATABASE}, {stats['peak_in_flight']:,} calls at once: {runs:,} runs succeeded in "
        f"{seconds:.1f} s, and {sockets} sockets saw all {events} events. "
        f"CPU per run: workers {worker_cpu / runs * 1000:.1f} ms, web {web_cpu / runs * 1000:.1f} "
        f"ms. Workers' memory: {memory:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--sockets", type=int, default=200)
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()
    with rig(options.workers, CALL_MS) as on:
        name = on.owner.publish(STEPS)
        on.owner.run(name, "warm-up")
        for provider in ({}, {"max_in_flight": options.runs}):
            on.owner.use_model(on.model, provider=provider)
            asyncio.run(measure(on, name, options.runs, min(options.sockets, options.runs)))


if __name__ == "__main__":
    main()
