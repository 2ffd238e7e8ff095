import pytest

from tests.routines.automation.conftest import sent, states
from tests.support.installation import eventually
from tests.support.tool_server import ToolServer

KEEP = {"value": "{item}"}
SEND = {"tool": "shop.send", "with": {"to": "{item}"}}
CHECK = {"tool": "shop.echo"}
THE_STEP = {"routine_id": "example", "step_id": "new"}


def poll(*steps, **more):
    source = {"tool": "shop.list_items", "with": {"limit": 2}, "start": "beginning"}
    batch = {"key": "{item}", "max_items": 100, "steps": list(steps or [KEEP])}
    return [{"id": "new", "poll": source | batch | more}]


def position(owner):
    [step] = owner.call("get_routine_memory", routine_id="example")["steps"]
    return step["cursors"][0]["position"] if step["cursors"] else None


def test_each_run_goes_on_from_the_cursor_and_a_null_one_keeps_the_last(owner, shop):
    shop.items = list("abc")
    assert owner.run(poll())["output"] == list("abc")
    shop.items += "de"
    shop.calls.clear()

    assert owner.run("example")["output"] == list("de")
    assert [arguments["cursor"] for _, arguments in shop.calls] == ["2", "4"]
    assert owner.run("example")["output"] == []


@pytest.mark.parametrize(("start", "taken"), [("now", ""), ("beginning", "abcde")])
def test_a_rescan_finds_new_items_on_any_page(owner, shop, start, taken):
    shop.items = list("abcde")
    first = owner.run(poll(rescan=True, start=start, max_items=3))["output"]
    assert first + owner.run("example")["output"] == list(taken)

    shop.items = list("xabycdez")

    assert owner.run("example")["output"] == list("xyz")
    assert position(owner) is None


def test_starting_now_skips_what_exists(owner, shop):
    shop.items = list("abc")
    assert owner.run(poll(start="now"))["output"] == []

    shop.items += "d"

    assert owner.run("example")["output"] == ["d"]


@pytest.mark.parametrize(("start", "taken"), [("now", []), ("beginning", list("abc"))])
def test_an_empty_page_on_the_way_is_not_taken_for_the_end(owner, shop, start, taken):
    shop.items = list("abc")
    shop.next("list_items", {"items": [], "next_cursor": "0"})

    assert owner.run(poll(start=start))["output"] == taken
    assert owner.run("example")["output"] == []


def test_at_max_items_it_stops_even_within_a_page_and_the_next_run_goes_on(owner, shop):
    shop.items = list("abcdefg")
    first = owner.run(poll(max_items=3))

    rest = [owner.run("example")["output"] for _ in range(3)]

    assert [first["output"], *rest] == [list("abc"), list("def"), ["g"], []]
    assert "stopped at max_items" in first["warnings"][0]


def test_records_on_both_sides_of_a_page_boundary_or_committed_late_are_each_done_once(owner, shop):
    shop.endless_cursor = lambda start: str(start + 1) if start + 2 < len(shop.items) else None
    shop.items = list("abcd")
    assert owner.run(poll())["output"] == list("abcd")

    shop.items.insert(3, "late")

    assert owner.run("example")["output"] == ["late"]


def test_a_later_run_resumes_a_failed_item_first_and_repeats_none_of_its_effects(owner, shop):
    shop.items = list("abc")
    shop.next("echo", "error")
    assert owner.run(poll(SEND, CHECK, KEEP))["status"] == "partial"
    shop.items += "d"

    later = owner.run("example")

    assert (later["status"], later["output"], sent(shop)) == ("succeeded", ["a", "d"], list("abcd"))


def test_an_item_that_a_run_resumes_is_not_also_reported_as_skipped(owner, shop):
    shop.items = list("ab")
    shop.next("echo", "error")
    assert owner.run(poll(CHECK, KEEP))["status"] == "partial"

    [warning] = owner.run("example")["warnings"]

    assert warning.endswith("already taken them: 1.")


def test_a_resumed_item_sends_the_idempotency_key_of_its_first_try(owner, shop):
    shop.items = ["a"]
    shop.next("charge", "drop", "error")
    charge = {"tool": "shop.charge", "with": {"amount": 5}}
    assert owner.run(poll(charge))["status"] == "failed"

    assert owner.run("example")["status"] == "succeeded"
    assert len(shop.effects) == 1


