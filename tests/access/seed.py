"""An account with one of everything, and arguments that point any operation or page at it."""

from dataclasses import dataclass, field
from uuid import uuid4

from sayso.accounts.scopes import Scope
from tests.support.callers import routine_yaml
from tests.support.oauth import OAuthClient

SECRET, CUSTOMER, SETUP = "planted-secret-91c4", "planted-customer-5be0", "planted-setup-37aa"
CLIENT = "planted-client-d41f"
AGENT, ROUTINE, CHILD = "vault-keeper", "vault-report", "vault-part"
SKILL, SOURCE = "vault-skill", "vault-source"
EVERY_SCOPE = [scope.value for scope in Scope]
_ROWS = """
from django.apps import apps
def rows(model):
    moving = ("announced", "last_used_at")  # These change with time alone.
    columns = [field.name for field in model._meta.fields if field.name not in moving]
    return sorted(map(repr, model.objects.filter(account_id=%r).values(*columns)))
result = {
    model._meta.label: rows(model)
    for model in apps.get_models()
    if any(field.name == "account" for field in model._meta.fields)
    and model._meta.label not in ("accounts.AuditEvent", "inbox.NotificationChannel")
}
"""


@dataclass
class Seed:
    sayso: object
    owner: object
    ids: dict = field(default_factory=dict)
    """By the name of the field or URL parameter that takes it."""
    values: dict = field(default_factory=dict)
    secrets: list = field(default_factory=lambda: [SECRET])
    hook: str = ""
    """A trigger's address, which only owners may see."""

    def arguments(self, operation):
        """Every required field, and the one optional id that says what is meant."""
        schema = operation.input.model_json_schema()
        fields, wanted = schema.get("properties", {}), list(schema.get("required", ()))
        if not self.ids.keys() & wanted:
            wanted += [name for name in fields if name in self.ids][:1]
        # Whatever takes an address gets the test's own server, never a default one.
        wanted += [name for name in fields if name in ("url", "base_url")]
        # These may be left out only in favour of another field.
        wanted += [name for name in fields if name in ("cron", "description", "instructions")]
        known = self.ids | self.values
        return {name: known.get(name) or _example(fields[name], schema) for name in wanted}

    def rows(self):
        return self.sayso.execute(_ROWS % self.owner.account_id)


def _example(schema, root):
    if "$ref" in schema:
        return _example(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" in schema:
        return _example(schema["anyOf"][0], root)
    if "enum" in schema:
        return schema["enum"][0]
    by_format = {"uuid": str(uuid4()), "date-time": "2099-01-01T00:00:00Z", "date": "2099-01-01"}
    by_type = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
    return by_format.get(schema.get("format")) or by_type.get(schema.get("type"), "example")


def plant(sayso, model, tool_server):
    owner = sayso.new_owner()
    owner.use_model(model, provider={"api_key": SECRET})
    seed = Seed(sayso, owner)
    owner.call("update_account", name=SETUP, timezone="UTC")
    tool_server.connect(owner)
    owner.call("create_skill", skill_id=SKILL, description=SETUP, instructions=SETUP)
    owner.call("create_knowledge_source", source_id=SOURCE, title=SETUP, text=SETUP)
    uses = {"tools": ["shop.send"], "skills": [SKILL], "knowledge": [SOURCE]}
    owner.call("create_agent", agent_id=AGENT, instructions=SETUP, description=SETUP, **uses)
    owner.call("set_transcript_access", agent_id=AGENT, enabled=True)
    entry = {"artifact_key": "hours", "question": SETUP, "answer": SETUP}
    owner.call("save_artifact", agent_id=AGENT, kind="qa", artifact=entry)
    design = {"design_session_id": str(uuid4()), "idempotency_key": "seed", "title": SETUP}
    owner.call("draft_agent_design", agent_id=AGENT, voice={"tone": SETUP}, **design)
    owner.publish(routine_yaml([{"agent": AGENT, "task": "Hello"}], CHILD, description=SETUP))
    steps = [
        {"routine": CHILD},
        {"agent": AGENT, "task": "{input.text}"},
        {"notify": {"title": "{input.text}"}},
        {"script": "int(input['text'])"},
    ]
    run = owner.run(routine_yaml(steps, ROUTINE, description=SETUP), {"text": CUSTOMER})
    assert run["status"] == "failed", run
    asking = [{"ask": {"question": "{input.text}"}}, {"agent": AGENT, "task": "{previous}"}]
    waiting = owner.run(routine_yaml(asking, "vault-question"), {"text": CUSTOMER})
    schedule = owner.call("create_routine_schedule", routine_id=CHILD, cron="0 0 1 1 *")
    trigger = owner.call("create_trigger", routine_id=CHILD, source="webhook")
    seed.hook = owner.call("get_trigger_url", trigger_id=trigger["trigger_id"])["url"]
    draft = routine_yaml([{"routine": CHILD}], ROUTINE, description=SETUP)
    owner.draft(draft)
    hook = {"kind": "webhook", "settings": {"url": f"{model.url}/{SECRET}"}}
    channel = owner.call("create_notification_channel", name=SETUP, **hook)
    owner.call("set_notification_channel_enabled", channel_id=channel["channel_id"], enabled=False)
    invitation = owner.call("invite_member", email=f"{SETUP}@example.com", role="builder")
    chat = owner.call("chat_with_agent", agent_id=AGENT, message=CUSTOMER)
    tokens = OAuthClient(sayso.url).sign_in(owner)
    key = owner.new_key()
    seed.secrets += [tokens["access_token"], tokens["refresh_token"]]
    seed.secrets += [key.key, channel["signing_secret"], invitation["url"], owner.session]
    client = owner.call("upsert_client", name=CLIENT, stage="Lead")["id"]
    seed.ids = {
        "client_id": client,
        "order_id": owner.call("upsert_order", client_id=client, title=CLIENT)["id"],
        "note_id": owner.call("add_client_note", client_id=client, text=CLIENT)["note_id"],
        "stage_id": owner.call("list_stages")["items"][0]["stage_id"],
        "routine_id": ROUTINE,
        "agent_id": AGENT,
        "skill_id": SKILL,
        "source_id": SOURCE,
        "conversation_id": chat["conversation_id"],
        "connection_id": owner.call("list_connections")["items"][0]["connection_id"],
        "run_id": run["run_id"],
        "question_id": waiting["questions"][0]["question_id"],
        "review_id": owner.call("request_review", routine_id=ROUTINE)["review_id"],
        "design_session_id": design["design_session_id"],
        "entry_id": owner.inbox("notice")[0]["id"],
        "schedule_id": schedule["schedule_id"],
        "trigger_id": trigger["trigger_id"],
        "connector_id": "shop",
        "provider_id": "scripted",
        "key_id": key.key_id,
        "channel_id": channel["channel_id"],
        "invitation_id": invitation["invitation_id"],
        "member_id": owner.call("list_members")["items"][0]["member_id"],
        "account_id": owner.account_id,
    }
    seed.values = {
        "template_id": "weekly-report",
        "client": {"name": "Example"},
        "messages": [{"role": "customer", "text": "Hello"}],
        "yaml": draft.replace(SETUP, "Changed"),
        "url": tool_server.url,
        "base_url": model.url,
        "email": "guest@example.com",
        "artifact_key": "hours",
        "message_ids": [1],
        "cron": "0 0 1 1 *",
        "timezone": "UTC",
        "when": "2099-01-01T00:00:00Z",
    }
    return seed
