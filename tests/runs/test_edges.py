"""Where limits, failures, waits and retries meet."""

import pytest

from tests.support.callers import routine_yaml
from tests.support.installation import eventually
from tests.support.steps import each, say

READ = {"value": "{previous}"}


def ask(question):
    return {"ask": {"question": question}}


def nested(depth):
    return "[" * depth + "]" * depth


def test_max_calls_lets_the_calls_that_it_allows_finish(owner, model):
    batch = each(list("abcde"), say("{item}"), concurrency=5)

    run = owner.run(routine_yaml([batch], limits={"max_calls": 3}))

    assert (run["error"]["code"], run["agent_calls"]) == ("max_calls", 3)
    assert model.stats()["calls"] == 3
    assert owner.retry(run)["output"] == [f"echo: {item}" for item in "abcde"]
    assert model.stats()["calls"] == 5


@pytest.mark.parametrize(
    ("limits", "code"), [({"max_calls": 1}, "max_calls"), ({"max_cost": 0.000001}, "over_budget")]
)
def test_a_childs_own_limit_fails_only_the_step_that_called_it(owner, limits, code):
    tolerant = each("{input.words}", say("{item}") | {"on_error": "continue"}, max_items=5)
    child = owner.publish(routine_yaml([tolerant], name="child", limits=limits))
    calling = {"routine": child, "input": {"words": "{item}"}}
    batch = each([["a", "b"], []], calling) | {"id": "batch"}

    run = owner.run([batch, say("after"), {"value": "{failures.batch[0].error.code}"}])

    assert (run["status"], run["failed_items"], run["output"]) == ("partial", 1, code)


def test_a_parents_limit_stops_the_run_from_inside_a_child(owner):
    child = owner.publish(routine_yaml([say("a"), say("b")], name="child"))
    steps = [{"routine": child, "on_error": "continue"}, {"value": "went on"}]

    run = owner.run(routine_yaml(steps, limits={"max_calls": 1}))

    assert (run["status"], run["error"]["code"]) == ("failed", "max_calls")


def test_a_call_that_was_never_sent_is_not_counted(owner, model):
    name = owner.publish([each(list("abcde"), say("{item}"))])
    owner.call("set_spend_limits", daily=0.000001)

    run = owner.run(name)

    assert (run["error"]["code"], run["agent_calls"]) == ("over_budget", 0)


def test_the_question_of_a_step_that_failed_is_withdrawn(owner):
    branches = [{"sequence": [ask("Moot?"), READ]}, say("no[[fail:400:9]]")]
    run = owner.run([{"parallel": branches, "on_error": "continue"}, ask("Go?"), READ])

    assert [entry["title"] for entry in owner.inbox("question")] == ["Go?"]
    owner.call("answer_run", run_id=run["run_id"], answer="go")
    assert owner.result(run["run_id"])["output"] == "go"


def test_a_retry_does_not_start_a_wait_over(owner):
    run = owner.run([{"wait": "3d"}])
    owner.call("cancel_routine_run", run_id=run["run_id"])

    successor = owner.retry(run)

    assert owner.steps(successor)[0]["detail"] == owner.steps(run)[0]["detail"]


def test_a_replay_does_not_pause_again_between_attempts_that_are_over(owner):
    # The pauses come to 3 s. Made again by each replay, they would come to over 20.
    steps = [say("{iteration}[[fail:400:1]]", retries=1), ask("Go?"), READ]
    loop = {"loop": {"max_iterations": 12, "steps": steps}}
    run = owner.run(routine_yaml([loop], limits={"timeout": "18s"}))

    while run["status"] == "waiting":
        owner.call("answer_run", run_id=run["run_id"], answer="go")
        run = owner.wait(run["run_id"])

    assert run["status"] == "succeeded"


def test_failures_name_only_what_is_still_failed(owner):
    mended = each(["a[[fail:400:1]]"], say("{item}")) | {"retries": 1}
    run = owner.run([mended, {"script": "1 / 0", "on_error": "continue"}])

    assert [failure["code"] for failure in run["failures"]] == ["script_failed"]


def test_samples_too_deep_to_be_read_back_are_refused(owner, key):
    name = key.draft([say("hi", id="one")])

    for depth in range(197, 202):
        samples = f'{{"one": {nested(depth)}}}'
        started = key.post("start_routine_dry_run", routine_id=name, samples=samples)
        if started.status_code != 400:
            assert key.wait(started.json()["run_id"])["ended_at"]
    assert started.status_code == 400


def test_a_deep_value_in_a_step_that_failed_does_not_stop_the_worker(owner):
    failing = {"sequence": [{"value": "{input}"}, {"script": "1 / 0"}], "on_error": "continue"}
    run_id = owner.start([failing, {"wait": "1s"}], nested(200))

    eventually(lambda: owner.call("get_routine_run", run_id=run_id)["ended_at"], timeout=20)

    assert owner.wait(run_id)["error"]["code"] == "too_large"


def test_a_deleted_routine_is_not_retried_because_another_took_its_name(owner):
    run = owner.run([{"script": "1 / 0"}])
    owner.call("delete_routine", routine_id="example")
    owner.draft([{"value": "new"}])

    assert owner.refusal("retry_failed_items", run_id=run["run_id"])["code"] == "conflict"


def test_withdrawing_many_questions_takes_a_few_queries(sayso, owner):
    run = owner.run([each(list(range(50)), ask("{item}?"), READ)])

    queries = sayso.execute(
        f"""
        from django.db import connection, transaction
        from django.test.utils import CaptureQueriesContext
        from sayso.runs import models, services
        with transaction.atomic(), CaptureQueriesContext(connection) as made:
            services.cancel(models.Run.objects.get(id={run["run_id"]!r}), "No longer wanted.")
        result = len(made)
        """
    )

    assert queries < 20
    assert owner.inbox("question") == []
