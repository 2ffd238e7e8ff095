"""Questions and timers."""

import time

from tests.support.callers import routine_yaml
from tests.support.installation import eventually
from tests.support.steps import each, say

READ = {"value": "{previous}"}


def ask(question, **more):
    return {"ask": {"question": question, **more}}


def state(owner, run_id):
    return owner.call("get_routine_run", run_id=run_id)


def ended(owner, run_id):
    eventually(lambda: state(owner, run_id)["ended_at"])
    return owner.result(run_id)


def test_a_question_waits_in_the_inbox_holding_no_worker_until_it_is_answered(sayso, owner):
    run = owner.run([ask("Send {input}?", choices=["yes", "no"]), READ], "it")

    assert run["status"] == "waiting"
    assert [entry["title"] for entry in owner.inbox("question")] == ["Send it?"]
    holder = f"Run.objects.get(id={run['run_id']!r}).worker_id"
    assert sayso.execute(f"from sayso.runs.models import Run; result = {holder}") is None
    assert owner.refusal("answer_run", run_id=run["run_id"], answer="maybe")["code"] == "invalid"
    sayso.new_member(owner, "operator").call("answer_run", run_id=run["run_id"], answer="yes")
    assert (owner.result(run["run_id"])["output"], owner.inbox()) == ("yes", [])
    assert owner.refusal("answer_run", run_id=run["run_id"], answer="no")["code"] == "conflict"


def test_an_answer_is_read_as_json_only_where_text_does_not_fit(owner):
    steps = [
        {"id": "text", **ask("Text?")},
        {"id": "list", **ask("List?", answer={"type": "array"})},
        {"value": ["{steps.text}", "{steps.list}"]},
    ]
    run_id = owner.run(steps)["run_id"]

    for _ in range(2):
        owner.call("answer_run", run_id=run_id, answer="[1]")
        run = owner.result(run_id)

    assert run["output"] == ["[1]", [1]]


def test_every_item_asks_without_waiting_for_the_others_to_be_answered(owner, model):
    batch = each(list("abcd"), say("{item}"), ask("{item}?"), READ, concurrency=2)
    run = owner.run([batch])

    assert len(run["questions"]) == 4
    assert owner.refusal("answer_run", run_id=run["run_id"], answer="x")["code"] == "invalid"
    for question in run["questions"]:
        fields = {"question_id": question["question_id"], "answer": question["step"]}
        owner.call("answer_run", run_id=run["run_id"], **fields)
    outputs = ended(owner, run["run_id"])["output"]
    assert [output.split("[")[1][0] for output in outputs] == list("0123")
    assert model.stats()["calls"] == 4


def test_an_answer_and_a_timer_are_acted_on_while_another_branch_still_works(owner, model):
    branches = [
        say("slow[[sleep:120000]]"),
        {"sequence": [ask("Go?"), say("answered {previous}")]},
        {"sequence": [{"wait": "1s"}, say("woken")]},
    ]
    run_id = owner.start([{"parallel": branches}])
    eventually(lambda: state(owner, run_id)["questions"])

    owner.call("answer_run", run_id=run_id, answer="yes")

    eventually(lambda: {"answered yes", "woken"} <= set(model.stats()["by_message"]))
    assert state(owner, run_id)["status"] == "running"
    owner.call("cancel_routine_run", run_id=run_id)


def test_a_wait_lasts_its_time_and_is_not_working_time(owner):
    began = time.monotonic()
    run_id = owner.start(routine_yaml([{"wait": "3s"}], limits={"timeout": "2s"}), "kept")

    run = ended(owner, run_id)

    assert (run["status"], run["output"]) == ("succeeded", "kept")
    assert time.monotonic() - began >= 3


def test_an_expired_question_gives_its_default_or_fails(owner):
    lenient = owner.start(routine_yaml([ask("?", expires="1s", default="no"), READ], "lenient"))
    strict = owner.start(routine_yaml([ask("?", expires="1s"), READ], "strict"))

    assert ended(owner, lenient)["output"] == "no"
    assert ended(owner, strict)["error"]["code"] == "expired"
    assert owner.inbox("question") == []


def test_a_person_chooses_the_route_inside_a_child_routine(owner):
    routes = {name: {"steps": [{"value": f"went {name}"}]} for name in ("left", "right")}
    owner.publish(
        routine_yaml([{"router": {"requires_user_input": True, "routes": routes}}], "child")
    )
    run = owner.run([{"routine": "child"}])

    owner.call("answer_run", run_id=run["run_id"], answer="right")

    assert owner.result(run["run_id"])["output"] == "went right"


