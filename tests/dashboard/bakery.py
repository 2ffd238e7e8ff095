"""An account as a small business would have it after some weeks, so that every page has content."""

import httpx2

from tests.design_sessions.conftest import EVERY_KIND, POLICY, Design, past_chat
from tests.sales.messaging.desk import Visitor, add_rule, open_channel, set_limits
from tests.support.callers import routine_yaml
from tests.support.installation import ROOT
from tests.support.oauth import OAuthClient

# Its offset is no whole hour and no other zone's, so a time in any other zone stands out.
ZONE, OFFSET = "Asia/Kathmandu", "+05:45"
AGENT = "shop"
CLIENTS = ["Corner Cafe", "Harbour Hotel", "Riverside School", "Station Kiosk", "Hill Street Deli"]
REPORT = "Sums up the week's orders and sends them to the inbox, every Monday morning."
_MAILED_LINKS = """
from uuid import UUID
from django.contrib.auth.tokens import default_token_generator as tokens
from sales.messaging.services.opt_outs import unsubscribe_url
from sayso.accounts.models import User
user = User.objects.get(email=%r)
result = [f"/password/reset/{user.id}/{tokens.make_token(user)}/", unsubscribe_url(UUID(%r))]
"""


def furnish(sayso, owner, model, tool_server):
    """Returns the paths to which no page links: for a member, and for a visitor."""
    owner.use_model(model)
    owner.call("update_account", name="Corner Bakery", timezone=ZONE)
    tool_server.connect(owner, "till")
    _agents(owner)
    _routines(owner)
    channel = _customers(owner)
    design = Design(owner, title="Answer questions about returns", **EVERY_KIND)
    asked = owner.call("list_replay_questions", **design.id)["items"]
    plan = design.id | {"message_ids": [asked[0]["message_id"]]}
    agreed = owner.call("estimate_design_replay", **plan) | design.shown
    replay = owner.call("start_design_replay", **plan | agreed)
    hook = {"kind": "webhook", "settings": {"url": f"{model.url}/hook"}}
    notified = owner.call("create_notification_channel", name="Back office", **hook)
    owner.call("set_notification_channel_enabled", channel_id=notified["channel_id"], enabled=False)
    invitation = owner.call("invite_member", email="counter@example.com", role="operator")
    sayso.new_member(owner, "builder")
    owner.call("create_api_key", name="Office laptop", expires_at="2099-01-01T00:00:00Z")
    app = OAuthClient(sayso.url)
    app.sign_in(owner)
    for_member = [app.authorization_url(), f"/replays/{replay['replay_id']}/", "/search/?q=re"]
    for_member += [f"/agents/{AGENT}/", "/routines/outreach/"]
    client_id = owner.call("list_clients")["items"][0]["id"]
    mailed = sayso.execute(_MAILED_LINKS % (owner.email, client_id))
    for_visitor = [invitation["url"], channel["public_url"], *mailed]
    return [[url.removeprefix(sayso.url) for url in urls] for urls in (for_member, for_visitor)]


def _agents(owner):
    owner.call(
        "create_skill",
        skill_id="house-style",
        description="How we write to customers: warm, short, and with prices in full.",
        instructions="# House style\n\n- Greet by name.\n- Keep to three sentences.",
        files={"references/phrases.md": "Fresh from the oven."},
    )
    about = "What customers may send back, and what it costs."
    policy = {"source_id": "policy", "title": "Returns policy", "description": about}
    owner.call("create_knowledge_source", text=POLICY, **policy)
    owner.call(
        "create_agent",
        agent_id=AGENT,
        title="Shop assistant",
        description="Answers customers about orders, opening hours and allergens.",
        instructions="Help the bakery's customers. Hand over to a person when you are not sure.",
        tools=["till.send"],
        skills=["house-style"],
        knowledge=["policy"],
        memory=True,
    )
    hours = {"artifact_key": "hours", "question": "When are you open?", "answer": "From 7 to 18."}
    owner.call("save_artifact", agent_id=AGENT, kind="qa", artifact=hours)
    owner.approve(agent_id=AGENT)
    owner.call("request_artifact_review", agent_id=AGENT)
    owner.call("set_transcript_access", agent_id=AGENT, enabled=True)
    owner.call("save_agent_file", agent_id=AGENT, path="notes.md", text="Rye sells out by noon.")
    owner.call("chat_with_agent", agent_id=AGENT, message="What should we bake more of?")
    past_chat(owner, "Can I send my cake stand back?")


def _routines(owner):
    for name in ("greet", "outreach"):
        owner.publish((ROOT / f"tests/story/{name}.yaml").read_text())
    owner.run("outreach", {"sign_off": "Corner Bakery"})
    steps = [{"agent": AGENT, "task": "Sum up the week."}, {"script": "int(previous)"}]
    report = {"name": "weekly-report", "title": "Weekly report", "description": REPORT}
    owner.run(routine_yaml(steps, **report))
    asking = [{"ask": {"question": "Shall we order more flour?"}}, {"value": "{previous}"}]
    owner.run(routine_yaml(asking, "restock", title="Restock"))
    owner.call("create_routine_schedule", routine_id="weekly-report", cron="0 8 * * 1")
    made = owner.call("create_trigger", routine_id="restock", source="webhook")
    trigger = {"trigger_id": made["trigger_id"]}
    owner.call("set_trigger_enabled", enabled=True, **trigger)
    httpx2.post(owner.call("get_trigger_url", **trigger)["url"], json={"flour": "low"})
    owner.draft(routine_yaml([steps[0], {"notify": {"title": "This week"}}], **report))
    owner.call("request_review", routine_id="weekly-report")
    owner.preview("weekly-report")


def _customers(owner):
    set_limits(owner)
    channel = open_channel(owner, agent_id=AGENT)
    add_rule(owner, title="Two quiet days", after_hours=48, text="Can we help with anything else?")
    visitor = Visitor(channel)
    visitor.says("Do you have gluten-free bread on Saturdays?")
    visitor.hears()
    for chat in owner.call("list_customer_chats")["items"]:
        if chat["source"] == "web":
            text = "We bake it every Saturday. Shall we keep a loaf for you?"
            owner.call("draft_message", client_id=chat["client_id"], text=text)
    stages = ["Lead", "Tasting booked", "Regular"]
    for number, name in enumerate(CLIENTS):
        details = {"email": f"{name.split()[0].lower()}@example.com", "tags": ["wholesale"]}
        details |= {"stage": stages[number % len(stages)], "phone": f"+1 202 555 010{number}"}
        client = {"client_id": owner.call("upsert_client", name=name, **details)["id"]}
        total = {"total": 84.5 * (number + 1), "currency": "USD"}
        owner.call("upsert_order", title="Weekly bread order", **total, **client)
        owner.call("add_client_note", text="Deliver before seven.", **client)
    return channel
