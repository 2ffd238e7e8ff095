import re

from playwright.async_api import expect

from tests.sales.messaging.desk import on_event, outbox
from tests.support.browser import PHONE, sign_in
from tests.support.installation import eventually
from tests.support.pages import read, send, words
from tests.support.web_site import Answer


async def test_a_chat_on_another_origin_is_taken_over_and_the_reply_starts_a_routine(
    sayso, owner, web, site, page
):
    operator = sayso.new_member(owner, "operator")
    on_event(owner, "customer_replied")
    html = f"<!doctype html><title>Shop</title><h1>Shop</h1>{web['script_tag']}"
    site.answers["/"] = Answer(html, headers={"Content-Type": "text/html"})
    await page.goto(site.url)
    await page.get_by_role("button", name="Open the chat").click()
    await page.keyboard.type("<img src=x> Hi\n")
    await expect(page.get_by_role("log")).to_contain_text("echo: <img src=x> Hi")
    await page.reload()
    await expect(page.get_by_role("log")).to_contain_text("echo: <img src=x> Hi")

    desk = await page.context.new_page()
    await sign_in(desk, sayso.url, operator.email, operator.password)
    await desk.get_by_role("link", name="Conversations").click()
    await desk.get_by_role("table").get_by_role("link").click()
    await desk.get_by_role("button", name="Take over").click()
    await expect(desk.get_by_role("button", name="Hand back")).to_be_visible()
    await desk.get_by_label("Your reply").fill("A person here.")
    await desk.get_by_role("button", name="Send").click()
    await expect(page.get_by_role("log")).to_contain_text("A person here.")
    await page.get_by_label("Your message").fill("<b>I will take two</b>")
    await page.get_by_role("button", name="Send").click()

    await expect(desk.get_by_role("log")).to_contain_text("<b>I will take two</b>")
    [notice] = eventually(lambda: owner.inbox("notice"))
    assert notice["title"] == "Heard: <b>I will take two</b>"
    await page.goto(web["public_url"])
    await expect(page.get_by_role("log")).to_contain_text("How can we help?")


async def test_the_widget_fits_a_phone(web, site, page):
    html = f'<!doctype html><meta name="viewport" content="width=device-width">{web["script_tag"]}'
    site.answers["/"] = html
    await page.set_viewport_size(PHONE)
    await page.goto(site.url)
    await page.get_by_role("button", name="Open the chat").click()

    await page.keyboard.type("w" * 80 + "\n")

    log = page.get_by_role("log")
    await expect(log).to_contain_text("echo: w")
    assert await log.evaluate("log => log.scrollWidth <= log.clientWidth")
    for part in (log, page.get_by_label("Your message"), page.get_by_role("button", name="Send")):
        await expect(part).to_be_in_viewport(ratio=1)


def test_an_owner_sets_up_a_channel_and_a_rule_on_their_pages(owner):
    fields = {"channel_id": "shop", "agent_id": "assistant", "settings.color": "red"}
    assert "should match" in words(send(owner, "/channels/-/new/web/", fields))
    made = send(owner, "/channels/-/new/web/", fields | {"settings.color": "#112233"})
    assert "data-channel" in words(made)
    assert "shown only once" in words(send(owner, "/channels/shop/", revision=1))
    assert "#112233" in owner.http.get("/channels/shop/edit/").text
    rule = {"rule_id": "nudge", "after_hours": 48, "channels": "shop"}
    assert "Give either a text" in words(send(owner, "/rules/-/new/", rule))
    made = send(owner, "/rules/-/new/", rule, text="Still there?")
    review = re.search(r"/reviews/([\w-]{36})/", made.text)

    assert "Still there?" in read(owner, review[0])
    assert "#112233" in read(owner, review[0])
    owner.call("approve_review", review_id=review[1])

    assert "Live: 1" in read(owner, "/channels/")
    assert "Live: 1" in read(owner, "/rules/")
    assert "Turned off" in words(send(owner, "/channels/shop/switch/", enabled="false"))
    assert "Live" in read(owner, "/channels/shop/revisions/")
    assert "is deleted" in words(send(owner, "/rules/nudge/delete/"))


def test_a_zero_in_a_channels_form_is_refused_and_not_replaced_by_the_default(owner):
    fields = {
        "channel_id": "mail",
        "agent_id": "assistant",
        "settings.address": "shop@example.com",
        "settings.smtp_host": "127.0.0.1",
        "settings.imap_host": "127.0.0.1",
        "settings.check_seconds": 0,
    }

    assert "greater than or equal to 1" in words(send(owner, "/channels/-/new/email/", fields))
    assert owner.call("list_channels")["items"] == []


def test_drafts_are_edited_approved_and_discarded_on_the_outbox_page(owner, visitor, client_id):
    one, two = (
        owner.call("draft_message", client_id=client_id, text="<i>x</i>")["message_id"]
        for _ in "12"
    )
    assert "<i>x</i>" in read(owner, "/outbox/?status=draft")

    send(owner, f"/outbox/{one}/", text="Edited")
    send(owner, "/outbox/", action="approve", message_ids=[one])
    send(owner, "/outbox/", action=f"discard:{two}")
    send(owner, f"/outbox/to/{client_id}/", text="By hand")

    assert sorted(visitor.hears(2)) == ["By hand", "Edited"]
    eventually(lambda: outbox(owner, status="discarded"))
    limits = {"quiet_from": "22:00", "quiet_until": "07:30", "max_messages": 0, "per_days": 1}
    assert "are saved" in words(send(owner, "/outbox/limits/", limits))
    assert owner.call("get_outreach_limits")["max_messages"] == 0
