import csv
import io
import re

from tests.support.callers import routine_yaml
from tests.support.pages import read, run_id_of, send, words
from tests.support.tool_server import ToolServer

JUDGE = {"id": "judge", "agent": "assistant", "task": "Judge {item}"}


def each(step):
    return [{"id": "each", "foreach": {"items": "{input}", "steps": [step]}}]


def path_of(run):
    return f"/runs/{run['run_id']}/"


def test_a_partial_run_shows_its_failed_item_and_is_retried(owner):
    run = owner.run(each(JUDGE), ["good", "bad[[fail:400:1]]"])

    shown = read(owner, path_of(run) + "?show=items&status=failed")
    assert "2 of 2, 1 failed" in shown
    assert "What to do: The model's provider would not take this request" in shown
    assert ("#2 bad[[fail:400:1]] Failed" in shown, "#1 good" in shown) == (True, False)

    retry = send(owner, path_of(run) + "retry/")
    assert "It retries an earlier run" in words(retry)
    assert owner.wait(run_id_of(retry))["status"] == "succeeded"
    assert "Go to the retry" in read(owner, path_of(run))


def test_a_retry_repeats_an_effect_only_if_it_is_ticked(owner):
    tell = {"id": "tell", "tool": "shop.send", "with": {"to": "a", "text": "Got {previous}"}}
    with ToolServer() as shop:
        shop.connect(owner)
        run = owner.run([*each(JUDGE), tell], ["good", "bad[[fail:400:1]]"])
        offered = re.findall(r'name="repeat" value="(\w+)"', owner.http.get(path_of(run)).text)

        owner.wait(run_id_of(send(owner, path_of(run) + "retry/", repeat=offered)))

    assert (offered, len(shop.effects)) == (["tell"], 2)


def test_items_are_paged_in_order_with_their_results(owner):
    run = owner.run(each({"id": "row", "value": "row {item}"}), list(range(120)))

    shown = read(owner, path_of(run) + "?show=items&cursor=100")

    rows = re.findall(r"#(\d+) \d+ Done row (\d+)", shown)
    assert rows == [(str(n + 1), str(n)) for n in range(100, 120)]


def test_live_data_is_hidden_from_other_roles_and_audited_for_an_owner(sayso, owner):
    run = owner.run(each(JUDGE), ["private-good", "private-bad[[fail:400:9]][[error:private]]"])
    of_items = ("steps&under=each[0]", "steps&under=each[1]")

    for role in ("builder", "operator"):
        member = sayso.new_member(owner, role)
        for tab in ("output", "items", "steps", "input", "result&row=0", *of_items):
            assert "private" not in read(member, f"{path_of(run)}?show={tab}")
        for file in ("output.csv", "output.csv?row=0", "items.csv"):
            assert member.http.get(path_of(run) + file).status_code == 403
    assert sayso.new_owner().http.get(path_of(run)).status_code == 404

    assert "Prompt Judge private-good" in read(owner, f"{path_of(run)}?show={of_items[0]}")
    owner.http.get(path_of(run), headers={"Sayso-Redraw": "1"})
    readers = sayso.execute(f"""
        from sayso.accounts.models import AuditEvent
        reads = AuditEvent.objects.filter(account="{owner.account_id}", action="read_run_data")
        result = list(reads.values_list("actor", flat=True))
    """)
    assert readers == [owner.email]


def test_text_stays_text_in_the_output_table_and_its_download(owner):
    run = owner.run([{"value": "{input}"}], [{"name": "=1+1", "owed": -5}, {"name": "<b>x</b>"}])

    assert "<b>x</b>" not in owner.http.get(path_of(run)).text
    assert "name owed =1+1 -5 <b>x</b>" in read(owner, path_of(run))
    download = owner.http.get(path_of(run) + "output.csv").content.decode("utf-8-sig")
    rows = list(csv.reader(io.StringIO(download)))
    assert rows == [["name", "owed"], ["'=1+1", "-5"], ["<b>x</b>", ""]]


