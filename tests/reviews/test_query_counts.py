"""Pages cost the same number of queries however much a routine uses, or is used by."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sayso.accounts.grants import member_grant
from sayso.registry.invoke import invoke
from sayso.registry.operation import all_operations
from tests.dashboard.conftest import as_owner, member  # noqa: F401
from tests.support.callers import routine_yaml


@pytest.mark.parametrize(
    "page", ["review", "approved", "agent", "routine", "runbook", "automation"]
)
def test_a_page_makes_no_more_queries_with_more_dependencies(as_owner, member, page):  # noqa: F811
    def call(name, /, **fields):
        return invoke(member_grant(member), all_operations()[name], fields)

    def queries_with(count, root):
        shared = f"{root}-shared"
        call("create_agent", agent_id=shared, instructions="Help.")
        names = [f"{root}{n}" for n in range(count)]
        for name in names:
            call("create_agent", agent_id=name, instructions="Help.")
            steps = [{"agent": agent, "task": "Go"} for agent in (name, shared)]
            call("create_routine", yaml=routine_yaml(steps, name))
            call("create_routine_schedule", routine_id=name, every="1d")
        call("create_routine", yaml=routine_yaml([{"routine": name} for name in names], root))
        review = call("request_review", routine_id=root)
        if page != "review":
            call("approve_review", review_id=review.review_id)
        if page == "agent":
            call("update_agent", agent_id=shared, base_revision=1, instructions="Shout.")
            review = call("request_review", agent_id=shared)
        path = {
            "routine": f"/routines/{root}/",
            "runbook": f"/routines/{root}/runbook/",
            "automation": "/automation/",
        }.get(page, f"/reviews/{review.review_id}/")
        with CaptureQueriesContext(connection) as queries:
            assert as_owner.get(path).status_code == 200
        return len(queries)

    assert queries_with(2, "few") >= queries_with(4, "many")
