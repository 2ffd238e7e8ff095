import re
import tomllib

import pytest
from playwright.async_api import expect

from sayso.accounts.scopes import DEFAULT_SCOPES
from sayso.accounts.services.accounts import setup_token
from tests.dashboard.conftest import EMAIL, PASSWORD
from tests.support.browser import PHONE, fill_editor, open_page, sign_in

pytestmark = pytest.mark.urls("tests.dashboard.sample_site")


@pytest.fixture
def first_run_link(live_server):
    return f"{live_server.url}/setup/{setup_token()}/"


@pytest.fixture
async def signed_in(live_server, member, page):
    await sign_in(page, live_server.url, EMAIL, PASSWORD)
    return page


async def test_a_newcomer_sets_up_connects_a_client_and_revokes_it(live_server, first_run_link):
    clipboard = ["clipboard-read", "clipboard-write"]
    async with open_page(timezone_id="Europe/Kyiv", permissions=clipboard) as page:
        await page.goto(first_run_link)
        await expect(page.get_by_label("Time zone")).to_have_value(re.compile("Europe/K(yi|ie)v"))
        await page.get_by_label("Business name").fill("Corner Bakery")
        await page.get_by_label("Your email").fill(EMAIL)
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Create the account").click()

        await page.get_by_label("Main").get_by_text("Settings").click()
        await page.get_by_label("Settings").get_by_text("Connect Claude or Codex").click()
        await page.get_by_text("Use a key instead").click()
        await page.get_by_role("button", name="Create the key").click()
        await page.get_by_role("tab", name="Codex").click()
        codex = tomllib.loads(await copied(page, "#setup-codex"))["mcp_servers"]["sayso"]
        variable, key = (await copied(page, "#setup-key")).removeprefix("export ").split("=")
        assert codex["bearer_token_env_var"] == variable
        assert codex["default_tools_approval_mode"] == "writes"

        async def get_account():
            url, headers = f"{live_server}/api/v1/get_account", {"Authorization": f"Bearer {key}"}
            return await (await page.request.post(url, headers=headers)).json()

        assert set((await get_account())["scopes"]) == set(DEFAULT_SCOPES)

        await page.reload()
        await page.get_by_role("link", name="Keys", exact=True).click()
        await expect(page.locator("tbody tr")).to_have_count(1)
        await page.get_by_role("button", name="Revoke").click()
        await page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
        await expect(page.get_by_text("is revoked")).to_be_visible()
        assert (await get_account())["error"]["code"] == "unauthenticated"


async def copied(page, figure):
    await page.locator(figure).get_by_role("button", name="Copy").click()
    await expect(page.locator(figure).get_by_text("Copied")).to_be_visible()
    return await page.evaluate("navigator.clipboard.readText()")


async def test_a_phone_gets_a_menu_and_no_sideways_scroll(signed_in):
    page = signed_in
    await page.set_viewport_size(PHONE)

    for label in ["Routines", "Manual", "Settings"]:
        link = page.get_by_label("Main").get_by_role("link", name=label, exact=True)
        await expect(link).to_be_hidden()
        await page.get_by_role("button", name="Menu").click()
        await link.click()
        await expect(page.get_by_role("heading", level=1)).to_have_text(label)
        assert await page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    await page.get_by_role("button", name="Settings: General").click()
    await page.get_by_role("link", name="Keys").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("Keys")


async def test_the_theme_follows_the_system_until_it_is_switched(signed_in):
    page = signed_in

    async def background():
        return await page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = await background()
    await page.emulate_media(color_scheme="dark")
    assert await background() != light

    await page.get_by_role("button", name="Switch between light and dark").click()
    await page.reload()
    assert await background() == light


async def test_the_editor_points_at_a_problem_and_posts_what_was_typed(live_server, signed_in):
    page = signed_in
    wrong = "name: hello\nsteps:\n  - value: 1\n    retrys: 2\n"
    await page.goto(f"{live_server}/sample/editor/")

    await fill_editor(page, wrong)
    await page.get_by_role("button", name=re.compile("line 4")).click()
    await expect(page.locator(".ace_gutter-cell.ace_error.ace_gutter-active-line")).to_have_text(
        "4"
    )

    right = wrong.replace("retrys", "retries")
    await fill_editor(page, right)
    await expect(page.locator(".editor-status")).to_contain_text("Valid.")
    async with page.expect_navigation():
        await page.get_by_role("button", name="Save").click()
    await expect(page.locator("textarea[name=yaml]")).to_have_value(right)


async def test_without_javascript_the_editor_is_a_textarea(live_server, member):
    async with open_page(java_script_enabled=False) as page:
        await sign_in(page, live_server.url, EMAIL, PASSWORD)
        await page.goto(f"{live_server}/sample/editor/")

        await expect(page.get_by_role("textbox", name="Routine")).to_be_editable()
