import re

from tests.support.pages import read, send, words


def test_a_choice_is_answered_in_the_inbox(owner):
    ask = {"question": "Send it?", "choices": ["send", "skip"]}
    run = owner.run([{"ask": ask}, {"value": "{previous}"}])
    assert 'name="answer" value="&quot;skip&quot;"' in owner.http.get("/inbox/").text

    path = f"/questions/{run['questions'][0]['question_id']}/"
    after = send(owner, path, answer='"skip"', next="/inbox/")

    assert "Nothing here" in words(after)
    assert owner.result(run["run_id"])["output"] == "skip"


def test_a_list_of_objects_is_a_table_that_downloads_whole_and_is_dismissed(owner):
    rows = [{"client": f"Client {n}", "owed": n} for n in range(12)]
    owner.run([{"notify": {"title": "Debts", "body": "{input}"}}], rows)
    [entry] = owner.inbox()

    shown = read(owner, "/inbox/")

    assert "client owed Client 0 0 Client 1 1" in shown
    assert "The first 10 of 12 rows" in shown
    assert owner.http.get(f"/inbox/{entry['id']}/table.csv").text.endswith("Client 11,11\r\n")
    assert "Nothing here" in words(send(owner, f"/inbox/{entry['id']}/dismiss/"))


def test_a_limit_and_the_run_that_it_stopped_each_offer_their_remedy(sayso, owner):
    owner.call("set_spend_limits", daily=0.000001)
    owner.run([{"agent": "assistant", "task": "Hello"}])

    for_owner = read(owner, "/inbox/")
    for_operator = read(sayso.new_member(owner, "operator"), "/inbox/")

    for action in ("Raise the limit Dismiss", "Raise the limit Retry Open the run"):
        assert (action in for_owner, action in for_operator) == (True, False)


def test_an_operator_cannot_hide_a_problem_from_the_owner_and_passes_it_on_once(sayso, owner):
    owner.run([{"script": "1 / 0"}])
    operator, [entry] = sayso.new_member(owner, "operator"), owner.inbox()

    assert operator.refusal("dismiss_inbox_entry", entry_id=entry["id"])["code"] == "forbidden"
    operator.call("pass_inbox_entry", entry_id=entry["id"], note="Since Friday")

    assert operator.inbox() == []
    assert owner.refusal("pass_inbox_entry", entry_id=entry["id"])["code"] == "conflict"
    assert owner.inbox() == [entry | {"passed_by": operator.email, "note": "Since Friday"}]


def test_questions_are_a_queue_and_a_late_answer_is_shown_the_first(sayso, owner):
    ask = {"ask": {"question": "Send to {input}?", "answer": {"type": "boolean"}}}
    routine = owner.publish([ask, {"value": "{previous}"}])
    first, _ = (owner.run(routine, name) for name in ("Cafe", "Hotel"))
    path = f"/questions/{first['questions'][0]['question_id']}/"

    queue = re.findall(r"Send to (\w+)\? Yes No", read(owner, "/inbox/?kind=question"))
    assert queue == ["Cafe", "Hotel"]
    assert "You answered: Yes 1 more question waits" in words(send(owner, path, answer="true"))
    late = send(sayso.new_member(owner, "operator"), path, answer="false")
    assert f"Answered by {owner.email}: Yes" in words(late)
    assert owner.result(first["run_id"])["output"] is True


def test_dismissing_several_leaves_what_the_page_did_not_show(owner):
    routine = owner.publish([{"notify": {"title": "{input}"}}])
    for title in ("One", "Two"):
        owner.run(routine, title)
    shown = re.findall(r'name="entry" value="([\w-]+)"', owner.http.get("/inbox/").text)
    owner.run(routine, "Late")

    send(owner, "/inbox/dismiss/", entry=shown)

    assert [entry["title"] for entry in owner.inbox()] == ["Late"]
