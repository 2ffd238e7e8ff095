import pytest

from tests.routines.automation.conftest import Trigger, firings, outputs, runs_of, schedule
from tests.sales.messaging.desk import Visitor, chats, open_channel
from tests.support.callers import routine_yaml
from tests.support.installation import eventually
from tests.support.steps import each, say

_AGE = """
from datetime import timedelta
from django.db.models import F
from agents.conversations.models import Conversation
from routines.models import TriggerEvent
from sayso.inbox.models import InboxEntry
from sayso.runs.models import Run
def age(rows, *columns):
    rows.update(**{{column: F(column) - timedelta(days=40) for column in columns}})
age(Run.objects.filter(account={id!r}).exclude(id__in={but!r}), "created_at", "ended_at")
age(TriggerEvent.objects.filter(trigger__account={id!r}), "created_at")
age(Conversation.objects.filter(account={id!r}), "last_message_at")
if {resolve}:
    InboxEntry.objects.filter(account={id!r}).update(resolved_at=F("created_at"))
"""


@pytest.fixture
def age(sayso):
    def by_forty_days(owner, but=(), resolve=True):
        sayso.execute(_AGE.format(id=owner.account_id, but=list(but), resolve=resolve))

    return by_forty_days


def ids(owner):
    return {run["run_id"] for run in runs_of(owner)}


def test_nothing_is_deleted_until_the_owner_says_and_then_only_theirs(sayso, owner, model, age):
    other = sayso.new_owner(model)
    old, recent, theirs = (who.run([say("Hi")])["run_id"] for who in (owner, owner, other))
    ledger = owner.call("get_spend_ledger", by="run_id")
    age(owner, but=[recent]), age(other)
    assert set(owner.call("get_retention").values()) == {None}
    assert owner.refusal("set_retention", run_days=0)["code"] == "invalid"

    owner.http.post("/data/", data={"run_days": 30, "event_days": 7})

    eventually(lambda: ids(owner) == {recent})
    assert (ids(other), owner.post("get_routine_run", run_id=old).status_code) == ({theirs}, 404)
    assert owner.call("get_spend_ledger", by="run_id") == ledger
    kept = {"run_days": None, "event_days": 7, "transcript_days": None}
    assert owner.call("set_retention", run_days=None) == kept
    owner.http.post("/data/", data={})
    assert set(owner.call("get_retention").values()) == {None}


def test_sample_data_and_daily_totals_come_through_retention(owner, age):
    owner.call("add_sample_data")
    owner.run([say("Hi")])
    by_day = owner.call("get_spend_ledger", by="day")
    age(owner)

    owner.call("set_retention", run_days=30, transcript_days=30)

    eventually(lambda: not ids(owner))
    assert owner.call("get_spend_ledger", by="day") == by_day
    owner.call("remove_sample_data")
    assert owner.call("list_clients")["items"] == chats(owner) == []


def test_runs_that_something_still_needs_are_kept(owner, age):
    waiting = owner.run(
        routine_yaml([{"ask": {"question": "Go on?"}}, {"value": "{previous}"}], "asks")
    )
    first, gone = (owner.run(routine_yaml([{"script": "1 / 0"}], "fails")) for _ in range(2))
    retry, _ = owner.retry(first), owner.retry(gone)
    once = routine_yaml([each("{input}", {"value": "{item}"}, id="each", once="forever")], "once")
    owner.run(once, ["a"])
    age(owner, but=[retry["run_id"]])
    unseen = owner.run("fails")
    age(owner, but=[retry["run_id"]], resolve=False)

    owner.call("set_retention", run_days=30)

    eventually(lambda: ids(owner) == {run["run_id"] for run in (waiting, first, retry, unseen)})
    assert owner.run("once", ["a", "b"])["output"] == ["b"]


def test_a_schedule_still_knows_since_when(owner, age):
    named = schedule(owner, [{"value": "{run.since}"}], every="1s")
    outputs(owner, 2)
    owner.call("set_routine_schedule_enabled", **named, enabled=False)
    outputs(owner, 2)
    last = [firing for firing in firings(owner, named) if firing["run_id"]][-1]
    age(owner)

    owner.call("set_retention", run_days=30)

    eventually(lambda: ids(owner) == {last["run_id"]})
    owner.call("set_routine_schedule_enabled", **named, enabled=True)
    since = outputs(owner, 2)[1]
    owner.call("stop_everything")
    owner.call("delete_routine_schedule", **named)
    assert since[:19] == last["due_at"][:19]


def test_events_that_wait_or_count_toward_a_rate_are_kept(owner, age):
    trigger = Trigger(owner, source="webhook", filter="event > 0", rate_limit="1/hour")
    trigger.post(0), trigger.post(1), trigger.post(2)
    eventually(lambda: trigger.call()["held"])
    age(owner)

    owner.call("set_retention", event_days=30)

    eventually(lambda: [line["outcome"] for line in trigger.log()] == ["started", "waiting"])
    trigger.call("delete_trigger")


def test_a_transcript_goes_with_its_turns_unless_one_is_under_way(sayso, owner, age):
    web = open_channel(owner)
    done, busy = Visitor(web), Visitor(web)
    done.says("forget-me-2c71")
    done.hears()
    busy.says("Wait [[sleep:60000]]")
    age(owner)

    owner.call("set_retention", transcript_days=30)

    eventually(lambda: len(chats(owner)) == 1)
    assert len(busy.view()["messages"]) == 1
    tables = [part for part in sayso.stored().split("][") if "forget-me-2c71" in part]
    assert not tables, tables
    owner.call("stop_everything")
