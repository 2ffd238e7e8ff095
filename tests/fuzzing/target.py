"""An account to send made-up requests to, in which every address is the test's own server."""

import json

from tests.access.seed import plant

# After one of these, the operations that follow would find less to work on.
_LATE = ("discard_", "disconnect_", "reject_", "stop_", "revoke_", "remove_", "delete_", "erase_")
_LAST = ("leave_account", "set_account_suspended")


def in_order(operations):
    return sorted(operations, key=lambda o: (o["name"] in _LAST, o["name"].startswith(_LATE)))


class Target:
    def __init__(self, sayso, model, tool_server):
        seed = plant(sayso, model, tool_server)
        self.owner, self.staff = seed.owner, sayso.new_owner(staff=True)
        colleague = sayso.new_member(self.owner, "operator")
        members = self.owner.call("list_members")["items"]
        self.owner.call("create_channel", channel_id="site", kind="web", agent_id="assistant")
        self.real = seed.ids | {
            "member_id": next(m["member_id"] for m in members if m["email"] == colleague.email),
            "artifact_key": "hours",
            "yaml": seed.values["yaml"],
            "timezone": "UTC",
            "wait_seconds": 0,
        }
        own = f"{tool_server.origin}/elsewhere"
        connector = {"kind": "mcp", "url": tool_server.url, "settings": {}, "catalog_id": None}
        self.addresses = {
            "connector": connector,
            "notification_channel": {"kind": "webhook", "settings": {"url": own}},
            "channel": {"kind": "api", "settings": {"callback_url": own}},
            "model_provider": {"base_url": model.url},
            "knowledge_source": {"url": model.url.removesuffix("v1") + "stats"},
            "address": {"address": tool_server.origin.removeprefix("http://")},
        }

    def send(self, operation, body):
        """A made-up id is turned away at the door, so each request is also sent with real ones."""
        name, fields = operation["name"], operation["input_schema"].get("properties", {})
        caller = self.staff if operation["access"] == "staff" else self.owner
        bodies = [self._on_loopback(name, fields, body)]
        if isinstance(bodies[0], dict):
            is_public_channel = "_channel" in name and "notification" not in name
            real = self.real | ({"channel_id": "site"} if is_public_channel else {})
            aimed = {field: real.get(field, value) for field, value in bodies[0].items()}
            bodies += [aimed] if aimed != bodies[0] else []
        for each in bodies:
            content = each if isinstance(each, bytes) else json.dumps(each, default=repr)
            yield each, caller.http.post(f"/api/v1/{name}", content=content)

    def _on_loopback(self, name, fields, body):
        """Neither a made-up address nor a vendor's default one is ever stored or contacted."""
        if not fields.keys() & {"url", "base_url", "settings", "address", "host"}:
            return body
        # An operation that takes an address and has no entry fails here, before it is called.
        own = next(own for thing, own in self.addresses.items() if name.endswith(f"_{thing}"))
        given = body if isinstance(body, dict) else {}
        if name.endswith("knowledge_source") and given.get("url") is None:
            own = {}
        return {field: value for field, value in (given | own).items() if field in fields}
