"""Real processes are killed, frozen and stopped. Each test has a server of its own."""

import fcntl
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from sayso.sqlite.base import is_turn_stuck
from tests.support.callers import routine_yaml
from tests.support.installation import Installation, eventually
from tests.support.steps import each, say

ITEMS = [f"n{n}" for n in range(60)]
BATCH = [each("{input}", say("{item}"), concurrency=10)]
ECHOES = [f"echo: {item}" for item in ITEMS]


@pytest.fixture
def owner(own_sayso, model):
    return own_sayso.new_owner(model)


def halfway(owner, model, latency_ms=300):
    model.configure(latency_ms=latency_ms)
    run_id = owner.start(BATCH, ITEMS)
    eventually(lambda: model.stats()["answered"] >= 20)
    return run_id


def test_after_kill_9_of_the_server_runs_resume_unaided(own_sayso, owner, model):
    asking = owner.run(
        routine_yaml([{"ask": {"question": "Go?"}}, {"value": "{previous}"}], "asks")
    )
    run_id = halfway(owner, model)

    own_sayso.kill()
    own_sayso.start()

    run = owner.result(run_id)
    assert (run["status"], run["output"]) == ("succeeded", ECHOES)
    assert model.stats()["repeats"] <= 10
    [line] = owner.call("get_spend_ledger")["items"]
    assert 0 < line["estimated"] < line["cost"] == run["cost"]
    assert owner.call("get_spend")["reserved"] == 0
    owner.call("answer_run", run_id=asking["run_id"], answer="yes")
    assert owner.result(asking["run_id"])["output"] == "yes"


def test_sigterm_lets_calls_finish_so_none_is_repeated(own_sayso, owner, model):
    run_id = halfway(owner, model, latency_ms=700)
    family = psutil.Process(own_sayso.process.pid).children(recursive=True)

    assert own_sayso.stop() == 0

    assert not [process for process in family if process.is_running()]
    assert model.stats()["calls"] < len(ITEMS)
    model.configure(latency_ms=0)
    own_sayso.start()
    assert owner.result(run_id)["output"] == ECHOES
    assert model.stats()["repeats"] == owner.call("get_spend_ledger")["items"][0]["estimated"] == 0


def test_workers_exit_when_the_server_alone_is_killed(own_sayso):
    family = psutil.Process(own_sayso.process.pid).children(recursive=True)

    own_sayso.process.kill()

    def has_gone(process):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE

    eventually(lambda: all(map(has_gone, family)))


def test_a_worker_killed_while_idle_is_replaced_and_tasks_still_run(own_sayso, owner):
    own_sayso.worker_processes()[0].kill()
    done = own_sayso.home / "done"

    own_sayso.execute(
        f"from django_q.tasks import async_task; async_task('os.mkdir', {str(done)!r})"
    )

    assert owner.run([say("hello")])["output"] == "echo: hello"
    eventually(done.exists)


def test_a_frozen_worker_that_wakes_after_losing_its_lease_writes_nothing(tmp_path, model):
    with Installation(tmp_path, workers=2) as sayso:
        owner = sayso.new_owner(model)
        eventually(lambda: len(sayso.worker_processes()) == 2)
        # Longer than a lease, which must not make the second worker's call happen twice.
        steps = [
            say("first[[sleep:1500]]"),
            {"notify": {"title": "Once"}},
            say("long[[sleep:12000]]"),
        ]
        run_id = owner.start(steps)
        eventually(lambda: model.stats()["in_flight"])
        holder = psutil.Process(
            sayso.execute(
                """
                import os, signal
                from django.db import transaction
                from sayso.runs.models import Run, Worker
                with transaction.atomic():  # So that it is not frozen while it has the write lock.
                    result = Worker.objects.get(id=Run.objects.get().worker_id).pid
                    os.kill(result, signal.SIGSTOP)
                """
            )
        )

        eventually(lambda: model.stats()["calls"] == 3)
        holder.resume()

        run = owner.result(run_id)
        assert (run["output"], run["agent_calls"]) == ("echo: long", 2)
        assert model.stats()["by_message"] == {"first[[sleep:1500]]": 2, "long[[sleep:12000]]": 1}
        assert len(owner.inbox("notice")) == 1
        assert holder in sayso.worker_processes()


def test_a_run_that_keeps_killing_workers_is_run_alone_and_then_failed(own_sayso, owner, model):
    poison = "poison[[sleep:120000]]"
    culprit = owner.start(routine_yaml([say(poison)], "culprit"))
    model.configure(latency_ms=200)
    bystander = owner.start([each("{input}", say("{item}"), concurrency=1)], ITEMS)

    for crash in (1, 2, 3):
        eventually(lambda crash=crash: model.stats()["by_message"].get(poison) == crash)
        if crash < 3:
            done = model.stats()["answered"]
            eventually(lambda done=done: model.stats()["answered"] > done + 1)
        else:
            assert owner.call("get_routine_run", run_id=bystander)["status"] == "queued"
            model.configure(latency_ms=0)
        own_sayso.worker_processes()[0].kill()

    failed = owner.wait(culprit)
    assert (failed["status"], failed["error"]["code"]) == ("failed", "crashed")
    assert [entry["run_id"] for entry in owner.inbox("run")] == [culprit]
    assert owner.result(bystander)["output"] == ECHOES


@pytest.mark.parametrize("own_sayso", [{"SAYSO_DATABASE_URL": ""}], indirect=True)
def test_a_worker_frozen_in_the_middle_of_a_write_is_replaced(own_sayso, owner):
    [frozen] = own_sayso.worker_processes()
    [turn] = own_sayso.home.glob("data/*-turn")
    with closing(sqlite3.connect(str(turn).removesuffix("-turn"), timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")  # The worker's next write stops halfway.
        eventually(lambda: is_turn_stuck(turn))
        frozen.suspend()

    eventually(lambda: not frozen.is_running(), timeout=45)

    assert owner.run([say("after")])["output"] == "echo: after"


@pytest.mark.long
@pytest.mark.parametrize("own_sayso", [{"SAYSO_DATABASE_URL": ""}], indirect=True)
def test_a_web_process_frozen_in_the_middle_of_a_write_is_woken(own_sayso, owner):
    name = owner.publish([say("after")])
    web, [worker] = psutil.Process(own_sayso.process.pid), own_sayso.worker_processes()
    [turn] = own_sayso.home.glob("data/*-turn")
    with ThreadPoolExecutor() as threads, turn.open() as held:
        with closing(sqlite3.connect(str(turn).removesuffix("-turn"), timeout=60)) as database:
            fcntl.flock(held, fcntl.LOCK_EX)
            worker.suspend()  # Outside a write, so that the next turn is the web process's.
            eventually(lambda: worker.status() == psutil.STATUS_STOPPED)
            database.execute("BEGIN IMMEDIATE")
            fcntl.flock(held, fcntl.LOCK_UN)
            starting = threads.submit(owner.start, name)
            eventually(lambda: is_turn_stuck(turn))
            web.suspend()
            worker.resume()

        assert owner.result(starting.result())["output"] == "echo: after"
    assert "Waking the web process" in own_sayso.log()
