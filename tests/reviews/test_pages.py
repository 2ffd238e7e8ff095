import re

import pytest

from tests.support.callers import routine_yaml
from tests.support.pages import read, send, words
from tests.support.tool_server import ToolServer


def say(id, task):
    return {"id": id, "agent": "assistant", "task": task}


def review_of(caller, **subject):
    return f"/reviews/{caller.call('request_review', **subject)['review_id']}/"


def live_revision(owner):
    return owner.call("get_routine", routine_id="example")["live_revision"]


def test_a_review_says_what_is_new_and_marks_only_the_changed_steps(owner, key):
    def batch(task, most):
        steps = [say("same", "Same"), say("reworded", task)]
        inner = {
            "items": "{input}",
            "max_items": most,
            "steps": [{"id": "both", "sequence": steps}],
        }
        return {"id": "each", "foreach": inner}

    owner.publish([batch("Old", 5), say("dropped", "Bye")])
    key.draft([batch("New", 10), {"id": "tell", "notify": {"title": "Done", "body": "x"}}])

    page = owner.http.get(review_of(key, routine_id="example", note="<i>Harmless</i>"))

    shown = words(page)
    assert re.findall(r'data-step="(\w+)" data-mark="(\w+)"', page.text) == [
        ("each", "changed"),
        ("reworded", "changed"),
        ("dropped", "removed"),
        ("tell", "new"),
    ]
    assert "Agent calls in a run, at most: 11 → 20" in shown
    assert "Removed step: “Dropped”" in shown
    assert "Task: Old New" in shown
    assert "A message to your inbox and channels, at the step “Tell”" in shown
    assert "no further checkpoint" in shown
    assert "<i>Harmless</i> In the words of Test key" in shown


def test_an_agents_review_shows_the_live_routines_that_it_affects(owner, key):
    owner.publish([say("ask_it", "A task of the dependent")])
    key.call("update_agent", agent_id="assistant", base_revision=1, instructions="Shout.")

    shown = read(owner, review_of(key, agent_id="assistant"))

    assert "Shout. It also affects what is live: the routine “example”." in shown
    assert "Its agent changes" in shown
    assert "task: A task of the dependent" in shown.replace("| ", "")


def test_a_review_names_the_tools_of_children_and_agents(owner):
    with ToolServer() as shop:
        shop.connect(owner)
    owner.call("create_agent", agent_id="till", instructions="Charge.", tools=["shop.charge"])
    owner.draft(routine_yaml([{"id": "mail", "tool": "shop.send", "with": {"to": "a"}}], "child"))
    owner.draft([{"routine": "child"}, {"id": "bill", "agent": "till", "task": "Go"}])

    shown = read(owner, review_of(owner, routine_id="example"))

    assert "“Send” in shop, at the step “Mail” of “child” at most once a run" in shown
    assert "“Charge” in shop, when the agent “till” decides to with no fixed limit" in shown
    assert "Nothing in any other system" not in shown


def test_approval_turns_on_only_the_schedule_that_is_ticked(owner):
    owner.draft([{"value": 1}])
    ids = [
        owner.call("create_routine_schedule", routine_id="example", every=every)["schedule_id"]
        for every in ("1d", "2d")
    ]
    path = review_of(owner, routine_id="example")
    assert set(re.findall(r'name="enable" value="(.+?)"', owner.http.get(path).text)) == set(ids)

    send(owner, path, decision="approve", enable=ids[1])

    schedules = [owner.call("get_routine_schedule", schedule_id=id) for id in ids]
    assert [schedule["enabled"] for schedule in schedules] == [False, True]


def test_a_preview_counts_only_for_the_revisions_that_it_ran(owner, key):
    key.draft([say("greet", "[[say:Previewed reply]]")])
    key.preview("example")
    assert "Its result Copy Previewed reply" in read(owner, review_of(key, routine_id="example"))

    key.call("update_agent", agent_id="assistant", base_revision=1, instructions="Shout.")
    assert "ran with other revisions" in read(owner, review_of(key, routine_id="example"))

    key.draft([say("greet", "Other")])
    assert "Preview None yet" in read(owner, review_of(key, routine_id="example"))


