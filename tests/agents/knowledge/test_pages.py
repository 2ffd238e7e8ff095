"""An owner's way through the pages of skills, knowledge and memory, in a real browser."""

from playwright.async_api import expect

from tests.support.browser import sign_in
from tests.support.documents import archive, pdf


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def follow(page, name):
    await page.get_by_role("link", name=name, exact=True).click()


async def test_an_owner_gives_an_agent_a_skill_a_source_and_a_note(page, owner):
    def file(name, content):
        return {"name": name, "mimeType": "application/octet-stream", "buffer": content}

    await sign_in(page, owner.url, owner.email, owner.password)
    await follow(page, "Agents")
    await follow(page, "Skills")
    await follow(page, "Import")
    skill = {"SKILL.md": "---\nname: refunds\ndescription: Refunds.\n---\nBe kind.", "a.py": "1"}
    await page.get_by_label("Zip archive").set_input_files(file("s.zip", archive(skill)))
    await press(page, "Save the draft")
    await follow(page, "a.py")
    await follow(page, "Edit")
    await page.get_by_label("Text").fill("import requests")
    await press(page, "Save the draft")
    await expect(page.get_by_text("The sandbox cannot run")).to_be_visible()

    await follow(page, "Knowledge")
    await follow(page, "New source")
    await page.get_by_label("Name").fill("menu")
    await page.get_by_label("File").set_input_files(file("Menu.pdf", pdf("Tea costs 3", "")))
    await press(page, "Save the draft")
    await expect(page.get_by_text("These pages have no text")).to_be_visible()
    await follow(page, "Edit")
    await page.get_by_label("Or its text").fill("Tea costs 4")
    await press(page, "Save the draft")
    await page.goto(f"{owner.url}/sources/-/search/?q=tea")
    await expect(page.get_by_text("Tea costs 4")).to_be_visible()

    await page.goto(f"{owner.url}/agents/assistant/edit/")
    for label in ("refunds", "menu", "It keeps documents"):
        await page.get_by_role("checkbox", name=label).check()
    await press(page, "Save the draft")
    await follow(page, "Folder and memory")
    await follow(page, "New file")
    await page.get_by_label("Path").fill("notes/a.md")
    await page.get_by_label("Text").fill("One")
    await press(page, "Save")
    await follow(page, "notes/a.md")
    await page.get_by_label("Text").fill("Two")
    await press(page, "Save")
    await expect(page.get_by_text("notes/a.md is saved")).to_be_visible()

    await page.goto(owner.call("request_review", agent_id="assistant")["url"])
    await expect(page.locator('[data-subject="skill:refunds"]')).to_contain_text("import requests")
    await expect(page.locator('[data-subject="source:menu"]')).to_contain_text("Tea costs 4")
    await press(page, "Approve and make live")
    await expect(page.locator("#review-status")).to_have_text("Approved")
    live = owner.call("get_agent", agent_id="assistant")["live"]
    assert (live["skills"], live["knowledge"], live["memory"]) == (["refunds"], ["menu"], True)
    assert owner.call("get_agent_file", agent_id="assistant", path="notes/a.md")["text"] == "Two"