def test_a_question_is_answered_through_a_form_made_from_its_schema(sayso, owner):
    schema = {"type": "object", "properties": {"percent": {"type": "integer", "maximum": 20}}}
    run = owner.run([{"ask": {"question": "Discount?", "answer": schema}}, {"value": "{previous}"}])
    path = f"/questions/{run['questions'][0]['question_id']}/"
    operator = sayso.new_member(owner, "operator")

    assert 'answer.percent_error"' in send(operator, path, {"answer.percent": 50}).text
    send(operator, path, {"answer.percent": 15})

    assert owner.result(run["run_id"])["output"] == {"percent": 15}
    assert f"Answered by {operator.email}" in read(owner, path)


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_a_step_shows_its_prompt_tool_calls_reply_and_cost(owner):
    task = 'Look it up.[[usage:1000:500]][[tool:echo:{"invoice": 1042}]]'
    with ToolServer() as shop:
        shop.connect(owner)
        owner.call("create_agent", agent_id="clerk", instructions="Help.", tools=["shop.echo"])
        run = owner.run([{"id": "chase", "agent": "clerk", "task": task}, {"value": 1}])

    shown = read(owner, path_of(run) + "?show=steps&under=chase")

    assert "read 2,000 tokens and wrote 1,000, for $0.003" in shown
    call = "Called shop.echo With invoice 1042 It gave invoice 1042"
    assert f'Prompt {task} {call} Reply {{"invoice":1042}}' in shown


def test_the_timeline_has_every_pass_of_a_loop_and_each_step_of_a_child(owner):
    owner.publish(routine_yaml([{"id": "inner", "value": 1}], "child"))
    loop = {"max_iterations": 2, "steps": [{"id": "call", "routine": "child"}]}
    run = owner.run([{"id": "twice", "loop": loop}])

    html = owner.http.get(path_of(run) + "?show=steps").text

    lines = re.findall(r'data-depth="(\d)".*?<strong>(.*?)</strong>', html, re.DOTALL)
    each_pass = [[("1", f"Call, pass {n}"), ("2", "Inner")] for n in (1, 2)]
    assert lines == [("0", "Twice"), *each_pass[0], *each_pass[1]]


def test_items_download_with_their_outcomes_and_text_stays_text(owner):
    step = {"id": "row", "value": {"owed": "{item.owed}", "note": "{item.name}"}}
    run = owner.run(each(step), [{"name": "=1+1", "owed": -5}, {"name": "@cafe"}])

    every = rows_of(owner.http.get(path_of(run) + "items.csv"))
    failed = rows_of(owner.http.get(path_of(run) + "items.csv?status=failed"))

    columns = ("number", "name", "outcome", "result.owed", "result.note", "item.name")
    assert [[row[name] for name in columns] for row in every] == [
        ["1", "'=1+1", "done", "-5", "'=1+1", ""],
        ["2", "'@cafe", "failed", "", "", "'@cafe"],
    ]
    assert [row["number"] for row in failed] == ["2"]


def test_a_large_result_of_a_step_is_cut_and_opens_whole(owner):
    rows = [{"n": n, "text": "x" * 300} for n in range(1000)]
    run = owner.run([{"id": "all", "value": {"items": "{input}"}}, {"value": 1}], rows)

    page = owner.http.get(path_of(run) + "?show=steps&under=all").text
    [row] = re.findall(r"show=result&amp;row=(\d+)", page)

    assert len(page) < 100_000
    assert "1 to 50 of 1,000" in read(owner, f"{path_of(run)}?show=result&row={row}")
    assert len(rows_of(owner.http.get(f"{path_of(run)}output.csv?row={row}"))) == 1000


def test_items_inside_items_are_listed_apart(owner):
    inner = {"items": "{item}", "as": "line", "steps": [{"value": "{line.n}"}]}
    run = owner.run(each({"id": "lines", "foreach": inner}), [[{"n": 1}, {}], [{"n": 3}]])

    assert "All 2 Done 2 Failed 0" in read(owner, path_of(run) + "?show=items&of=each")
    shown = read(owner, path_of(run) + "?show=items")
    assert "All 3 Done 2 Failed 1" in shown
    assert "Lines #2 Failed" in shown


def test_a_long_journal_is_counted_a_part_at_a_time_and_only_once(owner):
    run = owner.run(each({"id": "row", "value": "{item}"}), list(range(7000)))
    path = path_of(run) + "?show=items"

    first, second = read(owner, path), read(owner, path)

    assert "still counting" in first
    assert ("still counting" in second, "All 7,000 Done 7,000" in second) == (False, True)
    assert read(owner, path) == second


def test_an_item_that_waits_shows_its_question_until_the_run_is_cancelled(owner):
    asking = [{"id": "check", "ask": {"question": "Call {item}?"}}, {"value": "{previous}"}]
    run = owner.run(each({"sequence": asking}), ["Cafe"])

    assert "Item #1 Waiting Call Cafe?" in read(owner, path_of(run) + "?status=waiting")
    assert "Question Call Cafe?" in read(owner, path_of(run) + "?show=steps&under=each[0]")
    send(owner, path_of(run) + "cancel/")
    assert "Item #1 Stopped" in read(owner, path_of(run) + "?show=items")
