import json

import httpx2
from playwright.async_api import expect

from tests.support.browser import fill_editor, open_page


def test_the_schema_needs_no_sign_in_and_is_also_an_operation(sayso, key):
    given = key.call("get_routine_schema")

    assert given["url"] == f"{sayso.url}/docs/routine.schema.json"
    assert json.loads(httpx2.get(given["url"], verify=False).text) == given["json_schema"]
    assert given["json_schema"]["required"] == ["name", "steps"]


async def test_a_routine_is_typed_with_completions_and_saved_by_keyboard(owner):
    async with open_page(base_url=owner.url) as page:
        session = {"name": "sessionid", "value": owner.session, "url": owner.url}
        await page.context.add_cookies([session])
        await page.goto("/routines/-/new/")

        async def accept(typed, offered):
            await page.keyboard.type(typed)
            await expect(page.locator(".ace_autocomplete .ace_selected")).to_contain_text(offered)
            await expect(page.locator(".ace_autocomplete")).to_be_visible()
            await page.keyboard.press("Enter")
            await expect(page.locator(".ace_autocomplete")).to_be_hidden()

        await fill_editor(page, "name: typed\nsteps:\n- {id: first, value: 1}\n- ")
        await accept("age", "agent")
        await accept("assi", "assistant")
        await expect(page.locator(".editor .problems")).to_contain_text("`task` is required")
        await expect(page.locator(".ace_gutter-cell.ace_error")).to_have_text("4")
        await expect(page.locator(".line-error").first).to_be_attached()
        await page.keyboard.insert_text("\n  task: See {")
        await accept("steps.fi", "steps.first")
        await expect(page.locator(".editor-status")).to_contain_text("Valid.")

        await page.keyboard.press("Escape")
        await page.keyboard.press("Tab")
        await expect(page.get_by_role("button", name="Save the draft")).to_be_focused()
        await page.keyboard.press("Enter")
        await page.wait_for_url("**/routines/typed/")

    assert "See {steps.first}" in owner.call("get_routine", routine_id="typed")["yaml"]
