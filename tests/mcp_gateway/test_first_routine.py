"""A client that knows only what the server tells it."""

import json

import pytest

from sayso.accounts.scopes import Scope
from sayso.registry.operation import FOR_ROUTINES
from tests.mcp_gateway.test_tools import tools_of
from tests.support.oauth import rpc
from tests.support.steps import say
from tests.support.web_site import WebSite

NARROW = "/mcp/agents/routines"


@pytest.mark.parametrize(("path", "most"), [("/mcp", 54_000), (NARROW, 21_000)])
def test_the_tool_list_stays_small(key, path, most):
    parts = ("name", "description", "inputSchema")
    shown = [{part: tool[part] for part in parts} for tool in tools_of(key, path).values()]

    assert len(json.dumps(shown, separators=(",", ":"))) < most


def test_the_address_for_routines_has_their_tools_and_no_customer_data(owner):
    key = owner.new_key(*Scope)
    account = rpc(key.url + NARROW, key.key, "tools/call", name="get_account").json()["result"]

    assert set(FOR_ROUTINES) < set(tools_of(key, NARROW)) < set(tools_of(key, "/mcp/agents"))
    assert {"run_data_read", "sales_read"}.isdisjoint(account["structuredContent"]["scopes"])


def test_a_preview_can_be_started_and_awaited_in_one_call(owner, key):
    waited = {"routine_id": key.draft([say("hi")]), "wait_seconds": 60}

    preview = key.call("start_routine_dry_run", **waited)

    assert (preview["status"], preview["outcome"]["output"]) == ("succeeded", "echo: hi")
    assert owner.new_key("preview").call("start_routine_dry_run", **waited)["outcome"] is None


def test_a_request_for_review_says_what_blocks_the_routine_now(owner, key):
    key.call("connect_sales_platform_connector", areas=["orders"])
    name = key.draft([{"tool": "sales.list_orders", "pages": "first"}])

    blocked = key.call("request_review", routine_id=name)
    owner.call("confirm_connector", connector_id="sales")

    assert [each["path"] for each in blocked["blockers"]] == ["connectors.sales"]
    assert key.call("request_review", routine_id=name)["blockers"] == []


def test_a_failed_live_run_says_what_to_do_without_its_data(owner, key):
    run = owner.run([{"script": 'input["private"]'}], {})

    seen = key.call("get_routine_run", run_id=run["run_id"])

    assert "Have the routine changed" in seen["advice"]
    assert "private" not in json.dumps(seen)


def test_a_search_by_full_names_gives_only_those_tools(key):
    found = key.call("search_connector_tools", query="slack.post_message, slack.list_messages")

    assert {each["name"] for each in found["items"]} == {"post_message", "list_messages"}


def test_an_api_that_begins_to_describe_its_answer_shows_it_and_stays_usable(owner):
    def document(answer):
        get = {"operationId": "stock", "responses": {"200": answer}}
        return {"openapi": "3.0.3", "paths": {"/stock": {"get": get}}}

    fields = {"left": {"type": "integer", "readOnly": True, "description": "In bags."}}
    described = {"content": {"application/json": {"schema": {"properties": fields}}}}
    which = {"connector_id": "supplier"}
    with WebSite() as site:
        site.answers["/openapi.json"] = document({})
        settings = {"openapi_url": f"{site.url}/openapi.json"}
        owner.call("create_connector", **which, kind="http", url=site.url, settings=settings)
        owner.call("probe_connector", **which)
        owner.call("confirm_connector", **which)
        site.answers["/openapi.json"] = document(described)
        assert owner.call("probe_connector", **which)["state"] == "connected"
        [tool] = owner.call("confirm_connector", **which)["tools"]

    assert tool["output_schema"]["properties"] == {"left": {"type": "integer"}}
