"""What an owner and an operator do with runs, in a real browser."""

import csv
import re
from pathlib import Path

from playwright.async_api import expect

from tests.support.browser import PHONE, open_page, visit
from tests.support.steps import each, say

ASK = {"id": "approve", "ask": {"question": "Send to {item}?", "choices": ["send", "skip"]}}
USE = {"id": "use", "value": "{previous}"}


async def test_an_owner_watches_a_run_opens_its_failed_item_retries_and_downloads(owner, model):
    row = {"id": "row", "value": {"client": "{item.name}", "verdict": "{previous}"}}
    steps = [each("{input}", say("{item.task}", id="judge"), row, id="review")]
    clients = [{"name": "=Cafe", "task": "[[say:call]]"}]
    clients.append({"name": "Hotel", "task": "Judge it[[say:drop]][[fail:400:1]]"})
    async with open_page() as page:
        with model.frozen():
            await visit(page, owner, f"/runs/{owner.start(steps, clients)}/?show=items")
            await expect(page.locator("[data-step=review]")).to_contain_text("0 of 2")
            await expect(page.locator("[data-step=judge]")).to_have_attribute(
                "data-state", "running"
            )
        await expect(page.locator("#run-status")).to_have_text("Partial")
        await expect(page.locator("#items tbody tr")).to_contain_text(["verdict: call", "Failed"])

        await page.get_by_role("link", name="Failed 1").click()
        await expect(page.locator("#items tbody tr")).to_have_count(1)
        await page.get_by_role("link", name="#2 Hotel").click()
        await expect(page.locator("#timeline")).to_contain_text(
            re.compile("Judge it.*HTTP 400", re.DOTALL)
        )
        await page.go_back()
        await expect(page.locator("#items tbody tr")).to_have_count(1)
        assert await page.evaluate("window.sameDocument")

        await page.get_by_role("button", name="Retry what failed").click()
        await page.get_by_role("button", name="Start the retry").click()
        await expect(page.locator("#run-status")).to_have_text("Succeeded")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Download CSV").click()
        text = Path(await (await download.value).path()).read_text("utf-8-sig")

    rows = list(csv.reader(text.splitlines()))
    assert rows == [["client", "verdict"], ["'=Cafe", "call"], ["Hotel", "drop"]]


async def test_a_redraw_across_a_lost_socket_keeps_a_half_typed_answer_and_a_dialog(owner):
    ask = {"id": "approve", "ask": {"question": "What about {item}?"}}
    run = owner.run([each("{input}", ask, USE)], ["a", "b", "c"])
    first, second, _ = (question["question_id"] for question in run["questions"])
    asked_for = []

    async def lose_the_first(socket):
        asked_for.append(socket.url)
        if len(asked_for) == 1:
            await socket.close()
        else:
            socket.connect_to_server()

    async with open_page() as page:
        await page.route_web_socket(re.compile("/ws/runs/"), lose_the_first)
        await visit(page, owner, f"/runs/{run['run_id']}/?show=steps")
        typed = page.get_by_role("textbox", name="Answer").last
        await typed.fill("Half a tho")

        owner.call("answer_run", run_id=run["run_id"], question_id=first, answer="Yes")

        await expect(page.locator("#item-count")).to_contain_text("1 of 3")
        await expect(typed).to_have_value("Half a tho")
        await expect(typed).to_be_focused()
        assert asked_for[1] == asked_for[0]
        assert not asked_for[1].endswith("after=0")

        await page.get_by_role("button", name="Cancel the run").click()
        owner.call("answer_run", run_id=run["run_id"], question_id=second, answer="Yes")
        await expect(page.locator("#item-count")).to_contain_text("2 of 3")
        await page.get_by_role("dialog").get_by_role("button", name="Cancel the run").click()
        await expect(page.locator("#run-status")).to_have_text("Cancelled")


async def test_an_operator_works_through_the_inbox_on_a_phone(sayso, owner):
    most = {"question": "What discount?", "answer": {"type": "integer", "maximum": 20}}
    tell = {"notify": {"title": "All decided"}}
    steps = [each("{input}", ASK, USE, id="replies"), {"id": "discount", "ask": most}, tell]
    run = owner.run([*steps, {"value": ["{steps.replies}", "{steps.discount}"]}], ["Cafe", "Hotel"])
    async with open_page(viewport=PHONE) as page:
        await visit(page, sayso.new_member(owner, "operator"), "/inbox/")
        for name, choice in (("Cafe", "Send"), ("Hotel", "Skip")):
            entry = page.get_by_role("listitem").filter(has_text=name)
            await entry.get_by_role("button", name=choice).click()
            await expect(entry.get_by_role("status")).to_have_text(
                f"You answered: {choice.lower()}"
            )
        assert await page.evaluate("window.sameDocument")

        async def show_what_is_new():
            owner.wait(run["run_id"])
            await page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
            await page.get_by_role("link", name="Show what is new").click()

        await show_what_is_new()
        for percent, outcome in (("50", "alert"), ("15", "status")):
            await page.get_by_label("Answer").fill(percent)
            await page.get_by_role("button", name="Answer").click()
            await expect(page.locator("#entries").get_by_role(outcome)).to_be_visible()
        await show_what_is_new()
        await page.get_by_role("button", name="Dismiss").click()
        await expect(page.get_by_role("link", name="Open 0")).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    assert owner.result(run["run_id"])["output"] == [["send", "skip"], 15]
