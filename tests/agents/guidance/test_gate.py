"""Only what an owner approved, and enabled, reaches a chat."""

import re

from tests.agents.guidance.conftest import (
    ASSISTANT,
    HOURS,
    QUOTE,
    Customer,
    draft,
    give,
    prompt_for,
    switch,
    system_prompt,
)
from tests.support.installation import eventually

_A_TURN_IS_RUNNING = """
from sayso.runs.models import Run
result = Run.objects.filter(program="turn", status="running").exists()
"""

REFUNDS = {"artifact_key": "refunds", "title": "Refunds", "steps": ["Ask for the receipt."]}


def review_of(caller, *keys):
    review = caller.call("request_artifact_review", **ASSISTANT, artifact_keys=keys or None)
    return {"review_id": review["review_id"]}


def test_a_draft_is_used_only_in_a_draft_chat_until_an_owner_approves(owner, key, model):
    named = draft(key, "qa", HOURS)
    review = review_of(key)

    assert key.refusal("approve_artifact", **named)["code"] == "forbidden"
    assert "9 to 17" not in prompt_for(owner, model)
    assert "9 to 17" in prompt_for(owner, model, draft=True)
    owner.call("approve_review", **review)
    assert "9 to 17" in prompt_for(owner, model)


def test_approving_one_artifact_takes_no_other_draft_along(owner, key, model):
    key.call("update_agent", **ASSISTANT, base_revision=1, instructions="Unapproved.")
    draft(key, "voice", {"artifact_key": "voice", "tone": "Piratical"})
    draft(key, "qa", HOURS)
    hours, voice = review_of(key, "hours"), review_of(key, "voice")

    owner.call("approve_review", **hours)

    prompt = prompt_for(owner, model)
    assert "9 to 17" in prompt
    assert "Piratical" not in prompt
    assert "Unapproved" not in prompt
    assert key.call("get_review", **voice)["status"] == "pending"


def test_a_newer_draft_makes_a_review_stale(owner, key):
    shown = draft(key, "qa", HOURS)
    review = review_of(key)
    draft(key, "qa", HOURS | {"answer": "Never."})

    assert owner.inbox("review") == []
    assert owner.refusal("approve_review", **review)["code"] == "conflict"
    assert owner.refusal("approve_artifact", **shown)["code"] == "conflict"
    stale = {"kind": "qa", "artifact": HOURS, "base_revision": 1}
    assert key.refusal("save_artifact", **ASSISTANT, **stale)["code"] == "conflict"
    assert key.call("inspect_agent", **ASSISTANT)["qa"] == []


def test_a_procedure_is_live_but_disabled_until_an_owner_enables_it(owner, key, model):
    enabling = {**ASSISTANT, "artifact_key": "refunds", "enabled": True}
    draft(key, "procedure", REFUNDS)
    assert owner.refusal("set_artifact_enabled", **enabling)["code"] == "conflict"
    owner.call("approve_review", **review_of(key))

    assert "receipt" not in prompt_for(owner, model)
    assert key.refusal("set_artifact_enabled", **enabling)["code"] == "forbidden"
    switch(owner, "refunds", True)
    assert "1. Ask for the receipt." in prompt_for(owner, model)


def test_a_key_that_changes_its_kind_starts_disabled_again(owner):
    give(owner, "qa", HOURS)
    give(owner, "procedure", REFUNDS | {"artifact_key": "hours"}, enabled=False)

    assert owner.call("get_artifact", **ASSISTANT, artifact_key="HOURS")["state"] == "disabled"


def test_an_artifact_and_a_whole_change_can_be_rolled_back(owner, model):
    first = give(owner, "qa", HOURS)
    give(owner, "qa", HOURS | {"answer": "All night."})
    overtaken = owner.refusal("request_change_rollback", review_id=first["review_id"])
    back = owner.call("request_artifact_rollback", **ASSISTANT, artifact_key="hours", revision=1)
    assert overtaken["code"] == "conflict"
    assert "All night." in prompt_for(owner, model)

    owner.call("approve_review", review_id=back["review_id"])
    assert "9 to 17" in prompt_for(owner, model)

    undo = owner.call("request_change_rollback", review_id=back["review_id"])
    owner.call("approve_review", review_id=undo["review_id"])
    assert "All night." in prompt_for(owner, model)


def test_a_rollback_brings_back_what_was_removed_as_it_was(owner, shop, hire):
    stock = {**ASSISTANT, "artifact_key": "stock"}
    hire("assistant", tools=["shop.echo"])
    give(owner, "tool_requirement", {"artifact_key": "stock", "title": "Check stock"})
    give(owner, "qa", HOURS)
    owner.call("bind_required_tool", **stock, tool="shop.echo")
    switch(owner, "hours", False)

    def approved(review):
        owner.call("approve_review", review_id=review["review_id"])
        found = owner.call("list_artifacts", **ASSISTANT)["items"]
        return [(each["state"], each["tool"]) for each in found]

    for key in ("stock", "hours"):
        owner.call("remove_artifact", **ASSISTANT, artifact_key=key)
    removal = review_of(owner)
    assert approved(removal) == []
    back = approved(owner.call("request_change_rollback", **removal))
    assert back == [("disabled", None), ("live", "shop.echo")]

    owner.call("remove_artifact", **stock)
    approved(review_of(owner))
    assert approved(owner.call("request_artifact_rollback", **stock, revision=1)) == back


