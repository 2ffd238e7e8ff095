import json

import pytest
from playwright.async_api import expect

from onboarding.gallery.template import templates
from tests.agents.test_builder import build, other
from tests.onboarding.test_connected_templates import feed
from tests.support.browser import sign_in
from tests.support.mail import PASSWORD
from tests.support.pages import read, send, words
from tests.support.web_site import Answer


def names(owner, what):
    return [each[f"{what}_id"] for each in owner.call(f"list_{what}s")["items"]]


def states(owner):
    return {c["connector_id"]: c["state"] for c in owner.call("list_connectors")["items"]}


@pytest.mark.parametrize("template_id", templates())
def test_in_an_empty_account_a_key_gets_a_clean_draft_and_nothing_live(sayso, site, template_id):
    owner = sayso.new_owner()
    key, site.otherwise = owner.new_key(), feed(news=1)
    questions = key.call("get_template", template_id=template_id)["questions"]
    by_format = {"email": "shop@example.com", "uri": site.url, None: "Anything"}
    answers = {
        n: by_format[questions["properties"][n].get("format")] for n in questions["required"]
    }

    used = key.call("use_template", template_id=template_id, answers=answers)

    routine = key.call("get_routine", routine_id=used["routine_id"])
    checked = key.call("validate_routine", yaml=routine["yaml"])
    assert checked["problems"] + checked["warnings"] == []
    assert checked["max_agent_calls"] <= 50
    assert (checked["max_agent_calls"] > 0) == ("a model" in str(used["missing"]))
    [automation] = routine["automation"]
    assert (routine["live_revision"], automation["enabled"]) == (None, False)
    assert set(states(owner).values()) == {"unconfirmed"}
    assert used["review"]["status"] == "pending"
    assert {owner.http.get(need["url"]).status_code for need in used["missing"]} == {200}
    assert templates()[template_id].does[0] in read(owner, f"/templates/{template_id}/")


async def test_an_mcp_client_lists_and_uses_templates_and_the_cli_reads_them(sayso, owner, key):
    async with key.mcp("/mcp/agents") as client:
        listed = (await client.call_tool("list_templates", {})).structured_content
        answers = json.dumps({"day": "Every Friday", "time": "17:05"})
        use = {"template_id": "weekly-report", "answers": answers}
        used = (await client.call_tool("use_template", use)).structured_content
    named = json.dumps({"template_id": "mail-triage"})
    got = sayso.run("templates", "get", "--input", named, "--json", SAYSO_API_KEY=key.key)

    assert [each["template_id"] for each in listed["items"]] == list(templates())
    assert (
        key.call("get_routine_schedule", schedule_id=used["schedule_id"])["cron"] == "5 17 * * FRI"
    )
    assert json.loads(got.stdout)["needs"] == ["a mailbox"]


def test_the_list_is_paged(key):
    first = key.call("list_templates", limit=5)
    rest = key.call("list_templates", cursor=first["next_cursor"])

    assert [each["template_id"] for each in first["items"] + rest["items"]] == list(templates())


@pytest.mark.parametrize(
    ("template_id", "answers", "path", "cause"),
    [
        ("weekly-report", {"time": "25:00"}, "answers.time", "25:00"),
        ("weekly-report", {"tme": "09:00"}, "answers", "tme"),
        ("inactive-clients", {"days": 0}, "answers.days", "minimum"),
        ("mail-triage", {}, "answers", "mailbox"),
        ("mail-triage", {"mailbox": "not an address"}, "answers.mailbox", "one address"),
        ("feed-digest", {"feed": "SITE", "interests": "x"}, "answers.feed", "RSS or Atom"),
        ("page-watch", {"page": "SITE?api_key=abcdefgh"}, "answers.page", "no password or key"),
    ],
)
def test_a_wrong_answer_is_named_and_nothing_is_saved(
    owner, site, template_id, answers, path, cause
):
    site.otherwise = "<p>A page</p>"
    answers = json.loads(json.dumps(answers).replace("SITE", site.url))

    [problem] = owner.refusal("use_template", template_id=template_id, answers=answers)["problems"]

    assert (problem["path"], cause in problem["message"]) == (path, True), problem
    assert names(owner, "routine") == names(owner, "connector") == []


def test_a_second_use_gets_its_own_name_and_a_taken_one_saves_nothing(owner):
    first, second = (owner.call("use_template", template_id="weekly-report") for _ in range(2))
    use = {"template_id": "mail-triage", "answers": {"mailbox": "shop@example.com"}}

    refused = owner.refusal("use_template", **use, name="weekly-report")

    assert (first["routine_id"], second["routine_id"]) == ("weekly-report", "weekly-report-2")
    assert (refused["code"], names(owner, "connector")) == ("conflict", ["sales"])


