"""An owner decides on a phone, starting from a notification while signed out."""

import json

from playwright.async_api import expect

from tests.support.browser import PHONE, open_page
from tests.support.installation import eventually
from tests.support.web_site import WebSite


def routes(text):
    inner = {"if": "size(input) > 0", "steps": [{"id": "tell", "notify": {"title": text}}]}
    lanes = {"left": [{"condition": inner}], "middle": [{"id": "b", "value": "x" * 200}]}
    return [
        {"router": {"selector": "input", "routes": lanes | {"right": [{"id": "c", "wait": 1}]}}}
    ]


async def test_from_a_notification_through_sign_in_to_sending_back_and_approving(owner, key):
    with WebSite() as hook:
        owner.call(
            "create_notification_channel", name="Phone", kind="webhook", settings={"url": hook.url}
        )

        def notified_link(text):
            hook.requests.clear()
            key.call("request_review", routine_id=key.draft(routes(text)))
            sent = json.loads(eventually(lambda: hook.requests)[0].body)
            return sent["data"]["entries"][0]["url"]

        async with open_page(viewport=PHONE, is_mobile=True, has_touch=True) as page:
            await page.goto(first := notified_link("Done"))
            await page.get_by_label("Email").fill(owner.email)
            await page.get_by_label("Password").fill(owner.password)
            await page.get_by_role("button", name="Sign in").tap()

            await expect(page.locator("#account .gist")).to_be_in_viewport()
            assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
            await expect(page.get_by_role("link", name="Decide")).to_be_in_viewport()
            await page.get_by_role("link", name="Decide").tap()
            await expect(page.get_by_label("Comment")).to_be_in_viewport()
            await page.get_by_label("Comment").fill("Say what was done")
            await page.get_by_role("button", name="send back").tap()
            await expect(page.locator("#review-status")).to_have_text("Rejected")
            review = key.call("get_review", review_id=first.split("/")[-2])
            assert review["comments"] == ["Say what was done"]

            await page.goto(notified_link("Sorted"))
            await page.get_by_role("link", name="Decide").tap()
            await page.get_by_role("button", name="Approve and make live").tap()
            await expect(page.locator("#review-status")).to_have_text("Approved")

            async def tops():
                boxes = [await page.locator(f"[data-step={id}]").bounding_box() for id in "bc"]
                return {box["y"] for box in boxes}

            assert len(await tops()) == 2, "on a phone, branches are one under another"
            await page.set_viewport_size({"width": 1440, "height": 900})
            assert len(await tops()) == 1, "with room, they are side by side"

    assert key.call("get_routine", routine_id="example")["live_revision"] == 2
