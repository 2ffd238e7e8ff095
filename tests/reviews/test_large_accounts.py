"""What is kept or read together for the sake of large accounts gives the same answers."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from routines.operations.configuration import import_configuration
from sayso.accounts.grants import member_grant
from sayso.accounts.services.accounts import add_account
from sayso.registry.invoke import invoke
from sayso.reviews.operations import approve_review
from tests.routines.test_configuration import packed
from tests.support.callers import routine_yaml

_MANY_OTHER_AGENTS = """
from sayso.reviews.models import Stamp, Subject
one = Subject.objects.get(account=%r, slug="assistant")
shared = {"account": one.account, "kind": "agent", "draft": one.draft}
Subject.objects.bulk_create(Subject(slug=f"other-{n}", **shared) for n in range(1200))
Stamp.renew(one.account_id)
"""


def routines_seen_by(key):
    return [each["routine_id"] for each in key.call("list_routines")["items"]]


def test_a_key_for_some_agents_loses_and_regains_a_routine_as_soon_as_it_changes(owner):
    owner.call("create_agent", agent_id="other", instructions="Help.")
    narrow = owner.new_key("read", agent_ids=["assistant"])
    owner.publish([{"value": 1}])
    assert routines_seen_by(narrow) == ["example"]

    owner.publish([{"agent": "other", "task": "Hello"}])
    assert routines_seen_by(narrow) == []

    owner.draft([{"value": 1}])
    assert routines_seen_by(narrow) == []
    owner.approve(routine_id="example")
    assert routines_seen_by(narrow) == ["example"]


def test_a_key_for_one_agent_of_a_thousand_lists_its_runs(sayso, owner):
    run = owner.run([{"value": 1}])
    sayso.execute(_MANY_OTHER_AGENTS % owner.account_id)

    listed = owner.new_key("read", agent_ids=["assistant"]).call("list_routine_runs")

    assert [each["run_id"] for each in listed["items"]] == [run["run_id"]]


def test_a_routine_is_checked_again_when_what_it_calls_changes(owner):
    owner.draft(routine_yaml([{"value": 1}], "child"))
    owner.draft(routine_yaml([{"routine": "child"}], "parent"))
    owner.call("request_review", routine_id="parent")

    owner.draft(routine_yaml([{"value": 1}], "child", inputs={"needed": {"type": "string"}}))

    assert "needed" in owner.refusal("request_review", routine_id="parent")["message"]


def test_importing_and_approving_take_no_more_queries_for_more_routines(db):
    def queries_for(count):
        grant = member_grant(add_account("Shop", f"owner{count}@example.com", "a long phrase"))
        files = {"sayso.yaml": "format: 1"}
        for n in range(count):
            files[f"routines/r{n}.yaml"] = routine_yaml(
                [{"agent": "assistant", "task": "Hi"}], f"r{n}"
            )
            files[f"schedules/r{n}/daily.yaml"] = 'cron: "0 9 * * *"'
        with CaptureQueriesContext(connection) as queries:
            review = invoke(grant, import_configuration, packed(files)).review
            approved = invoke(grant, approve_review, {"review_id": review.review_id})
        assert approved.status == "approved"
        return len(queries)

    assert queries_for(3) == queries_for(12)
