"""Answering a batch's questions one by one: `python -m benchmarks.answers`.

Each item asks one. After each answer the client waits until the run waits again. What an answer
costs should not depend on how many items there are.
"""

import argparse

from benchmarks.rig import DATABASE, Rig, cpu_seconds, rig
from tests.support.steps import each

STEPS = [{"ask": {"question": "{item}?"}}, {"value": "{previous}"}]


def measure(on: Rig, name: str, items: int, answers: int) -> None:
    owner = on.owner
    run = owner.wait(owner.start(name, list(range(items))))
    web, workers = cpu_seconds(on.web), cpu_seconds(*on.workers)
    for _ in range(answers):
        question_id = run["questions"][0]["question_id"]
        owner.call("answer_run", run_id=run["run_id"], question_id=question_id, answer="Yes.")
        run = owner.wait(run["run_id"])
        if run["status"] != "waiting":
            raise SystemExit(f"the run is {run['status']}")
    web, workers = cpu_seconds(on.web) - web, cpu_seconds(*on.workers) - workers
    print(
        f"{DATABASE}, {items:,} questions. CPU per answer: worker "
        f"{workers / answers * 1000:.1f} ms, web {web / answers * 1000:.1f} ms"
    )
    owner.call("cancel_routine_run", run_id=run["run_id"])
    owner.wait(run["run_id"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000, help="to compare with a tenth of it")
    parser.add_argument("--answers", type=int, default=200)
    options = parser.parse_args()
    with rig() as on:
        name = on.owner.publish([each("{input}", *STEPS, concurrency=100, max_items=options.items)])
        for items in (options.items // 10, options.items):
            measure(on, name, items, options.answers)


if __name__ == "__main__":
    main()