def test_the_review_of_a_rollback_says_which_artifacts_come_back_disabled(owner):
    give(owner, "workflow", QUOTE)
    give(owner, "qa", HOURS)
    switch(owner, "hours", False)
    for key in ("quote", "hours"):
        owner.call("remove_artifact", **ASSISTANT, artifact_key=key)
    removal = review_of(owner)
    owner.call("approve_review", **removal)

    back = owner.call("request_change_rollback", **removal)
    shown = owner.http.get(f"/reviews/{back['review_id']}/").text

    captions = re.findall(r'data-artifact="(\w+)">(.*?)</figcaption>', shown, re.S)
    assert [key for key, caption in captions if "Disabled" in caption] == ["hours"]


def test_a_review_shows_an_emoji_as_it_was_written(owner):
    draft(owner, "qa", HOURS | {"answer": "Always 😀"})

    shown = owner.http.get(f"/reviews/{review_of(owner)['review_id']}/").text

    assert "answer: Always 😀" in shown


def test_approving_a_review_takes_one_that_overlaps_it_out_of_the_inbox(owner, key):
    draft(key, "qa", HOURS)
    key.call("request_artifact_review", **ASSISTANT, artifact_keys=["hours"])
    draft(key, "workflow", QUOTE)
    both = review_of(key)
    assert len(owner.inbox("review")) == 2

    owner.call("approve_review", **both)

    assert owner.inbox("review") == []


def test_a_removal_needs_approval_too(owner, key, model):
    give(owner, "qa", HOURS)
    key.call("remove_artifact", **ASSISTANT, artifact_key="hours")
    assert "9 to 17" in prompt_for(owner, model)

    owner.call("approve_review", **review_of(key))

    assert "9 to 17" not in prompt_for(owner, model)
    assert key.call("list_artifacts", **ASSISTANT)["items"] == []


def test_a_review_leaves_the_inbox_once_part_of_it_is_approved_alone(owner, key):
    shown = draft(key, "qa", HOURS)
    draft(key, "workflow", QUOTE)
    review_of(key)

    owner.call("approve_artifact", **shown)

    assert owner.inbox("review") == []


def test_a_turn_keeps_what_it_began_with_across_a_crash(own_sayso, model):
    owner = own_sayso.new_owner(model)
    give(owner, "qa", HOURS)
    asked = {**ASSISTANT, "message": "Open? [[sleep:1500]]", "wait_seconds": 0}
    chat = {"conversation_id": owner.call("chat_with_agent", **asked)["conversation_id"]}
    eventually(model.requests)
    with model.frozen():
        give(owner, "qa", HOURS | {"answer": "All night."})
        own_sayso.kill()
    own_sayso.start()

    eventually(lambda: len(owner.call("get_chat", **chat)["items"]) == 2)
    assert len(model.requests()) == 2
    assert "9 to 17" in system_prompt(model)


def test_a_form_goes_on_across_a_crash_in_the_middle_of_an_answer(own_sayso, model):
    owner = own_sayso.new_owner(model)
    give(owner, "workflow", QUOTE)
    customer = Customer(own_sayso, owner)
    customer.say("quote")
    customer.say("buyer@example.com")
    # Judging an alert is the only model call in a form, so it holds the turn open.
    give(owner, "alert", {"artifact_key": "angry", "judgment": "They are angry."})
    with model.frozen():
        asked = customer.send("no")
        eventually(lambda: own_sayso.execute(_A_TURN_IS_RUNNING))
        own_sayso.kill()
    own_sayso.start()

    assert customer.reply_after(asked) == QUOTE["completion"]
    [submission] = owner.call("list_submissions", **ASSISTANT)["items"]
    assert submission["answers"] == {"email": "buyer@example.com", "company": False}


def test_a_key_for_other_agents_sees_neither_artifacts_nor_their_reviews(owner, hire):
    review = give(owner, "qa", HOURS)
    narrow = owner.new_key(agent_ids=[hire("other")])

    assert narrow.refusal("list_artifacts", **ASSISTANT)["code"] == "not_found"
    assert narrow.refusal("get_review", review_id=review["review_id"])["code"] == "not_found"


def test_every_problem_of_an_artifact_is_named_and_nothing_is_saved(key):
    fields = [{"name": "a", "type": "choice"}, {"name": "a", "next": "nowhere"}]
    artifact = {"artifactKey": "Form", "steps": fields}

    error = key.refusal("save_artifact", **ASSISTANT, kind="workflow", artifact=artifact)

    paths = [problem["path"] for problem in error["problems"]]
    assert paths == ["fields[0].choices", "fields[1].name", "fields[1].next"]
    assert key.call("list_artifacts", **ASSISTANT)["items"] == []
