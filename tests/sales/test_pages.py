from playwright.async_api import expect

from tests.sales.conftest import add, listed
from tests.support.browser import sign_in

FILE = b"Who;Reach at;Last contact;Stage\n<b>x</b>;020 7946 0001;03/04/2024;Lead\nNobody;;;\n"


async def test_a_file_is_matched_previewed_imported_and_worked_on(page, sayso, owner):
    owner.call("create_stage", name="Lead")
    owner.call("create_stage", name="Won")
    await sign_in(page, sayso.url, owner.email, owner.password)
    await page.goto(f"{sayso.url}/clients/import/")

    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": FILE}
    await page.get_by_label("CSV or Excel file").set_input_files(file)
    await page.get_by_label("Reach at").select_option("phone")
    await page.get_by_label("How dates are written").select_option("day_first")
    await expect(page.get_by_text("3 Apr 2024")).to_be_visible()
    await page.get_by_label("Who").select_option("name")
    await expect(page.get_by_role("cell", name="<b>x</b>", exact=True)).to_be_visible()
    assert listed(owner) == []
    await page.get_by_role("button", name="Import").click()
    await expect(page.get_by_text("The file is imported")).to_be_visible()
    await expect(page.get_by_text("It has no email")).to_be_visible()

    await page.get_by_role("link", name="Clients", exact=True).click()
    await page.get_by_role("link", name="Pipeline").click()
    await page.get_by_role("button", name="Move to Won").click()
    await page.get_by_role("region", name="Won").get_by_role("link", name="<b>x</b>").click()
    await page.get_by_label("New note").fill("<i>Rang</i>")
    await page.get_by_role("button", name="Add note").click()
    await page.get_by_role("link", name="New order").click()
    await page.get_by_label("Title").fill("Flour")
    await page.get_by_role("button", name="Save").click()
    for text in ("<b>x</b>", "From Lead to Won", "<i>Rang</i>", "Flour, placed"):
        await expect(page.get_by_text(text)).to_be_visible()

    await page.get_by_role("link", name="Edit").click()
    add(owner, id=listed(owner)[0]["id"], opted_out=True)
    await page.get_by_label("Tags").fill("vip, north")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("link", name="north")).to_be_visible()
    assert listed(owner)[0]["opted_out"]

    await page.get_by_role("button", name="Erase").click()
    await page.get_by_role("dialog").get_by_role("button", name="Erase").click()
    await expect(page.get_by_text("No clients yet")).to_be_visible()


def test_the_list_searches_and_downloads_text_as_text(owner):
    add(owner, name="=1+1")
    add(owner, name="<b>x</b>")

    found = owner.http.get("/clients/", params={"query": "<b>"}).text

    assert "<strong>&lt;b&gt;x&lt;/b&gt;</strong>" in found
    assert "=1+1" not in found
    assert "\r\n'=1+1," in owner.http.get("/clients/export/").text
