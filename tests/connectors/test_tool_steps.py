import pytest

from tests.support.callers import routine_yaml
from tests.support.tool_server import ToolServer

ECHO = {"id": "echo", "tool": "shop.echo", "with": {"n": 1}}
SEND = {"id": "send", "tool": "shop.send", "with": {"to": "sales@example.com"}}


def paged(**pages):
    return [{"tool": "shop.list_items", "pages": {"max_items": 500, **pages}}]


def test_a_result_is_structured_content_or_else_text_with_json_read(owner, shop):
    texts = {"json": '{"a": [1]}', "plain": "007 is text"}
    said = [{"id": id, "tool": "shop.say", "with": {"text": text}} for id, text in texts.items()]

    run = owner.run([{"parallel": [ECHO, *said]}])

    assert run["output"] == {"echo": {"n": 1}, "json": {"a": [1]}, "plain": "007 is text"}


def test_an_error_result_fails_the_step_and_only_its_detail_quotes_the_server(owner, key, shop):
    shop.next("echo", "error")

    run = owner.run([ECHO, SEND])

    assert (run["status"], run["error"]["code"]) == ("failed", "tool_error")
    assert "Out of stock" in str(owner.steps(run))
    assert "Out of stock" not in str(key.wait(run["run_id"]))
    assert shop.effects == []


def test_arguments_are_checked_on_save_and_again_once_rendered(owner, shop):
    wrong = owner.call("validate_routine", yaml=routine_yaml([SEND | {"with": {"to": 5}}]))
    run = owner.run([SEND | {"with": {"to": "{input}"}}], 5)

    assert [problem["path"] for problem in wrong["problems"]] == ["steps[0].with.to"]
    assert run["error"]["code"] == "wrong_arguments"
    assert shop.calls == []


def test_pages_are_joined_in_order(owner, shop):
    shop.items = list(range(35))

    assert owner.run(paged())["output"] == shop.items


def test_a_misnamed_cursor_does_not_cut_the_list_in_silence(owner, shop):
    shop.items = list(range(35))

    assert owner.run(paged(next_cursor="{page.nextCursor}"))["error"]["code"] == "wrong_page"


def test_a_tool_that_pages_cannot_be_read_in_part_by_accident(owner, shop):
    checked = owner.call("validate_routine", yaml=routine_yaml([{"tool": "shop.list_items"}]))

    assert "answers in pages" in checked["problems"][0]["message"]


@pytest.mark.parametrize(
    ("items", "cursor", "code"),
    [
        (501, None, "too_many_items"),
        (5, lambda at: "0", "endless_pages"),
        (5, lambda at: str(at + 10), "endless_pages"),
    ],
)
def test_too_many_pages_cost_one_failed_step(owner, shop, items, cursor, code):
    shop.items, shop.endless_cursor = list(range(items)), cursor

    assert owner.run(paged())["error"]["code"] == code


@pytest.mark.parametrize(("behaviour", "code"), [("hang", "timeout"), ("huge", "too_large")])
def test_a_bad_answer_costs_one_step_and_the_session_goes_on(owner, shop, behaviour, code):
    shop.next("say", behaviour)
    bad = {"tool": "shop.say", "with": {"text": "x"}, "on_error": "continue"}

    run = owner.run(
        [ECHO | {"id": "first"}, bad | {"timeout": "2s" if code == "timeout" else "1m"}, ECHO]
    )

    assert (run["status"], run["output"]) == ("partial", {"n": 1})
    assert [step["error"]["code"] for step in owner.steps(run) if step["error"]] == [code]


def test_a_redirect_is_not_followed(owner, server):
    server.connect(owner, secrets={"token": "s3cret-value"})
    with ToolServer() as elsewhere:
        server.next("echo", ("redirect", elsewhere.url))

        assert owner.run([ECHO])["error"]["code"] == "redirected"
        assert elsewhere.headers == []


def test_a_read_is_tried_again_after_passing_faults(owner, shop):
    shop.next("echo", 503, "drop")

    assert owner.run([ECHO])["output"] == {"n": 1}
    assert len(shop.calls) == 3


def test_a_rate_limit_is_waited_out_for_longer_than_other_faults(owner, shop):
    shop.next("echo", *[429] * 4)

    assert owner.run([ECHO])["output"] == {"n": 1}


def test_runs_share_one_session_and_replace_it_when_the_server_forgets_it(owner, shop):
    batch = owner.publish(
        [{"foreach": {"items": list(range(30)), "concurrency": 10, "steps": [SEND]}}]
    )
    shop.methods.clear()

    assert [owner.run(batch)["status"] for _ in range(2)] == ["succeeded"] * 2
    assert (shop.methods["initialize"], shop.methods["tools/list"]) == (1, 2)

    shop.sessions.clear()
    assert owner.run(batch)["status"] == "succeeded"
    assert (shop.methods["initialize"], len(shop.effects)) == (2, 90)


def test_a_preview_calls_no_tool_and_needs_a_sample(owner, key, shop):
    name = key.draft([ECHO])

    assert key.preview(name)["error"]["code"] == "needs_sample"
    assert key.preview(name, samples={"echo": 7})["output"] == 7
    assert shop.calls == []


def test_a_rehearsal_reads_and_records_the_rest_also_in_a_child(owner, shop):
    owner.draft(routine_yaml([SEND], name="child"))
    parent = owner.draft([ECHO, {"routine": "child"}])

    run = owner.run(parent, rehearsal=True)

    assert shop.calls == [("echo", {"n": 1})]
    assert (
        "Would have sent to shop.send" in owner.http.get(f"/runs/{run['run_id']}/?show=steps").text
    )
    assert run["output"] == {"would_have_sent": {"tool": "shop.send", "arguments": SEND["with"]}}


@pytest.mark.parametrize("reader", [{"value": "{previous.done}"}, {"script": "previous['done']"}])
def test_a_rehearsal_explains_why_an_unmade_call_has_no_result_to_read(owner, shop, reader):
    run = owner.run(owner.draft([SEND, reader]), rehearsal=True)

    assert 'did not make the call of "send"' in run["error"]["message"]


def test_an_argument_that_the_tool_does_not_name_draws_a_warning(owner, shop):
    steps = [ECHO, SEND | {"with": {"to": "a", "txet": "Hello"}}]

    [warning] = owner.call("validate_routine", yaml=routine_yaml(steps))["warnings"]

    assert (warning["path"], warning["hint"]) == ("steps[1].with.txet", 'Did you mean "text"?')
