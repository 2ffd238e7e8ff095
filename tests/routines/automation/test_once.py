import pytest

from tests.routines.automation.conftest import sent, states
from tests.support.callers import routine_yaml
from tests.support.installation import eventually
from tests.support.steps import each

KEEP = {"value": "{item}"}
SEND = {"tool": "shop.send", "with": {"to": "{item}"}}
ASK = {"id": "go", "ask": {"question": "Go on with {item}?", "choices": ["yes"]}}
THE_STEP = {"routine_id": "example", "step_id": "each"}


def once(*steps, once="forever", key="{item}", **more):
    return [each("{input}", *steps, id="each", once=once, **({"key": key} if key else {}), **more)]


def test_claimed_keys_are_skipped_and_counted_across_runs_and_revisions(owner):
    assert owner.run(once(KEEP), ["a", "b", "a"])["output"] == ["a", "b"]

    run = owner.run(once({"value": "new {item}"}), ["a", "b", "c"])

    assert (run["status"], run["output"]) == ("succeeded", ["new c"])
    assert run["warnings"] == ["each: Items skipped because a run has already taken them: 2."]


def test_with_no_key_equal_items_are_each_done_once(owner):
    owner.run(once(KEEP, key=None), [{"a": 1, "b": 2}, "x", "x"])

    assert owner.run("example", [{"b": 2, "a": 1}, "x", "x", "x"])["output"] == ["x"]


def test_runs_at_the_same_time_share_out_the_keys(owner):
    owner.publish(once({"wait": "50ms"}))
    items = list(range(450))

    started = [owner.start("example", items[start:]) for start in (300, 150, 0)]

    eventually(lambda: states(owner) == {"done": 450})
    ended = [
        eventually(lambda id=id: (run := owner.result(id))["status"] == "succeeded" and run)
        for id in started
    ]
    assert sorted(item for run in ended for item in run["output"]) == items


def test_a_claim_lasts_only_as_long_as_once_says(owner):
    owner.run(once(KEEP, once="1h"), ["a"])
    assert owner.run("example", ["a"])["output"] == []

    assert owner.run(once(KEEP, once="1ms"), ["a"])["output"] == ["a"]


def test_an_item_gives_its_claim_back_only_if_it_failed_before_any_effect(owner, shop):
    shop.next("send", "error", None, None)
    shop.next("echo", "error")
    first = owner.run(once(SEND, {"tool": "shop.echo"}, concurrency=1), ["refused", "half", "ok"])

    owner.run("example", ["refused", "half", "ok"])

    assert (first["failed_items"], sent(shop)) == (2, ["half", "ok", "refused"])
    assert states(owner) == {"done": 2, "acted": 1}


def test_a_retry_keeps_its_lines_claims_and_repeats_no_effect(owner, shop):
    shop.next("echo", "error")
    first = owner.run(once(SEND, {"tool": "shop.echo"}, KEEP, concurrency=1), ["a", "b"])

    again = owner.retry(first)

    assert (again["status"], again["output"], sent(shop)) == ("succeeded", ["a", "b"], ["a", "b"])
    assert states(owner) == {"done": 2}


def test_a_cancelled_run_gives_back_the_items_that_had_not_acted(owner, shop):
    acts = {"condition": {"if": 'item == "acted"', "steps": [SEND]}}
    waiting = owner.run(once(acts, {"wait": "1h"}), ["acted", "idle"])
    owner.call("cancel_routine_run", run_id=waiting["run_id"])

    assert owner.run(once(KEEP), ["acted", "idle"])["output"] == ["idle"]


def test_all_keys_of_a_large_cancelled_run_are_given_back(owner):
    numbers = list(range(1200))
    run_id = owner.start(once({"wait": "1h"}, max_items=1200), numbers)
    assert owner.wait(run_id)["status"] == "waiting"
    owner.call("cancel_routine_run", run_id=run_id)

    assert owner.run(once({"value": "{item}"}, max_items=1200), numbers)["output"] == numbers


def test_a_run_that_resumes_keeps_its_own_items_and_others_leave_them(owner):
    waiting = owner.run(once(ASK, {"value": ["{item}", "{steps.go}"]}), ["a"])

    assert owner.run("example", ["a"])["output"] == []
    assert owner.refusal("reset_routine_memory", **THE_STEP)["code"] == "conflict"
    owner.call("answer_run", run_id=waiting["run_id"], answer="yes")
    assert owner.result(waiting["run_id"])["output"] == [["a", "yes"]]


def test_previews_and_rehearsals_claim_nothing(owner):
    owner.publish(once(KEEP))

    owner.preview("example", input=["a"])
    owner.run("example", ["a"], rehearsal=True)

    assert owner.run("example", ["a"])["output"] == ["a"]


def test_a_child_routine_has_one_memory_whoever_runs_it(owner):
    owner.run(once(KEEP), ["a"])
    parent = routine_yaml([{"routine": "example", "input": ["a", "b"]}], name="parent")

    assert owner.run(parent)["output"] == ["b"]


def test_an_item_whose_key_is_null_fails_and_is_not_taken_for_another(owner):
    run = owner.run(once(KEEP, key="{item.id}"), [{"id": None, "n": 1}, {"id": None}, {"id": 1}])

    assert (run["status"], run["failed_items"]) == ("partial", 2)


def test_very_many_keys_are_counted_and_searched_in_part_and_that_is_said(sayso, owner):
    owner.run(once(KEEP), ["earliest"])
    sayso.execute(
        f"""
        from routines.models import Claim
        from tests.support.large_account.bulk import Bulk
        bulk, claim = Bulk(), Claim.objects.get(routine__account={owner.account_id!r})
        bulk.add(claim, 10_000, digest=bulk.name("item"), key="later")
        """
    )

    [step] = owner.call("get_routine_memory", routine_id="example")["steps"]
    assert (step["keys"], step["more"]) == (10_000, True)
    search = THE_STEP | {"query": "earliest"}
    first = owner.call("list_claimed_keys", **search)
    assert (first["items"], bool(first["notice"])) == ([], True)
    [found] = owner.call("list_claimed_keys", **search, cursor=first["next_cursor"])["items"]
    assert found["key"] == "earliest"


def test_an_owner_sees_the_keys_and_can_release_one_or_all(owner, key):
    owner.run(once(KEEP), ["a", "b"])
    [found] = owner.call("list_claimed_keys", **THE_STEP, query="a")["items"]

    owner.call("release_claimed_key", **THE_STEP, claim_id=found["claim_id"])
    assert owner.run("example", ["a", "b"])["output"] == ["a"]
    owner.call("reset_routine_memory", **THE_STEP)
    assert owner.run("example", ["a", "b"])["output"] == ["a", "b"]
    assert key.refusal("reset_routine_memory", **THE_STEP)["code"] == "forbidden"


@pytest.mark.parametrize("step_id", ["each", "renamed"])
def test_a_review_says_when_it_would_lose_a_steps_memory(owner, step_id):
    owner.run(once(KEEP), ["a"])
    owner.draft([each("{input}", KEEP, id=step_id, once="60d")])

    warnings = owner.call("get_routine_readiness", routine_id="example")["warnings"]

    assert any("drops it" in each["message"] for each in warnings) == (step_id == "renamed")