def test_a_stale_review_approves_nothing_and_offers_a_fresh_one(owner, key):
    key.draft([{"value": 1}])
    stale = review_of(key, routine_id="example")
    key.draft([{"value": 2}])

    shown = words(send(owner, stale, decision="approve", comment="Looks right"))

    assert "This review is out of date" in shown
    assert "Looks right" in shown
    assert live_revision(owner) is None
    fresh = send(owner, "/routines/example/request-review/").url.path
    assert "Approved by" in words(send(owner, fresh, decision="approve"))
    assert live_revision(owner) == 2


def test_a_rejections_comment_reaches_the_requester(owner, key):
    key.draft([{"value": 1}])
    path = review_of(key, routine_id="example")

    send(owner, path, decision="reject", comment="Too broad")

    review = key.call("get_review", review_id=path.split("/")[2])
    assert (review["status"], review["comments"]) == ("rejected", ["Too broad"])


def test_only_an_owner_of_the_account_decides(sayso, owner):
    owner.draft([{"value": 1}])
    path, builder = review_of(owner, routine_id="example"), sayso.new_member(owner, "builder")

    assert "Approve and make live" not in read(builder, path)
    assert send(builder, path, decision="approve").status_code == 403
    assert sayso.new_owner().http.get(path).status_code == 404
    assert live_revision(owner) is None


def test_rolling_back_goes_through_a_review(owner):
    for text in ("first", "second"):
        owner.publish(routine_yaml([{"value": text}]))
    assert "Revision 1 Was live" in read(owner, "/routines/example/revisions/")

    review = send(owner, "/routines/example/revisions/1/roll-back/").url.path

    assert owner.run("example")["output"] == "second"
    send(owner, review, decision="approve")
    assert owner.run("example")["output"] == "first"


@pytest.mark.parametrize(
    ("operation", "fields"),
    [
        ("update_agent", {"agent_id": "assistant", "base_revision": 1, "instructions": "Shout."}),
        ("create_routine_schedule", {"routine_id": "example", "every": "1d"}),
        ("update_connector", {"connector_id": "shop", "url": "https://other.example/mcp"}),
        ("delete_routine", {"routine_id": "example"}),
    ],
)
def test_a_review_leaves_the_pending_lists_as_soon_as_it_is_stale(owner, key, operation, fields):
    with ToolServer() as shop:
        shop.connect(owner)
    key.draft([say("greet", "Hi"), {"tool": "shop.send", "with": {"to": "a"}}])
    key.draft(routine_yaml([{"value": 1}], "other"))
    review_of(key, routine_id="example")
    untouched = review_of(key, routine_id="other")

    key.call(operation, **fields)

    assert [each["status"] for each in key.call("list_reviews")["items"]] == ["pending", "stale"]
    assert [entry["url"] for entry in owner.inbox("review")] == [untouched]


def test_a_review_whose_draft_went_live_with_another_leaves_the_inbox(owner, key):
    key.call("update_agent", agent_id="assistant", base_revision=1, instructions="Shout.")
    review_of(key, agent_id="assistant")

    owner.publish([say("greet", "Hi")])

    assert owner.inbox("review") == []


def test_an_earlier_revision_becomes_the_draft_and_what_is_live_stays(owner):
    owner.draft([{"value": "first"}])
    owner.publish([{"value": "second"}])
    assert "Use as the draft" in read(owner, "/routines/example/revisions/1/")

    shown = words(send(owner, "/routines/example/revisions/1/restore/"))

    assert "Saved as draft revision 3" in shown
    assert "first" in owner.call("get_routine", routine_id="example")["yaml"]
    assert live_revision(owner) == 2