def test_cancelling_withdraws_a_question_and_a_retry_keeps_earlier_answers(owner):
    steps = [{"id": "one", **ask("One?")}, ask("Two?"), {"value": "{steps.one} {previous}"}]
    run_id = owner.run(steps)["run_id"]
    owner.call("answer_run", run_id=run_id, answer="first")
    owner.wait(run_id)

    owner.call("cancel_routine_run", run_id=run_id)

    assert owner.inbox("question") == []
    retried = owner.retry({"run_id": run_id})
    owner.call("answer_run", run_id=retried["run_id"], answer="second")
    assert owner.result(retried["run_id"])["output"] == "first second"


def test_a_replay_after_waiting_takes_the_same_path_through_failures(owner, model):
    failing = [{"id": "kept", "value": "kept"}, say("once[[fail:400:1]]")]
    steps = [
        {"sequence": failing, "on_error": "continue"},
        each(["a", "b[[fail:400:1]]"], say("{item}"), id="all"),
        ask("Go?"),
        {"value": ["{steps.kept}", "{steps.all}", "{previous}"]},
    ]
    run_id = owner.run(steps)["run_id"]

    owner.call("answer_run", run_id=run_id, answer="go")

    run = owner.result(run_id)
    assert (run["status"], run["failed_items"]) == ("partial", 1)
    assert (run["output"], model.stats()["repeats"]) == (["kept", ["echo: a"], "go"], 0)


MANY = list(range(200))
HOLDER = """
    from sayso.runs.models import Run
    result = Run.objects.get(id={!r}).worker_id is not None
"""


def test_a_large_batch_takes_answer_after_answer_without_leaving_its_worker(sayso, owner):
    asking = {"condition": {"if": "item < 3", "steps": [ask("{item}?")]}}
    run_id = owner.start([each(MANY, asking, READ)])

    for left in (3, 2, 1):
        run = owner.wait(run_id)
        assert (run["status"], len(run["questions"])) == ("waiting", left)
        if left == 1:  # With no answer for a while, it lets the worker go.
            eventually(lambda: not sayso.execute(HOLDER.format(run_id)))
            assert state(owner, run_id)["status"] == "waiting"
        else:
            assert sayso.execute(HOLDER.format(run_id))
        question_id = run["questions"][0]["question_id"]
        owner.call("answer_run", run_id=run_id, question_id=question_id, answer="yes")

    assert owner.result(run_id)["output"][:3] == ["yes"] * 3


def test_a_large_batch_that_waits_on_its_worker_uses_no_working_time(owner):
    waiting = {"condition": {"if": "item == 0", "steps": [{"wait": "3s"}]}}

    run_id = owner.start(routine_yaml([each(MANY, waiting)], limits={"timeout": "2s"}))

    assert ended(owner, run_id)["status"] == "succeeded"


def test_a_large_batch_that_waits_on_its_worker_can_be_cancelled(owner):
    run = owner.run([each(MANY, ask("{item}?"), READ)])

    owner.call("cancel_routine_run", run_id=run["run_id"])

    assert (run["status"], owner.wait(run["run_id"])["status"]) == ("waiting", "cancelled")
    assert owner.inbox("question") == []


def test_a_run_that_is_claimed_in_the_commit_that_parks_it_finds_its_last_rows(sayso, owner):
    run_id = owner.run([{"wait": "1h"}])["run_id"]

    # No call from outside can put both in one commit, so this plays the worker.
    written, found = sayso.execute(
        f"""
        async def park_and_claim():
            from django.db import connection
            from sayso.runs import commits, journal, leases, models

            run, lease = models.Run.objects.get(id={run_id!r}), leases.take_lease()
            group = commits.Commits(lease, list, list)
            parked = journal.Journal(run, group)
            parked.record(journal.Place("last", "last"), "value", journal.DONE)
            claimed = await group.transact(lambda: journal.Journal(run, group))
            models.Worker.objects.filter(id=lease).delete()
            connection.close()
            return parked.number, claimed.number

        import asyncio, os
        from unittest.mock import patch
        with patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="true"):
            result = asyncio.run(park_and_claim())
        """
    )

    assert found == written
