"""A real browser: Playwright's async API on the Chromium that is on PATH.

Import the `page` fixture into a conftest. It fails the test on a script error, a console error or
a breach of the content security policy. A 4xx answer is not one, unless it is for a static file.
"""

from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

from tests.support.programs import require

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (event) =>
  console.error(`CSP: ${event.violatedDirective} blocked ${event.blockedURI}`));
"""

expect.set_options(timeout=30_000)


@asynccontextmanager
async def open_page(**context_options):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=require("chromium"), args=FLAGS)
        context = await browser.new_context(**{"viewport": DESKTOP, **context_options})
        await context.add_init_script(REPORT_VIOLATIONS)
        errors = []
        context.on("weberror", lambda event: errors.append(str(event.error)))
        context.on("console", lambda message: errors.extend(_errors_in(message)))
        try:
            yield await context.new_page()
        finally:
            await browser.close()
    assert not errors, f"The browser reported: {errors}"


def _errors_in(message):
    url = message.location.get("url", "")
    refusal = "responded with a status of 4" in message.text and "/static/" not in url
    return [f"{message.text} ({url})"] if message.type == "error" and not refusal else []


@pytest.fixture
async def page():
    async with open_page() as opened:
        yield opened


async def sign_in(page, url, email, password):
    await page.goto(f"{url}/login/")
    await page.get_by_label("Email").fill(email)
    await page.get_by_label("Password").fill(password)
    await page.get_by_role("button", name="Sign in").click()
    await page.wait_for_url(f"{url}/")


async def visit(page, member, path):
    """Open a page as that member. `window.sameDocument` holds until the browser leaves it."""
    await page.context.add_cookies(
        [{"name": "sessionid", "value": member.session, "url": member.url}]
    )
    await page.goto(member.url + path)
    await page.evaluate("window.sameDocument = true")


async def fill_editor(page, text):
    """Replace the YAML editor's text, as a paste does."""
    await page.locator(".ace_content").click()
    await page.keyboard.press("ControlOrMeta+A")
    await page.keyboard.insert_text(text)
