"""What holds on every page. A new page is covered as soon as it has a route or a link."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

from tests.dashboard.bakery import OFFSET, furnish
from tests.dashboard.site_map import pages_of
from tests.support.browser import DESKTOP, PHONE, open_page, visit
from tests.support.callers import Caller
from tests.support.installation import ROOT
from tests.support.programs import missing
from tests.support.tool_server import ToolServer
from tests.support.web_site import Answer, WebSite

pytestmark = [pytest.mark.long, pytest.mark.timeout(1800)]

AXE = ROOT / ".tools/axe/node_modules/axe-core/axe.min.js"
# The same on every page, so it is checked on its own.
WITHOUT_FRAME = {"exclude": [".sidebar", ".topbar", ".settings-menu"]}
EVERYTHING = {"exclude": []}
HTML = {"Content-Type": "text/html"}
FLAWED = """<!doctype html><html lang="en"><title>Flawed</title>
<style>
  body { background: #fff } b { display: none; color: #000 }
  @media (prefers-color-scheme: dark) { p { color: #eee } }
  @media (width < 400px) { b { display: block; width: 500px } }
  @media (prefers-color-scheme: light) { b { color: #eee } }
</style>
<main><p>Pale in the dark</p><b>Only on a phone</b><dialog><input></dialog></main>"""


@pytest.fixture(scope="module")
def site(sayso, _model_server):
    _model_server.reset()
    began, owner, newcomer = datetime.now(UTC), sayso.new_owner(), sayso.new_owner()
    with ToolServer() as tools:
        for_member, for_visitor = furnish(sayso, owner, _model_server, tools)
        yield SimpleNamespace(
            began=began,
            owner=owner,
            newcomer=newcomer,
            pages=pages_of(owner, for_member),
            empty_pages=pages_of(newcomer),
            open_pages=pages_of(Caller(sayso.url), for_visitor),
        )


@pytest.fixture
async def page():
    if not AXE.is_file():
        missing("run .ci/axe to install axe-core")
    async with open_page() as opened:
        await opened.add_init_script(path=AXE)
        await opened.add_init_script(path=Path(__file__).with_name("inspect.js"))
        yield opened


async def faults(page, context=WITHOUT_FRAME):
    """Switches theme and width in place, and runs again only the rules that can differ."""
    found = []
    for theme, size, checks in (
        ("light", DESKTOP, ["whole"]),
        ("dark", DESKTOP, ["theme"]),
        ("dark", PHONE, ["width", "phoneOnly"]),
        ("light", PHONE, ["phoneOnly"]),
    ):
        await page.emulate_media(color_scheme=theme)
        await page.set_viewport_size(size)
        for check in checks:
            wrong = await page.evaluate(f"context => inspect.{check}(context)", context)
            found += [f"{page.url} {theme} {size['width']}: {each}" for each in wrong]
    await page.set_viewport_size(DESKTOP)
    return found


async def test_the_sweep_notices_what_is_wrong_in_one_theme_or_at_one_width(page):
    with WebSite() as flawed:
        flawed.answers["/"] = Answer(FLAWED, headers=HTML)
        await page.goto(flawed.url)
        found = "\n".join(await faults(page))

    assert re.findall(r"(\w+ \d+: [\w-]+)", found) == [
        "light 1440: label",
        "dark 1440: color-contrast",
        "dark 390: scrolls",
        "light 390: color-contrast",
    ]


async def test_no_page_has_a_serious_axe_finding_or_scrolls_sideways(site, page):
    empty = [path for path, text in site.empty_pages.items() if 'class="empty"' in text]
    found = []
    for member, paths in ((site.owner, site.pages), (site.newcomer, ["/", *empty])):
        for path in paths:
            await visit(page, member, path)
            found += await faults(page)

    assert len(site.pages) > 150
    assert not found, "\n".join(found)


async def test_nor_does_the_frame_with_its_menus_and_search(site, page):
    await visit(page, site.owner, "/keys/")
    found = await faults(page, EVERYTHING)
    await page.set_viewport_size(PHONE)
    for opener in (None, "Menu", "Settings: Keys"):
        if opener:
            await page.get_by_role("button", name=opener).click()
        for theme in ("dark", "light"):
            await page.emulate_media(color_scheme=theme)
            found += await page.evaluate("context => inspect.whole(context)", EVERYTHING)
        await page.keyboard.press("Escape")
    await page.set_viewport_size(DESKTOP)
    await page.keyboard.press("/")
    await page.keyboard.type("re")
    await page.get_by_role("option", name="Weekly report").first.wait_for()
    found += await faults(page, EVERYTHING)

    assert not found, "\n".join(found)


async def test_nor_does_what_only_a_form_leads_to(site, page):
    await visit(page, site.owner, "/skills/-/new/")
    for label in ("Name", "Description", "Instructions"):
        await page.get_by_label(label, exact=True).fill("Not a name!")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_label("Name", exact=True)).to_be_focused()
    found = await faults(page)

    await visit(page, site.owner, "/keys/new/")
    await page.get_by_label("Name", exact=True).fill("Till")
    await page.get_by_role("button", name="Create the key").click()
    await page.locator("[data-shown-once]").wait_for(state="attached")
    found += await faults(page)

    await visit(page, site.owner, "/clients/import/")
    rows = b"Name,Email\nMill,mill@example.com\nDairy,not an address\n"
    file = {"name": "clients.csv", "mimeType": "text/csv", "buffer": rows}
    await page.get_by_label("CSV or Excel file").set_input_files(file)
    await page.get_by_role("button", name="Import").wait_for()
    found += await faults(page)

    assert not found, "\n".join(found)


async def test_nor_does_what_visitors_see(sayso, site, page):
    found = []
    for path in [*site.open_pages, "/no-such-page/"]:
        await page.goto(sayso.url + path)
        if path.startswith("/chat/"):
            await chat(page)
        found += await faults(page, EVERYTHING)
    [hosted] = [path for path in site.open_pages if path.startswith("/chat/")]
    with WebSite() as shop:
        script = f'<script src="{sayso.url}/static/chat/widget.js" data-channel="{hosted[6:-1]}">'
        shop.answers["/"] = Answer(
            f'<!doctype html><html lang="en"><title>Shop</title><body>{script}</script>',
            headers=HTML,
        )
        await page.goto(shop.url)
        await page.get_by_role("button").wait_for()
        found += await faults(page, EVERYTHING)
        await page.get_by_role("button").click()
        await chat(page)
        found += await faults(page, EVERYTHING)

    assert not found, "\n".join(found)


async def chat(page):
    await page.get_by_role("textbox").fill("Are you open?")
    await page.keyboard.press("Enter")
    await page.get_by_text("echo: Are you open?").first.wait_for()


def test_every_time_is_in_the_accounts_zone(site):
    minutes = int((datetime.now(UTC) - site.began).total_seconds() // 60) + 2
    in_utc = "|".join(f"{site.began + timedelta(minutes=n):%H:%M}" for n in range(minutes))
    offsets, strays = set(), []
    for path, text in site.pages.items():
        offsets.update(re.findall(r'<time datetime="[^"]*?(Z|[+-]\d\d:\d\d)"', text))
        # Data, and the choices of a form, are shown as they were written.
        prose = re.sub(r"(?s)<(pre|code|select|textarea)\b.*?</\1>|<[^>]+>", " ", text)
        if not path.startswith("/docs/"):
            stray = rf"(?<![\d:+])(?:{in_utc})\b.*|\d\d:\d\d(?::[\d.]+)?(?:Z|\+00:00| UTC)"
            strays += [(path, each) for each in re.findall(stray, prose)]

    assert offsets == {OFFSET}
    assert not strays, strays


def test_an_empty_list_offers_a_way_to_start(site):
    # Nobody adds to these: they fill as things happen.
    waiting = re.compile(r"/(inbox|spend)/|.*(\?|/submissions/)")
    bare = [
        path
        for path, text in site.empty_pages.items()
        for state in re.findall(r'(?s)<div class="empty".*?\n</div>', text)
        if 'class="button' not in state and not waiting.match(path)
    ]

    assert 'class="empty"' in site.empty_pages["/routines/"]
    assert not bare, bare
