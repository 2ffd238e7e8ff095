"""What a second worker adds, on work that one worker's CPU limits: `python -m benchmarks.workers`.

Eight batches fall due at the same instant. Their steps either compute a value, which needs nothing
but the worker and the database, or call a model that answers at once and needs a core of its own.
The goal is 1.6x or, where there are too few cores for that, a level CPU time per step.
"""

import argparse
import time
from datetime import UTC, datetime
from statistics import median
from typing import Any, NamedTuple

from benchmarks.rig import DATABASE, Rig, cpu_seconds, rig
from tests.support.callers import routine_yaml
from tests.support.installation import eventually
from tests.support.steps import each, say

RUNS = 8
# Each kind's steps for one item.
WORK = {
    "value": [{"value": f"{{item}}, step {number} of {{index}}"} for number in range(24)],
    "agent": [say("{item}")],
}


class Round(NamedTuple):
    steps_a_second: float
    cpu_us_a_step: float
    busiest_share: float


def one_round(on: Rig, name: str, items: int, steps: int) -> Round:
    owner, began = on.owner, time.time()
    earlier = {run["run_id"] for run in owner.call("list_routine_runs", limit=RUNS)["items"]}
    due = time.time() + 2 + (time.time() - began) * RUNS * 10  # A busy machine needs longer.
    at, records = datetime.fromtimestamp(due, UTC).isoformat(), list(map(str, range(items)))
    for _ in range(RUNS):
        made = owner.call("create_routine_schedule", routine_id=name, at=at, input=records)
        owner.call("set_routine_schedule_enabled", schedule_id=made["schedule_id"], enabled=True)
    if (early := due - 0.05 - time.time()) < 0:
        raise SystemExit("the schedules were not all enabled before they were due")
    time.sleep(early)
    before = [cpu_seconds(worker) for worker in on.workers]

    def ended() -> list[dict[str, Any]] | None:
        latest = owner.call("list_routine_runs", limit=RUNS)["items"]
        runs = [run for run in latest if run["run_id"] not in earlier and run["ended_at"]]
        return runs if len(runs) == RUNS else None

    runs = eventually(ended, timeout=300, every=0.5)
    if {run["status"] for run in runs} != {"succeeded"}:
        raise SystemExit("a batch did not succeed")
    seconds = max(datetime.fromisoformat(run["ended_at"]).timestamp() for run in runs) - due
    cpu = [cpu_seconds(worker) - had for worker, had in zip(on.workers, before, strict=True)]
    done = RUNS * items * steps
    return Round(done / seconds, sum(cpu) / done * 1e6, max(cpu) / sum(cpu))


def measure(workers: int, items: int, rounds: int) -> dict[str, Round]:
    results = {}
    with rig(workers) as on:
        for kind, steps in WORK.items():
            batch = each("{input}", *steps, concurrency=25, max_items=items)
            name = on.owner.publish(routine_yaml([batch], kind))
            one_round(on, name, min(items, 10), len(steps))  # Warms every worker up.
            measured = [one_round(on, name, items, len(steps)) for _ in range(rounds)]
            result = results[kind] = Round(*map(median, zip(*measured, strict=True)))
            print(
                f"{DATABASE}, {workers} worker(s), {kind} steps: {result.steps_a_second:,.0f} a "
                f"second, {result.cpu_us_a_step:.0f} µs of workers' CPU each; the busiest worker "
                f"did {result.busiest_share:.0%}"
            )
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1000, help="in each batch")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=2, help="to compare with one")
    options = parser.parse_args()
    one, more = (measure(count, options.items, options.rounds) for count in (1, options.workers))
    for kind in WORK:
        print(
            f"{kind} steps: {more[kind].steps_a_second / one[kind].steps_a_second:.2f}x as fast, "
            f"at {more[kind].cpu_us_a_step / one[kind].cpu_us_a_step:.2f}x the CPU per step"
        )


if __name__ == "__main__":
    main()
