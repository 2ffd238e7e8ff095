import re

from playwright.async_api import expect

from tests.support.installation import PASSWORD, eventually
from tests.support.pages import read, send


async def test_a_newcomer_with_no_key_sees_a_real_result_in_four_clicks(own_sayso, page):
    await page.goto(eventually(lambda: re.search(r"http\S+/setup/\S+", own_sayso.log()))[0])
    await page.get_by_label("Business name").fill("Corner Bakery")
    await page.get_by_label("Your email").fill("owner@example.com")
    await page.get_by_label("Password").fill(PASSWORD)

    for click in ("Create the account", "Try it with sample data", "Approve", "Run it now"):
        await page.get_by_role("button", name=click).first.click()

    sales = page.get_by_role("row").filter(has_text="1,926.00 USD")
    await expect(sales).to_contain_text("1,145.00 USD")
    await expect(page.get_by_role("row").filter(has_text="Best client")).to_contain_text(
        "Grand Placeholder Hotel"
    )


def test_the_checklist_follows_the_account_and_goes_when_all_is_done(sayso, model, site):
    owner = sayso.new_owner()
    send(owner, "/first-steps/try/")
    routine, notify = (
        {"routine_id": "weekly-report"},
        {"kind": "webhook", "settings": {"url": site.url}},
    )
    [schedule] = owner.call("get_routine", **routine)["automation"]
    owner.approve(**routine)
    steps = {
        "See a routine run": lambda: owner.run("weekly-report"),
        "Add a model": lambda: owner.use_model(model),
        "Bring in your clients": lambda: owner.call("upsert_client", name="Own"),
        "Have a job run by itself": lambda: owner.call(
            "set_routine_schedule_enabled", schedule_id=schedule["schedule_id"], enabled=True
        ),
        "Describe a job of your own": owner.new_key,
    }

    for count, (title, do) in enumerate(steps.items(), 1):
        assert f"{title} Done" not in read(owner, "/")
        do()
        assert re.search(f"{count} of 6 done.*{title} Done", read(owner, "/"))

    owner.call("create_notification_channel", name="Hook", **notify)
    assert "Get started" not in read(owner, "/")


def test_the_checklist_can_be_hidden_and_brought_back_and_is_only_for_owners(sayso, owner):
    assert "Get started" not in read(sayso.new_member(owner, "builder"), "/")
    send(owner, "/first-steps/dismiss/")
    assert "Get started" not in read(owner, "/")
    assert "Show the checklist" in read(owner, "/templates/")

    send(owner, "/first-steps/dismiss/", again="yes")

    assert "Get started" in read(owner, "/")


def test_trying_twice_makes_one_routine_and_adds_no_sample_beside_real_clients(owner):
    owner.call("upsert_client", name="Own")

    first, second = (send(owner, "/first-steps/try/").url.path for _ in range(2))

    assert (first[:9], second) == ("/reviews/", "/templates/weekly-report/weekly-report/")
    assert len(owner.call("list_routines")["items"]) == 1
    assert len(owner.call("list_clients")["items"]) == 1
