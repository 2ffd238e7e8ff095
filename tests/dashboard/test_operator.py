"""An operator's morning, in a real browser."""

from playwright.async_api import expect

from tests.sales.messaging.desk import Visitor, open_channel, set_limits
from tests.support.browser import PHONE, open_page, visit
from tests.support.pages import read
from tests.support.steps import each


async def test_an_operator_helps_a_customer_and_passes_a_partial_run_to_the_owner(sayso, owner):
    set_limits(owner)
    owner.call("upsert_client", name="Dockside Deli", email="deli@example.com")
    owner.run([each("{input}", {"id": "unit_price", "script": "12 / item"}, id="prices")], [4, 0])
    visitor = Visitor(open_channel(owner))
    visitor.says("[[tool:hand_to_person:{}]]")
    visitor.hears()
    async with open_page(viewport=PHONE) as page:

        async def press(name, role="button"):
            await page.get_by_role(role, name=name).click()

        await visit(page, operator := sayso.new_member(owner, "operator"), "/")
        await press("A customer needs a person", "link")
        await page.get_by_label("Your reply").fill("I will look.")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("log")).to_contain_text("I will look.")
        await press("Hand back")
        await expect(page.get_by_role("button", name="Take over")).to_be_visible()

        await press("Their record", "link")
        await press("Edit", "link")
        await page.get_by_label("Email").fill("deli@example.com")
        await press("Save")
        await press("open Dockside Deli", "link")
        await expect(page.get_by_role("heading", level=1)).to_have_text("Dockside Deli")

        await page.goto(f"{owner.url}/inbox/")
        await expect(page.get_by_role("button", name="Dismiss")).to_have_count(0)
        await press("Open the run", "link")
        await press("Runbook", "link")
        await expect(page.get_by_role("heading", name="When it fails")).to_be_visible()
        await page.go_back()
        await press("Pass to an owner")
        await page.get_by_label("Note").fill("One pack size is 0.")
        await press("Pass it on")
        await expect(page.get_by_text("Nothing here needs you")).to_be_visible()

    assert visitor.hears(2)[-1] == "I will look."
    assert f"{operator.email} passed this to you. One pack size is 0." in read(owner, "/inbox/")


async def test_home_keeps_up_by_itself_and_the_inbox_is_worked_by_keyboard(sayso, owner):
    async with open_page() as page:
        await page.clock.install()
        await visit(page, sayso.new_member(owner, "operator"), "/")
        run = owner.run([{"ask": {"question": "Which gate?"}}, {"value": "{previous}"}])
        owner.run([{"id": "work_out_cover", "script": "1 / 0"}])
        await page.clock.fast_forward(20_000)
        await expect(page.get_by_role("link", name="Which gate?")).to_be_visible()
        assert await page.evaluate("window.sameDocument")

        await page.goto(f"{owner.url}/inbox/")
        for key, text in (("j", "At “Work out cover”"), ("j", "Which gate?"), ("k", "failed")):
            await page.keyboard.press(key)
            await expect(page.locator(".inbox-entry:focus")).to_contain_text(text)
        await page.get_by_label("Answer").press_sequentially("jetty")
        await page.keyboard.press("Control+Enter")
        await expect(page.get_by_text("You answered: jetty")).to_be_visible()

    assert owner.result(run["run_id"])["output"] == "jetty"
