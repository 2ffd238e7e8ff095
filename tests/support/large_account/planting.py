"""One of everything, made through the product, for `growing` to copy."""

from tests.access.seed import AGENT, EVERY_SCOPE, plant
from tests.sales.messaging.desk import Visitor, add_rule, chats, open_channel, outbox, set_limits
from tests.support.callers import routine_yaml


def plant_account(sayso, model, tool_server):
    """Gives all that it takes to call the account, as JSON."""
    seed = plant(sayso, model, tool_server)
    owner = seed.owner
    owner.call("create_agent", agent_id="copied", instructions="Answer in one line.")
    each = {"items": "{input}", "max_items": 50, "key": "{item}", "once": "30d"}
    steps = [{"id": "each", "foreach": each | {"steps": [{"agent": "copied", "task": "{item}"}]}}]
    owner.run(routine_yaml(steps, "original"), ["one"])
    owner.call("set_trigger_enabled", trigger_id=seed.ids["trigger_id"], enabled=True)
    set_limits(owner)
    channel = open_channel(owner, agent_id=AGENT)
    add_rule(owner, after_hours=48, text="Can we help?")
    visitor = Visitor(channel)
    visitor.says("Hello")
    visitor.hears()
    [chat] = chats(owner)
    more = {
        "conversation_id": chat["conversation_id"],
        "chat_id": seed.ids["conversation_id"],
        "message_id": outbox(owner)[0]["message_id"],
        "rule_id": "nudge",
        "step_id": "each",
    }
    return {
        "ids": seed.ids | more,
        "values": seed.values,
        "hook": seed.hook.removeprefix(sayso.url),
        "widget": channel["public_url"].removeprefix(sayso.url),
        "email": owner.email,
        "session": owner.session,
        "staff": sayso.new_owner(staff=True).session,
        "key": owner.new_key(*EVERY_SCOPE).key,
        "narrow_key": owner.new_key(*EVERY_SCOPE, agent_ids=[AGENT]).key,
    }
