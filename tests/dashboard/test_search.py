import html
import re

import pytest
from playwright.async_api import expect

from tests.support.browser import open_page
from tests.support.callers import routine_yaml
from tests.support.pages import read
from tests.support.tool_server import ToolServer


def found(member, query):
    """The addresses that the box offers."""
    response = member.http.get("/search/suggestions/", params={"q": query})
    assert response.status_code == 200
    return [html.unescape(url) for url in re.findall(r'<a [^>]*href="([^"]+)"', response.text)]


def draft(owner, name, **top):
    return owner.draft(routine_yaml([{"value": 1}], name, **top))


def test_each_role_finds_what_it_may_open_and_only_in_its_account(sayso, owner):
    draft(owner, "weekly", title="Quince report")
    owner.call("create_agent", agent_id="quince-seller", instructions="Sell.")
    owner.call("create_skill", skill_id="jam", description="Cooking quinces.", instructions="Boil.")
    owner.call("create_knowledge_source", source_id="prices", title="Quince prices", text="Two.")
    with ToolServer() as tools:
        tools.connect(owner, "quince-farm")
    client = [f"/clients/{owner.call('upsert_client', name='Quince Cafe')['id']}/"]
    built = ["/routines/weekly/", "/agents/quince-seller/", "/skills/jam/", "/sources/prices/"]
    built.append("/connectors/quince-farm/")

    assert found(owner, "QUINCE") == built + client
    assert found(sayso.new_member(owner, "builder"), "quince") == built
    assert found(sayso.new_member(owner, "operator"), "quince") == client
    assert found(sayso.new_owner(), "quince") == []


def test_a_run_or_review_is_found_by_its_id_its_start_or_its_address(sayso, owner):
    review = owner.call("request_review", routine_id=draft(owner, "weekly"))["review_id"]
    run = owner.preview("weekly")["run_id"]
    outsider = sayso.new_owner()

    for path, whole in ((f"/runs/{run}/", run), (f"/reviews/{review}/", review)):
        for query in (whole, whole[:11].upper(), owner.url + path):
            assert found(owner, query) == [path]
            assert found(outsider, query) == []
    assert found(sayso.new_member(owner, "operator"), review) == []


def test_pages_are_found_by_other_words_and_the_manual_by_its_text(sayso, owner):
    assert found(owner, "budget")[0] == "/spend/"
    assert "/spend/" not in found(sayso.new_member(owner, "builder"), "budget")
    assert any(url.startswith("/docs/backups/#") for url in found(owner, "restore backup"))


def test_a_search_among_clients_is_audited_without_its_words(sayso, owner):
    def reads():
        return owner.call("list_audit_events", action="list_clients")["items"]

    found(sayso.new_member(owner, "builder"), "quince")
    assert reads() == []
    found(owner, "quince")
    assert len(reads()) == 1
    assert "quince" not in str(reads())


def test_names_come_before_descriptions_and_the_rest_is_a_link_away(owner):
    for number in range(6):
        draft(owner, f"a{number}", description="Counts the quinces.")
    draft(owner, "quince")

    *shown, rest = found(owner, "quince")

    assert shown == [f"/routines/{name}/" for name in ("quince", "a0", "a1", "a2", "a3")]
    assert "a5" in read(owner, rest)


@pytest.mark.parametrize("query", ["%%", '"(* OR', "qz\0qz", "<img src=x>", "qz " * 900])
def test_any_text_is_only_text(owner, query):
    draft(owner, "weekly")

    assert "/routines/weekly/" not in found(owner, query)
    assert "<img src=x>" not in owner.http.get("/search/", params={"q": query}).text


async def test_the_keyboard_alone_works_search_tabs_and_dialogs(owner):
    draft(owner, "quince-a", title="<b>Quince</b>")
    draft(owner, "quince-b")
    async with open_page() as page:
        cookie = {"name": "sessionid", "value": owner.session, "url": owner.url}
        await page.context.add_cookies([cookie])
        await page.goto(f"{owner.url}/routines/")
        keys, box = page.keyboard, page.get_by_role("combobox", name="What to find")
        await expect(page.get_by_role("link", name="Manual")).to_be_in_viewport(ratio=1)
        await keys.press("Tab")
        await keys.press("Enter")
        await expect(page.locator("main")).to_be_focused()

        field = page.get_by_role("searchbox")
        await field.press("/")
        await expect(field).to_have_value("/")
        await keys.press("ControlOrMeta+k")
        await keys.type("quince")
        chosen = page.get_by_role("listbox").get_by_role("option", selected=True)
        await expect(chosen).to_have_text("<b>Quince</b>")
        await keys.press("Escape")
        await expect(field).to_be_focused()

        await field.blur()
        await keys.press("/")
        await expect(box).to_be_focused()
        await keys.type("quince-")
        await keys.press("ArrowDown")
        await keys.press("Enter")
        await page.wait_for_url("**/routines/quince-b/")

        await page.goto(f"{owner.url}/connect/")
        await page.get_by_role("tab", name="Claude Code").first.press("End")
        await expect(page.get_by_role("tab", name="Another client", selected=True)).to_be_focused()

        await page.goto(f"{owner.url}/team/")
        opener = page.get_by_role("button", name="Invite someone")
        await opener.press("Enter")
        await expect(page.locator("dialog[open] :focus")).to_be_visible()
        await keys.press("Escape")
        await expect(opener).to_be_focused()
