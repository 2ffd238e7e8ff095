"""Hiring, adapting, resetting and deleting the library's agents."""

from tests.support.pages import read, send, words


def test_each_can_be_hired_as_a_draft_and_approved(owner, key):
    library = key.call("list_library_agents")["items"]

    for name in (each["library_id"] for each in library):
        hired = key.call("hire_library_agent", library_id=name, agent_id=f"our-{name}")
        assert (hired["revision"], hired["live_revision"]) == (1, None)
        assert owner.approve(agent_id=f"our-{name}")["status"] == "approved"

    assert len(library) >= 6
    assert "writer" in key.refusal("hire_library_agent", library_id="poet")["message"]
    taken = {"library_id": "writer", "agent_id": "assistant"}
    assert key.refusal("hire_library_agent", **taken)["code"] == "conflict"


def test_a_reset_is_a_draft_and_only_for_a_hired_agent(owner, hire):
    send(owner, "/agents/-/library/", library_id="writer", agent_id="scribe")
    original = owner.call("get_agent", agent_id="scribe")["draft"]
    hire("scribe", "Rhyme.")

    assert "Saved as draft revision 3" in words(send(owner, "/agents/scribe/reset/"))

    agent = owner.call("get_agent", agent_id="scribe")
    assert (agent["draft"], agent["live"]["instructions"]) == (original, "Rhyme.")
    assert owner.refusal("reset_library_agent", agent_id="assistant")["code"] == "conflict"


def test_what_is_live_and_uses_an_agent_is_in_its_review_and_bars_its_deletion(owner):
    owner.call("hire_library_agent", agent_id="writer")
    owner.publish([{"agent": "writer", "task": "Write."}])
    changed = {"instructions": "Ask.", "delegates": ["assistant"], "daily_tokens": 5000}
    owner.call("update_agent", agent_id="writer", base_revision=1, **changed)

    review = owner.call("request_review", agent_id="writer")
    page = read(owner, f"/reviews/{review['review_id']}/")

    assert "Agents that it can reach: none → assistant" in page
    assert "It also affects what is live: the routine “example”" in page
    assert "routine example" in owner.refusal("delete_agent", agent_id="writer")["message"]
