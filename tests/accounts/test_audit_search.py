import re
from html import unescape

import pytest

from tests.support.pages import read

_LONG_TRAIL = """
from django.utils import timezone
from sayso.accounts.models import AuditEvent
# They share one time, so that only their ids tell where a stretch ends.
same = {"account_id": %r, "created_at": timezone.now(), "action": "get_client"}
AuditEvent.objects.bulk_create(
    AuditEvent(**same, actor=f"till {n}" if n in (0, 99, 100, 101, 2099) else "shop")
    for n in range(2100)
)
"""


@pytest.fixture
def owner(sayso):
    owner = sayso.new_owner(staff=True)
    sayso.execute(_LONG_TRAIL % owner.account_id)
    return owner


@pytest.mark.parametrize("limit", [1, 3, 50])
def test_a_search_finds_each_match_once_by_its_cursors(owner, limit):
    pages = [owner.call("list_audit_events", actor="till", limit=limit)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(owner.call("list_audit_events", actor="till", limit=limit, cursor=cursor))

    found = [event["actor"] for page in pages for event in page["items"]]
    assert found == [f"till {n}" for n in (2099, 101, 100, 99, 0)]
    assert all(page["notice"] for page in pages[:-1] if len(page["items"]) < limit)
    assert pages[-1]["notice"] is None


def test_a_search_that_stops_short_says_so_and_offers_to_go_on(owner):
    first = owner.http.get("/audit/?actor=till+0").text
    assert "Nothing matches so far" in first

    older = unescape(re.search(r'href="(\?[^"]*cursor=[^"]+)"', first)[1])
    later = read(owner, f"/audit/{older}")
    assert "till 0 Get client" in later
    assert "Search further back" not in later


def test_an_export_searches_the_whole_trail(owner):
    assert "till 0" in owner.call("export_audit_events", actor="till")["csv"]


def test_the_staff_console_searches_the_latest_unless_asked_for_everything(owner):
    latest = read(owner, "/admin/accounts/auditevent/?q=till")
    assert "looks at the latest 2,000 only" in latest
    assert "till 2099" in latest
    assert "till 0" not in latest

    assert "till 0" in read(owner, "/admin/accounts/auditevent/?q=till&reach=all")
