"""Catalog entries against a stand-in. Where the vendor has a Python SDK, it shows what is right."""

import asyncio
import json
from urllib.parse import parse_qsl

import pytest
from slack_sdk import WebClient
from stripe import StripeClient

from connectors import catalog
from tests.connectors.kinds.linked import Linked
from tests.support.web_site import Answer

TOKEN = "a-token-for-tests"


def preset(catalog_id, site):
    kind, settings = catalog.preset(catalog_id)
    return Linked(kind, settings | {"url": site.url}, token=TOKEN)


def essence(request):
    is_json = "json" in request.headers.get("Content-Type", "") and request.body
    body = json.loads(request.body) if is_json else dict(parse_qsl(request.body.decode()))
    return request.path, request.headers["Authorization"], dict(request.query) | body


STRIPE = [
    ("get_balance", "balance.retrieve", {}, {}),
    ("list_customers", "customers.list", {}, {"created": {"gte": 5}, "limit": 2}),
    ("search_customers", "customers.search", {}, {"query": 'name~"a&b"'}),
    ("get_customer", "customers.retrieve", {"customer": "cus_1"}, {}),
    ("create_customer", "customers.create", {}, {"name": "Café", "metadata": {"a": "b=c"}}),
    ("update_customer", "customers.update", {"customer": "cus_1"}, {"phone": "+1 2"}),
    ("list_invoices", "invoices.list", {}, {"status": "open", "due_date": {"lt": 9}}),
    ("get_invoice", "invoices.retrieve", {"invoice": "in_1"}, {}),
    (
        "create_invoice",
        "invoices.create",
        {},
        {"customer": "c", "collection_method": "send_invoice"},
    ),
    (
        "add_invoice_item",
        "invoice_items.create",
        {},
        {"customer": "c", "invoice": "i", "amount": 5},
    ),
    ("send_invoice", "invoices.send_invoice", {"invoice": "in_1"}, {}),
    ("list_subscriptions", "subscriptions.list", {}, {"status": "past_due"}),
    ("cancel_subscription", "subscriptions.cancel", {"subscription": "sub_1"}, {}),
    ("list_payments", "payment_intents.list", {}, {"customer": "c"}),
    ("create_refund", "refunds.create", {}, {"payment_intent": "pi_1", "amount": 5}),
    ("list_disputes", "disputes.list", {}, {}),
]
SLACK = [
    ("post_message", "chat_postMessage", {"channel": "C1", "text": "Café", "thread_ts": "1.10"}),
    ("update_message", "chat_update", {"channel": "C1", "ts": "1.10", "text": "Hi"}),
    ("delete_message", "chat_delete", {"channel": "C1", "ts": "1.10"}),
    ("add_reaction", "reactions_add", {"channel": "C1", "timestamp": "1.10", "name": "+1"}),
    ("list_channels", "conversations_list", {"types": "im,mpim"}),
    ("list_messages", "conversations_history", {"channel": "C1", "oldest": "5"}),
    ("list_replies", "conversations_replies", {"channel": "C1", "ts": "1.10"}),
    ("list_users", "users_list", {"limit": 5}),
    ("get_user", "users_info", {"user": "U1"}),
    ("find_user_by_email", "users_lookupByEmail", {"email": "a+b@example.com"}),
]


async def test_stripe_tools_send_what_stripes_sdk_sends(site):
    site.otherwise = {"object": "list", "data": [], "has_more": False}
    connector, sdk = (
        preset("stripe", site),
        StripeClient(TOKEN, base_addresses={"api": site.url}).v1,
    )

    for tool, method, ids, fields in STRIPE:
        service, verb = method.split(".")
        await connector.call(tool, **ids, **fields)
        await asyncio.to_thread(getattr(getattr(sdk, service), verb), *ids.values(), fields)
        ours, theirs = site.requests[-2:]
        assert (ours.method, *essence(ours)) == (theirs.method, *essence(theirs))
        assert ("Idempotency-Key" in ours.headers) == (ours.method == "POST")
    assert {row[0] for row in STRIPE} == set(await connector.tools())


async def test_slack_tools_send_what_slacks_sdk_sends(site):
    site.otherwise = {"ok": True, "channels": [], "messages": [], "members": []}
    connector, sdk = preset("slack", site), WebClient(TOKEN, base_url=f"{site.url}/")
    sdk.proxy = None

    for tool, method, fields in SLACK:
        await connector.call(tool, **fields)
        await asyncio.to_thread(getattr(sdk, method), **fields)
        assert essence(site.requests[-2]) == essence(site.requests[-1])
    assert {row[0] for row in SLACK} == set(await connector.tools())