def test_an_item_that_keeps_failing_goes_to_the_inbox_and_can_be_tried_again(owner, shop):
    shop.items = ["a"]
    shop.next("echo", "error", "error", "error")
    owner.publish(poll(SEND, CHECK, KEEP))

    statuses = [owner.run("example")["status"] for _ in range(4)]

    assert statuses == ["failed"] * 3 + ["succeeded"]
    assert "gave up" in owner.inbox("automation")[0]["title"]
    assert owner.call("resume_given_up_items", **THE_STEP) == {"resumed": 1}
    assert (owner.run("example")["output"], sent(shop)) == (["a"], ["a"])
    assert owner.inbox("automation") == []


def test_a_retry_gives_the_whole_result_and_does_not_take_the_cursor_back(owner, shop):
    shop.items = list("abcde")
    shop.next("echo", "error")
    first = owner.run(poll(SEND, CHECK, KEEP))

    again = owner.retry(first)

    assert (again["output"], sent(shop), position(owner)) == (list("abcde"), list("abcde"), "4")
    assert states(owner) == {"done": 5}


def test_one_run_holds_it_and_a_cancelled_runs_items_are_not_lost(owner, shop):
    shop.items = list("abc")
    holder = owner.run(poll({"wait": "1h"}))

    second = owner.run(poll())
    assert (second["output"], position(owner)) == ([], None)
    assert "Another run" in second["warnings"][0]
    owner.call("cancel_routine_run", run_id=holder["run_id"])

    assert owner.run("example")["output"] == list("abc")


def test_a_source_that_fails_or_goes_in_circles_fails_the_step_and_loses_nothing(owner, shop):
    shop.items = list("abcde")
    shop.next("list_items", None, "error")
    assert owner.run(poll(SEND))["status"] == "failed"
    shop.endless_cursor = lambda start: "4" if start == 2 else "2"

    assert owner.run("example")["error"]["code"] == "endless_pages"
    assert sent(shop) == list("abcde")


def test_a_preview_takes_one_sampled_page_and_a_rehearsal_moves_nothing(owner, shop):
    shop.items = list("abc")
    owner.publish(poll())

    preview = owner.preview("example", samples={"new": {"items": list("axy")}}, max_items=2)
    rehearsal = owner.run("example", rehearsal=True)

    assert (preview["output"], rehearsal["output"]) == (list("ax"), list("abc"))
    assert owner.preview("example")["error"]["code"] == "needs_sample"
    assert (position(owner), states(owner)) == (None, {})


@pytest.mark.parametrize(("keys", "again"), [(True, list("abc")), (False, [])])
def test_an_owner_can_reset_the_cursor_with_or_without_the_keys(owner, shop, keys, again):
    shop.items = list("abc")
    owner.run(poll())

    owner.call("reset_routine_memory", **THE_STEP, keys=keys)

    assert position(owner) is None
    assert owner.run("example")["output"] == again


def test_a_poll_inside_a_foreach_keeps_a_cursor_for_each_set_of_arguments(owner, shop):
    shop.items = list("abc")
    inner = poll(key="{size}{item}", **{"with": {"limit": "{size}"}})

    run = owner.run([{"foreach": {"items": [1, 2], "as": "size", "steps": inner}}])

    assert run["output"] == [list("abc")] * 2


def test_a_crash_in_the_middle_of_a_page_loses_and_repeats_nothing(own_sayso):
    owner = own_sayso.new_owner()
    with ToolServer() as shop:
        shop.connect(owner)
        shop.items = list("abcde")
        shop.next("echo", None, None, "hang")
        run_id = owner.start(poll(SEND, CHECK, KEEP))
        eventually(lambda: [name for name, _ in shop.calls].count("echo") == 3)

        own_sayso.kill()
        own_sayso.start()

        assert (owner.result(run_id)["output"], sent(shop)) == (list("abcde"), list("abcde"))


def test_arguments_that_are_no_object_fail_the_step_and_say_so(owner, shop):
    run = owner.run([{"value": "{input}"}, *poll(**{"with": "{previous}"})], ["a"])

    assert (run["error"]["code"], shop.calls) == ("wrong_arguments", [])
