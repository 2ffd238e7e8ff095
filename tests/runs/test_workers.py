"""Two workers, in a server that was started with a low limit on open files."""

import sys
import uuid
from collections import Counter
from pathlib import Path

import pytest

from sayso.runs.crew import Crew
from tests.support.callers import routine_yaml
from tests.support.installation import Installation, eventually
from tests.support.steps import each, say

SAYSO = str(Path(sys.executable).with_name("sayso"))
OPEN_FILES = 128
HOLDERS = """
    from sayso.runs.models import Run
    result = [str(run.worker_id) for run in Run.objects.filter(id__in={!r}, status="running")]
"""


@pytest.fixture(scope="module")
def sayso(tmp_path_factory):
    limited = ["sh", "-c", f'ulimit -Sn {OPEN_FILES} && exec "$0" "$@"', SAYSO]
    with Installation(tmp_path_factory.mktemp("two"), workers=2, command=limited) as installation:
        eventually(lambda: len(installation.worker_processes()) == 2)
        yield installation


@pytest.fixture
def owner(sayso, model):
    owner = sayso.new_owner(model)
    yield owner
    owner.call("stop_everything")
    eventually(lambda: not owner.call("list_routine_runs", status="running")["items"])


def burst(sayso, owner, steps, count):
    """Make runs fall due in one commit. Gives how many of them each worker then holds."""
    name = owner.publish(routine_yaml([{"wait": "1h"}, *steps], f"burst-{uuid.uuid4().hex}"))
    ids = [owner.wait(owner.start(name))["run_id"] for _ in range(count)]
    sayso.execute(
        f"""
        from sayso.bell import Bell
        from sayso.runs.models import Entry, Run
        Entry.objects.filter(run__in={ids!r}, kind="wait").update(detail={{"until": 1}})
        result = Run.objects.filter(id__in={ids!r}).update(wake_at=1)
        Bell.WORK.ring()
        """
    )
    eventually(lambda: len(sayso.execute(HOLDERS.format(ids))) == count)
    return Counter(sayso.execute(HOLDERS.format(ids)))


def test_runs_that_fall_due_together_are_divided_between_workers(sayso, owner):
    def halves():
        owner.call("stop_everything")
        owner.call("resume_everything")
        eventually(lambda: not owner.call("list_routine_runs", status="running")["items"])
        return list(burst(sayso, owner, [say("Hold on.[[sleep:120000]]")], 8).values())

    # A worker that is slow to come is not waited for, so a busy machine may need another try.
    eventually(lambda: halves() == [4, 4], timeout=120)


def test_workers_divide_a_providers_limit_on_calls_in_flight(sayso, owner, model):
    owner.use_model(model, provider={"max_in_flight": 6})
    batch = each(list(range(1000)), say("{item}[[sleep:100]]"), concurrency=10)
    eventually(lambda: len(burst(sayso, owner, [batch], 8)) == 2)

    def peak_of_some_calls():
        model.reset()
        eventually(lambda: model.stats()["answered"] >= 30)
        return model.stats()["peak_in_flight"]

    eventually(lambda: peak_of_some_calls() <= 6)  # They learn of each other within a second.
    assert 3 < peak_of_some_calls() <= 6


def test_calls_in_flight_are_not_limited_by_the_open_files_that_the_server_began_with(owner, model):
    calls = OPEN_FILES + 22
    batch = each(list(range(calls)), say("{item}[[sleep:120000]]"), concurrency=calls)

    owner.start([batch])

    eventually(lambda: model.stats()["in_flight"] == calls)


@pytest.mark.parametrize("count", [1, 2, 5, 100])
def test_a_ring_wakes_a_few_workers_and_one_for_a_worker_wakes_only_that(count):
    ids = [uuid.uuid4() for _ in range(count)]
    crews = {own: Crew() for own in ids}
    for own, crew in crews.items():
        crew.muster(own, set(ids) - {own})

    def woken(note):
        return {own for own, crew in crews.items() if crew.is_called({note})}

    turns = [woken(moment.to_bytes(16)) for moment in range(count)]
    assert all(1 <= len(team) <= 4 for team in turns)
    assert set().union(*turns) == set(ids)
    assert woken(ids[0].bytes) == {ids[0]}