@pytest.mark.parametrize(
    ("error", "lapsed", "maybe_done"),
    [
        ("not_in_channel", False, False),
        ("token_revoked", True, False),
        ("fatal_error", False, True),
    ],
)
async def test_slacks_200_with_an_error_is_a_fault(site, error, lapsed, maybe_done):
    site.answers = {"/auth.test": {"ok": True}, "/chat.postMessage": {"ok": False, "error": error}}

    fault = await preset("slack", site).fault("post_message", channel="C1", text="Hi")

    assert (fault.lapsed, fault.maybe_done, error in fault.detail) == (lapsed, maybe_done, True)


@pytest.mark.parametrize(
    ("catalog_id", "tool", "sent", "first", "last"),
    [
        (
            "stripe",
            "list_customers",
            ("starting_after", "a"),
            {"data": [{"id": "a"}], "has_more": True},
            {"data": [{"id": "b"}], "has_more": False},
        ),
        (
            "slack",
            "list_users",
            ("cursor", "n="),
            {"ok": True, "members": [{"id": "a"}], "response_metadata": {"next_cursor": "n="}},
            {"ok": True, "members": [{"id": "b"}], "response_metadata": {"next_cursor": ""}},
        ),
        (
            "notion",
            "search",
            ("start_cursor", "n"),
            {"results": [{"id": "a"}], "has_more": True, "next_cursor": "n"},
            {"results": [{"id": "b"}], "has_more": False, "next_cursor": None},
        ),
    ],
)
async def test_each_vendors_pages_look_the_same(site, catalog_id, tool, sent, first, last):
    site.otherwise = lambda request: last if sent in essence(request)[2].items() else first

    assert await preset(catalog_id, site).all_pages(tool) == [{"id": "a"}, {"id": "b"}]


async def test_a_github_webhook_is_made_and_removed_even_if_it_is_gone(site):
    site.answers = {"/repos/o/r/hooks": {"id": 7}, "/repos/o/r/hooks/7": Answer(status=404)}
    it = preset("github", site)

    made = await it.kind.subscribe(it.link, "issues", {"owner": "o", "repo": "r"}, "URL", "SECRET")
    await it.kind.unsubscribe(it.link, made)

    sent = json.loads(site.requests[0].body)
    assert sent["events"] == ["issues"]
    assert sent["config"] == {"url": "URL", "secret": "SECRET", "content_type": "json"}
    assert (site.requests[1].method, site.requests[1].path) == ("DELETE", "/repos/o/r/hooks/7")


async def test_a_stripe_webhook_brings_its_own_secret_and_slacks_is_made_by_hand(site):
    site.answers["/v1/webhook_endpoints"] = {"id": "we_1", "secret": "theirs"}
    stripe, slack = preset("stripe", site), preset("slack", site)

    made = await stripe.kind.subscribe(stripe.link, "invoice.paid", {}, "URL", "ours")

    assert made == {"path": "/v1/webhook_endpoints/we_1", "secret": "theirs"}
    assert essence(site.requests[0])[2]["enabled_events[0]"] == "invoice.paid"
    assert await slack.kind.subscribe(slack.link, "message", {}, "URL", "ours") is None


async def test_a_notion_query_that_stops_at_its_limit_is_not_taken_for_the_whole(site):
    status = {"type": "incomplete", "incomplete_reason": "query_result_limit_reached"}
    site.otherwise = {"results": [{"id": "a"}], "has_more": False, "request_status": status}

    fault = await preset("notion", site).fault("query_data_source", data_source_id="d")

    assert (fault.code, "ended the list early" in fault.message) == ("too_large", True)


async def test_the_webhooks_to_one_url_are_found_among_others_and_on_later_pages(site):
    first = Answer([{"id": 1, "config": {"url": "OTHER"}}], headers={"Link": '</more>; rel="next"'})
    site.answers = {
        "/repos/o/r/hooks": first,
        "/more": [{"id": 2, "config": {"url": "URL"}}],
        "/v1/webhook_endpoints": {"data": [{"id": "a", "url": "URL"}, {"id": "b", "url": "URL2"}]},
    }
    github, stripe = preset("github", site), preset("stripe", site)

    found = [
        *await github.kind.subscriptions_to(github.link, {"owner": "o", "repo": "r"}, "URL"),
        *await stripe.kind.subscriptions_to(stripe.link, {}, "URL"),
    ]

    assert found == [{"path": "/repos/o/r/hooks/2"}, {"path": "/v1/webhook_endpoints/a"}]
