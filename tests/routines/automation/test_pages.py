import pytest
from playwright.async_api import expect

from tests.routines.automation.conftest import ECHO, Trigger, outputs, schedule
from tests.routines.automation.test_poll import poll
from tests.support.browser import open_page
from tests.support.callers import routine_yaml

SCHEDULE = {"routine_id": "example", "timezone": "Europe/Kyiv", "time": "09:30"}


def submit(member, path, **fields):
    return member.http.post(path, data=fields, follow_redirects=True)


async def test_an_owner_picks_a_timing_sees_it_in_words_and_turns_it_on_in_the_review(owner):
    owner.draft(ECHO)
    async with open_page(base_url=owner.url) as page:
        session = {"name": "sessionid", "value": owner.session, "url": owner.url}
        await page.context.add_cookies([session])
        await page.goto("/routines/example/")
        await page.get_by_role("link", name="Schedule", exact=True).click()

        await page.get_by_label("When").select_option("weekly")
        await page.get_by_label("Fri").check()
        await expect(page.locator("#preview")).to_contain_text("At 09:00 on Monday and Friday")
        await page.get_by_role("button", name="Save the schedule").click()
        await expect(page.get_by_text("Not approved")).to_be_visible()

        await page.goto(owner.call("request_review", routine_id="example")["url"])
        await page.get_by_label("Turn this schedule on").check()
        await page.get_by_role("button", name="Approve and make live").click()
        await expect(page.locator("#review-status")).to_have_text("Approved")

    [saved] = owner.call("list_routine_schedules")["items"]
    assert (saved["cron"], saved["enabled"]) == ("0 9 * * MON,FRI", True)
    assert "What runs next" in owner.http.get("/").text


@pytest.mark.parametrize(
    ("picked", "saved"),
    [
        ({"repeat": "daily"}, {"cron": "30 9 * * *"}),
        ({"repeat": "monthly", "day": "L"}, {"cron": "30 9 L * *"}),
        ({"repeat": "every", "every": "90 min"}, {"every": "1h30m"}),
        ({"repeat": "at", "at": "2099-01-01T09:30"}, {"at": "2099-01-01T07:30:00Z"}),
        ({"repeat": "cron", "cron": "0 9-17 * * *"}, {"cron": "0 9-17 * * *"}),
    ],
)
def test_each_timing_is_saved_and_shown_again_as_it_was_picked(owner, picked, saved):
    owner.draft(ECHO)

    shown = submit(owner, "/automation/schedules/new/", **SCHEDULE, **picked)

    assert saved.items() <= owner.call("list_routine_schedules")["items"][0].items()
    assert f'value="{picked["repeat"]}" selected' in owner.http.get(f"{shown.url}edit/").text


def test_a_schedule_asks_for_its_routines_inputs_by_name_and_keeps_only_what_differs(owner):
    inputs = {"days": {"type": "integer", "default": 30}, "shop": {"type": "string"}}
    owner.draft(routine_yaml([{"value": "{input}"}], inputs=inputs))
    path, fields = "/automation/schedules/new/?routine=example", SCHEDULE | {"repeat": "daily"}

    assert "This field is required" in submit(owner, path, **fields).text
    shown = submit(owner, path, **fields, **{"input.days": "30", "input.shop": "Quayside"})

    assert owner.call("list_routine_schedules")["items"][0]["input"] == {"shop": "Quayside"}
    assert "Quayside</textarea>" in owner.http.get(f"{shown.url}edit/").text


def test_a_wrong_field_is_shown_with_the_text_kept(owner):
    owner.draft(ECHO)
    fields = {"routine_id": "example", "source": "webhook", "input": "{event}"}

    shown = submit(owner, "/automation/triggers/new/", **fields, filter="total > 1").text

    assert "Write event.total" in shown
    assert 'value="total &gt; 1"' in shown


def test_a_review_shows_the_filter_input_rate_limit_and_cursor(owner, key, shop):
    key.draft(poll())
    said = {"filter": "event.urgent", "input": "<b>{event.id}</b>", "rate_limit": "5/h"}
    key.call("create_trigger", routine_id="example", **said)

    shown = owner.http.get(key.call("request_review", routine_id="example")["url"]).text

    for text in ("event.urgent", "&lt;b&gt;{event.id}", "5 runs per hour", "at the beginning"):
        assert text in shown


def test_only_an_owner_sees_a_triggers_url_and_payloads(sayso, owner):
    trigger = Trigger(owner)
    event_id = trigger.post({"note": "private"}).json()["event_id"]
    url, path = trigger.call("get_trigger_url")["url"], f"/automation/triggers/{trigger.id}/"
    builder, operator = (sayso.new_member(owner, role) for role in ("builder", "operator"))

    assert url in owner.http.get(path).text
    assert "private" in owner.http.get(f"{path}events/{event_id}/").text
    assert "Event" in (seen := builder.http.get(path).text)
    assert url not in seen
    assert builder.http.get(f"{path}events/{event_id}/").status_code == 403
    assert submit(builder, path, rotate="").status_code == 403
    assert operator.http.get(path).status_code == 403
    assert sayso.new_owner().http.get(path).status_code == 404


def test_the_buttons_of_a_schedules_page(owner):
    named = schedule(owner, every="1h")
    path = f"/automation/schedules/{named['schedule_id']}/"

    assert "1 Jan 2099, 09:30" in submit(owner, path, when="2099-01-01T09:30").text
    assert "The schedule is off" in submit(owner, path, disable="").text
    assert "The schedule is on" in submit(owner, path, enable="1").text
    assert "No schedules yet" in submit(owner, path, delete="").text


def test_an_owner_sees_a_steps_memory_and_resets_it(owner, shop):
    shop.items = ["<b>x</b>", "b", "c"]
    owner.run(poll())
    path = "/automation/memory/example/new/"

    assert "&lt;b&gt;x&lt;/b&gt;" in owner.http.get(path).text
    assert "0 items" in submit(owner, path, reset="").text
    owner.run("example")
    assert outputs(owner, 2) == [shop.items] * 2
