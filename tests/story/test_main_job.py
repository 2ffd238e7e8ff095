"""From an empty folder to a live run: an owner in a browser, and a coding agent over MCP."""

import csv
import re
from contextlib import nullcontext
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.support.callers import Key
from tests.support.installation import PASSWORD, eventually

CHILD, ROUTINE = (Path(__file__).with_name(f"{n}.yaml").read_text() for n in ("greet", "outreach"))
AGENT_CALLS = 4
"""A greeting for each of the two clients, and two passes of the loop for the regular one."""
SLOW = 240_000


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    ("fresh_sayso", "provider"),
    [
        ("checkout", "scripted"),
        pytest.param("wheel", "scripted", marks=pytest.mark.long),
        pytest.param("git", "scripted", marks=pytest.mark.long),
        pytest.param("checkout", "openai_compatible", marks=pytest.mark.long),
        pytest.param("checkout", "openai", marks=pytest.mark.long),
        pytest.param("checkout", "anthropic", marks=pytest.mark.long),
    ],
    indirect=True,
)
async def test_a_coding_agent_drafts_and_the_owner_approves_and_runs(fresh_sayso, provider, page):
    await create_the_owner(page, fresh_sayso)
    await add_the_provider(page, provider)
    key = await connect_a_client(page, fresh_sayso)
    async with key.mcp() as client:
        review_url = await draft_and_preview(client)
    await approve(page, review_url)
    await run_and_watch(page, provider)
    await read_the_results(page, key)
    await read_the_manual(page)


async def open_section(page, name):
    await page.get_by_label("Main").get_by_role("link", name=name).click()


async def create_the_owner(page, sayso):
    await page.goto(eventually(lambda: re.search(r"http\S+/setup/\S+", sayso.log()))[0])
    await page.get_by_label("Business name").fill("Corner Bakery")
    await page.get_by_label("Your email").fill("owner@example.com")
    await page.get_by_label("Password").fill(PASSWORD)
    await page.get_by_role("button", name="Create the account").click()
    await expect(page.locator("#set-up")).to_have_css("border-radius", "10px")


async def add_the_provider(page, provider):
    await page.get_by_role("link", name="Add a provider").click()
    await page.locator(f"[name=kind][value={provider.kind}]").check()
    await page.get_by_label("Address").fill(provider.url)
    await page.get_by_role("button", name="Save and test").click()
    await page.get_by_role("button", name="Allow this address").click(timeout=SLOW)
    await page.get_by_label("Model", exact=True).select_option(provider.model)
    await page.get_by_label("Input price").fill("1")
    await page.get_by_label("Output price").fill("2")
    await page.get_by_role("button", name="Use this model").click()
    await expect(page.get_by_text(f"“default” now uses {provider.model}")).to_be_visible()


async def connect_a_client(page, sayso):
    await open_section(page, "Settings")
    await page.get_by_label("Settings").get_by_role("link", name="Connect Claude or Codex").click()
    await page.get_by_text("Use a key instead").click()
    await page.get_by_role("button", name="Create the key").click()
    export = await page.locator("#setup-key code").inner_text()
    return Key(sayso.url, export.strip().partition("=")[2])


async def draft_and_preview(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.structured_content

    assert "/docs/" in str(await call("get_routine_authoring_context"))
    inventory = await call("get_account_authoring_inventory")
    assert [agent["agent_id"] for agent in inventory["agents"]] == ["assistant"]
    await call("create_routine", yaml=CHILD)

    misspelt = ROUTINE.replace("agent: assistant", "agent: asistant")
    [problem] = (await call("validate_routine", yaml=misspelt))["problems"]
    assert "asistant" in misspelt.splitlines()[problem["line"] - 1]
    assert '"assistant"' in problem["hint"]
    checked = await call("validate_routine", yaml=ROUTINE)
    assert (checked["valid"], checked["max_agent_calls"]) == (True, 200)

    routine = {"routine_id": (await call("create_routine", yaml=ROUTINE))["routine_id"]}
    assert (await call("get_routine_readiness", **routine))["ready"]
    trial = await call("start_routine_dry_run", **routine, input={"sign_off": "Us"}, max_items=1)
    preview = await call("get_routine_run", run_id=trial["run_id"], wait_seconds=SLOW / 1000)
    assert preview["status"] == "succeeded", preview
    assert [row["tier"] for row in preview["output"]] == ["gold, 120 points"]
    return (await call("request_review", **routine, note="Previewed with one client."))["url"]


async def approve(page, review_url):
    await page.goto(review_url)
    await expect(page.locator("#account")).to_contain_text("at most 200 Agent calls")
    await expect(page.locator("#account")).to_contain_text("“greet” goes live for the first time")
    await expect(page.locator("#trials")).to_contain_text("gold, 120 points")
    await page.get_by_role("button", name="Approve").click()
    await page.get_by_role("link", name="Open the routine").click()


async def run_and_watch(page, provider):
    def step(id):
        return page.locator(f"[data-step={id}]")

    await page.get_by_role("button", name="Run", exact=True).click()
    dialog = page.get_by_role("dialog")
    await dialog.get_by_label("Sign off").fill("=The bakery")
    with provider.server.frozen() if provider.server else nullcontext():
        await dialog.get_by_role("button", name="Start the run").click()
        if provider.server:
            # The step that needs no model finishes, while the batch waits for its calls.
            await expect(step("welcome")).to_have_attribute("data-state", "succeeded")
            await expect(step("each_client")).to_have_attribute("data-state", "running")
            await expect(step("each_client")).to_contain_text("0 of 2")
    await expect(page.locator("#run-status")).to_have_text("Succeeded", timeout=SLOW)
    for id in ("each_client", "prepare", "hello", "offer", "polish", "rank", "promote", "tell"):
        await expect(step(id)).to_have_attribute("data-state", "succeeded")
    await expect(step("each_client")).to_contain_text("2 of 2")


async def read_the_results(page, key):
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download CSV").click()
    with Path(await (await download.value).path()).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["client"], row["tier"], row["from"]) for row in rows] == [
        ("Harbour Hotel", "standard", "'=The bakery"),
        ("Corner Cafe", "gold, 120 points", "'=The bakery"),
    ]
    assert all(row["greeting"] and row["offer"] for row in rows)
    run = key.call("get_routine_run", run_id=re.search("/runs/([^/]+)", page.url)[1])
    assert (run["mode"], run["agent_calls"], run["output"]) == ("live", AGENT_CALLS, None)
    assert run["cost"] > 0

    await open_section(page, "Inbox")
    await expect(page.get_by_role("cell", name="Harbour Hotel", exact=True)).to_be_visible()


async def read_the_manual(page):
    await open_section(page, "Manual")
    await page.locator("main a[href='/docs/models/']").first.click()
    await expect(page.locator(".prose table").first).to_be_visible()
