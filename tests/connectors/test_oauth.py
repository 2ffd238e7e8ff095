import pytest

from tests.support.oauth_tool_server import OAuthToolServer
from tests.support.tool_server import ToolServer

SEND = {"tool": "shop.send", "with": {"to": "{item}"}}
FIFTY = [{"foreach": {"items": [str(n) for n in range(50)], "concurrency": 50, "steps": [SEND]}}]


@pytest.fixture
def server():
    with OAuthToolServer() as started:
        yield started


def test_a_token_is_sent_and_appears_in_no_result(owner, shop):
    run = owner.run([{"tool": "shop.whoami"}])

    assert run["output"]["authorization"] == "[secret]"


def test_a_keys_link_is_of_use_only_to_an_owner_and_only_for_that_address(owner, key, server):
    key.call("create_connector", connector_id="shop", kind="mcp", url=server.url)
    assert "/connectors/shop/" in key.refusal("probe_connector", connector_id="shop")["message"]
    link = key.call("start_connector_authorization", connector_id="shop")["url"]

    assert key.http.get(link).headers["location"].startswith("/login/")
    assert owner.http.get(link).headers["location"].startswith(f"{server.origin}/authorize?")
    key.call("update_connector", connector_id="shop", url=f"{server.url}?other")
    assert owner.http.get(link).headers["location"] == "/connectors/shop/"


def test_fifty_items_that_find_the_token_expired_cause_one_refresh(owner, shop):
    shop.on_call = lambda: len(shop.calls) == 1 and shop.access_tokens.clear()

    run = owner.run([{"tool": "shop.echo"}, *FIFTY])

    assert (run["status"], len(shop.effects), shop.refreshes) == ("succeeded", 50, 1)


def test_two_processes_that_find_the_token_expired_share_one_refresh(owner, shop):
    name = owner.publish([{"tool": "shop.echo"}])
    shop.access_tokens.clear()
    shop.refresh_after = shop.refusals + 2

    run_id = owner.start(name)  # In a worker, while the probe is in the web process.
    owner.call("probe_connector", connector_id="shop")

    assert (owner.wait(run_id)["status"], shop.refreshes) == ("succeeded", 1)


def test_a_lapsed_authorization_stops_the_run_and_all_others_until_it_is_renewed(owner, shop):
    name = owner.publish(FIFTY)
    shop.access_tokens.clear()
    shop.refresh_tokens.clear()

    run = owner.run(name)

    assert (run["status"], run["failed_items"], shop.refreshes) == ("failed", 0, 1)
    assert "/connectors/shop/" in run["error"]["message"]
    [entry] = owner.inbox("connector")
    assert (entry["url"], "reconnect" in entry["body"]) == ("/connectors/shop/", True)
    [blocker] = owner.call("get_routine_readiness", routine_id=name)["blockers"]
    assert "lapsed" in blocker["message"]
    assert owner.refusal("start_routine_run", routine_id=name)["code"] == "conflict"

    shop.authorize(owner)

    assert owner.inbox("connector") == []
    assert (owner.retry(run)["status"], len(shop.effects)) == ("succeeded", 50)


def test_a_token_does_not_follow_a_change_of_address(owner, key, shop):
    with ToolServer() as elsewhere:
        key.call("update_connector", connector_id="shop", url=elsewhere.url)
        key.call("probe_connector", connector_id="shop")

        assert {headers.get("Authorization") for headers in elsewhere.headers} == {None}
        assert owner.run([{"tool": "shop.echo"}])["status"] == "succeeded"


def test_disconnecting_revokes_and_forgets_the_tokens(owner, shop):
    assert owner.call("disconnect_connector", connector_id="shop")["state"] == "unconfirmed"

    assert shop.refresh_tokens <= set(shop.revoked)
    assert "401" in owner.refusal("probe_connector", connector_id="shop")["message"]


def test_a_scope_that_a_call_lacked_is_asked_for_by_the_next_authorization(owner, shop):
    shop.needs_scope = "orders:write"
    refused = owner.run([{"tool": "shop.echo"}])

    shop.authorize(owner)

    assert (refused["status"], shop.scopes) == ("failed", ["orders:write"])
    assert owner.retry(refused)["status"] == "succeeded"