def test_using_one_template_leaves_anothers_review_good(owner):
    first = owner.call("use_template", template_id="weekly-report", confirm_connectors=True)
    owner.call("use_template", template_id="inactive-clients", confirm_connectors=True)

    assert owner.call("get_review", review_id=first["review"]["review_id"])["status"] == "pending"


def test_a_key_neither_confirms_a_connector_nor_adds_one_without_the_scope(owner, key):
    use, narrow = {"template_id": "weekly-report"}, owner.new_key("read", "routines_write")

    assert key.refusal("use_template", **use, confirm_connectors=True)["code"] == "forbidden"
    assert "agents_write" in narrow.refusal("use_template", **use)["message"]
    assert states(owner) == {}


def test_an_owners_use_does_not_confirm_what_a_key_left_pending(owner, key):
    key.call("connect_sales_platform_connector", areas=["chats"])

    shown = words(send(owner, "/first-steps/try/"))

    assert "Set up Sales Confirm that routines may use it" in shown
    assert states(owner) == {"sales": "unconfirmed"}


def test_the_form_keeps_what_was_typed_and_then_leads_to_what_is_missing(sayso):
    owner, path = sayso.new_owner(), "/templates/reply-drafts/"
    form = {"answers.facts": "<b>Open</b> {input} $mailbox", "answers.signature": "Shop"}

    refused = send(owner, path, form | {"answers.mailbox": "shop"})
    saved = send(owner, path, form | {"answers.mailbox": "shop@example.com"})

    assert "Give one address" in words(refused)
    assert "&lt;b&gt;Open&lt;/b&gt;" in refused.text
    assert "Set up a model" in words(saved)
    assert "Set up shop@example.com Enter its password or app password" in words(saved)
    assert form["answers.facts"] in owner.call("get_routine", routine_id="reply-drafts")["yaml"]
    assert states(owner) == {"mailbox": "unconfirmed"}


def test_a_new_mailbox_is_at_the_servers_that_are_named(owner):
    answers = {"mailbox": "shop@example.com", "mailbox_imap": "mail.example.com"}

    owner.call("use_template", template_id="mail-triage", answers=answers)

    settings = owner.call("get_connector", connector_id="mailbox")["settings"]
    assert (settings["imap"]["host"], settings["smtp"]["host"]) == ("mail.example.com",) * 2


def test_a_connector_with_other_tools_than_the_catalogs_is_confirmed_only_on_its_page(
    owner, key, site
):
    key.call("create_connector", connector_id="pay", catalog_id="stripe", url=site.url)
    answers, path = {"mailbox": "shop@example.com"}, "/templates/failed-payment/failed-payment/"
    key.call("use_template", template_id="failed-payment", answers=answers)
    assert "Connect Stripe" in read(owner, path)

    changed = {"requests": {"get_invoice": {"method": "DELETE", "path": "/v1/all"}}}
    key.call("update_connector", connector_id="pay", url=site.url, settings=changed)

    assert "Connect Stripe" not in read(owner, path)


async def test_an_owner_goes_from_the_gallery_through_set_up_to_a_review_that_is_still_good(
    sayso, owner, page, mailbox, site
):
    site.otherwise = lambda sent: {} if PASSWORD in str(sent.headers) else Answer(status=401)
    owner.call("create_connector", connector_id="pay", catalog_id="stripe", url=site.url)
    await sign_in(page, sayso.url, owner.email, owner.password)
    await page.get_by_role("link", name="Choose a template").click()
    await page.get_by_role("link", name="Failed-payment follow-up").click()
    await expect(page.get_by_label("Which mailbox")).to_have_value(mailbox.address)
    await page.get_by_role("button", name="Use this template").click()

    for secret, outcome in (("a-wrong-key", "401"), (PASSWORD, "It is connected.")):
        await page.get_by_role("button", name="Connect Stripe").click()
        await page.get_by_label("Restricted API key").fill(secret)
        await page.get_by_role("button", name="Check it and connect").click()
        await expect(page.locator("body")).to_contain_text(outcome)
        assert (states(owner)["pay"] == "connected") == (secret == PASSWORD)
    await page.get_by_role("button", name="Open the review").click()

    await page.wait_for_url("**/reviews/*/")
    assert "cannot run until" not in await page.content()
    assert [review["status"] for review in owner.call("list_reviews")["items"]] == ["pending"]


def test_the_builder_can_use_one(owner):
    owner.call("set_up_builder")

    said = build(owner, other("use_template", template_id="unpaid-orders", answers={"days": 7}))

    assert "/reviews/" in said["reply"]
    assert owner.call("get_routine", routine_id="unpaid-orders")["live_revision"] is None
