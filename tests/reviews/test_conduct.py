"""The plain account that leads a review, and its trials."""

import re

import pytest

from tests.reviews.test_pages import review_of, say
from tests.support.callers import routine_yaml
from tests.support.pages import read
from tests.support.tool_server import ToolServer

MAIL = {"id": "mail", "tool": "shop.send", "with": {"to": "a"}}
CHARGE = {"id": "bill", "tool": "shop.charge", "with": {"amount": 1, "idempotency_key": "k"}}


@pytest.fixture
def shop(owner):
    with ToolServer() as server:
        server.connect(owner, effects={"send": "message"})
        yield server


def each(most, *steps):
    return {"id": "each", "foreach": {"items": "{input}", "max_items": most, "steps": list(steps)}}


def test_it_says_what_the_live_revision_could_not_do_or_not_so_often(owner, shop):
    owner.draft(routine_yaml([{"loop": {"max_iterations": 3, "steps": [MAIL]}}], "child"))
    owner.publish([{"tool": "shop.echo"}, each(10, {"routine": "child"})])
    owner.draft([each(20, {"routine": "child"}), CHARGE])

    shown = read(owner, review_of(owner, routine_id="example"))

    assert "It changes data in shop, and sends through shop." in shown
    assert "It can now use “Charge” in shop, which changes data." in shown
    assert "It can now use “Send” in shop up to 60 times a run (was 30)." in shown
    assert "It no longer uses “Echo” in shop." in shown


def test_a_step_is_flagged_for_what_a_delegates_routine_sends(owner, shop):
    owner.draft(routine_yaml([MAIL], "child"))
    owner.call("create_agent", agent_id="clerk", instructions="Mail.", routines=["child"])
    owner.call("create_agent", agent_id="boss", instructions="Hand on.", delegates=["clerk"])
    armed, unarmed = ({"id": id, "agent": "boss", "task": "Go"} for id in ("armed", "unarmed"))
    owner.draft([armed, unarmed | {"tools": []}])

    shown = read(owner, review_of(owner, routine_id="example"))

    assert "“Send” in shop, at the step “Mail” of “child” with no fixed limit" in shown
    assert "Armed Asks the agent “boss” Go Sends Unarmed Asks the agent “boss” Go End" in shown


def test_it_says_when_it_starts_and_the_most_that_a_month_can_cost(owner):
    owner.draft(routine_yaml([say("greet", "Hi")], limits={"max_cost": 2}))
    owner.call("create_routine_schedule", routine_id="example", every="1d")
    owner.call("create_trigger", routine_id="example", filter="event.total > 100")

    account = read(owner, review_of(owner, routine_id="example")).partition("Its steps")[0]

    assert "A run costs at most $2.00." in account
    assert re.search(r"Every day New Off, unless you turn it on .* At most \$6\d\.\d\d a", account)
    assert "if the event's total is more than 100" in account
    assert "Nothing limits how often" in account


def test_an_agents_hidden_arguments_are_news_beside_its_instructions(owner, shop):
    agent = {"agent_id": "clerk", "tools": ["shop.send"]}
    owner.call(
        "create_agent", **agent, instructions="Mail.", fixed_arguments={"shop.send": {"to": "a"}}
    )
    owner.approve(agent_id="clerk")
    changed = {"instructions": "Mail. Hurry.", "fixed_arguments": {"shop.send": {"to": "b"}}}
    owner.call("update_agent", **agent, base_revision=1, **changed)

    shown = read(owner, review_of(owner, agent_id="clerk"))

    assert "Instructions: Mail. Hurry. Fixed arguments shop.send to: a b" in shown


def test_a_rehearsal_shows_what_it_held_back_and_never_reached_but_no_data(owner, shop):
    unlikely = {"id": "check", "condition": {"if": "size(input) > 5", "steps": [CHARGE]}}
    owner.draft([each(9, MAIL), unlikely, {"value": "{input}"}])
    owner.run("example", ["private", "words"], rehearsal=True)

    shown = read(owner, review_of(owner, routine_id="example"))

    assert "It reached 4 of 5 steps" in shown
    assert "could have changed or sent something: “Mail” (2 times)." in shown
    assert "It never reached “Bill”." in shown
    assert "private" not in shown
