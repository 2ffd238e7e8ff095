"""The list of runs and Home, which both count days in the account's zone."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from tests.support.callers import routine_yaml
from tests.support.pages import read

ZONE = ZoneInfo("Pacific/Auckland")


def listed(member, query):
    return re.findall(r'<tr id="run-([\w-]+)"', member.http.get(f"/runs/?{query}").text)


def move(sayso, run, moment):
    sayso.execute(f"""
        from sayso.runs.models import Run
        run = Run.objects.filter(id="{run["run_id"]}")
        result = run.update(created_at="{moment.astimezone(UTC)}")
    """)


def test_runs_are_filtered_by_routine_status_and_mode(owner):
    good = owner.run(routine_yaml([{"value": 1}], "good"))["run_id"]
    bad = owner.run(routine_yaml([{"value": "{input.missing}"}], "bad"))["run_id"]
    preview = owner.preview("good")["run_id"]

    assert listed(owner, "routine=good") == [preview, good]
    assert listed(owner, "status=failed") == [bad]
    assert listed(owner, "routine=good&mode=live&status=succeeded") == [good]
    assert "No run matches" in read(owner, "/runs/?routine=bad&mode=preview")
    assert "To: Ensure this value" in read(owner, "/runs/?until=9999-12-31")


def test_a_day_ends_at_the_accounts_midnight(sayso):
    owner = sayso.new_owner(timezone=ZONE.key)
    day = datetime.now(ZONE).date() - timedelta(days=3)
    midnight = datetime.combine(day, time.min, ZONE)
    before, after = owner.run([{"value": 1}]), owner.run([{"value": "{input.missing}"}])
    move(sayso, before, midnight - timedelta(minutes=1))
    move(sayso, after, midnight)

    assert listed(owner, f"since={day}&until={day}") == [after["run_id"]]
    assert listed(owner, f"until={day - timedelta(days=1)}") == [before["run_id"]]
    home = read(owner, "/")
    assert f"{day:%a} {day.day} {day:%b}: 1 failed" in home
    assert "2 ended 1 succeeded 1 failed" in home


def test_home_shows_each_role_what_is_theirs(sayso, owner):
    owner.run(routine_yaml([{"value": "{input.missing}"}], "report", title="Weekly report"))
    asking = [{"ask": {"question": "Call {item}?"}}, {"value": "{previous}"}]
    owner.run([{"foreach": {"items": "{input}", "steps": asking}}], list("abcdefg"))
    owner.call("request_review", routine_id=owner.draft([{"value": 2}]))
    members = [owner, *(sayso.new_member(owner, role) for role in ("operator", "builder"))]

    homes = [read(member, "/") for member in members]

    def sees(text):
        return [text in home for home in homes]

    assert sees("“Weekly report” failed") == sees("Call ") == [True, True, False]
    assert sees("Review the routine") == [True, False, True]
    assert sees("example Started") == [True, True, True]
    assert sees("of $25.00") == [True, False, False]
