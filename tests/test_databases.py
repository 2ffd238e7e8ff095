"""Where SQLite and PostgreSQL differ, Sayso behaves the same on both."""

import sqlite3
from uuid import uuid4

import pytest
from django.db import connection

from sayso.accounts.grants import member_grant
from sayso.accounts.models import Account, AuditEvent
from sayso.accounts.services.accounts import add_account
from sayso.accounts.services.audit import audit
from sayso.database import listed
from sayso.registry.paging import having_words

pytestmark = pytest.mark.django_db


@pytest.fixture
def grant():
    return member_grant(add_account("Кава [Über] 5*", "owner@example.com", "correct horse battery"))


@pytest.mark.parametrize(
    ("query", "count"), [("кАВА", 1), ("[über]", 1), ("5* ÜBER", 1), ("к?ва", 0), ("к*а", 0)]
)
def test_a_search_ignores_case_in_any_alphabet(grant, query, count):
    assert Account.objects.filter(having_words(query, ["name"])).count() == count


def test_nul_can_be_stored_in_json_and_looked_for(grant):
    audit(grant, "look", id="a\0b", path=r"c:\u0000")

    targets = AuditEvent.objects.get(action="look").targets
    assert (targets["id"][::2], targets["path"]) == ("ab", r"c:\u0000")
    assert not Account.objects.filter(name__in=listed(["a\0b"])).exists()


def test_a_list_may_have_more_values_than_a_statement_has_parameters(grant, request):
    if connection.vendor == "sqlite":
        # As SQLite is built by default. Some systems raise it.
        kind, raw = sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, connection.connection
        before = raw.setlimit(kind, 32_766)
        request.addfinalizer(lambda: raw.setlimit(kind, before))
    audit(grant, "look")
    ids = [grant.account.id, *(uuid4() for _ in range(66_000))]

    assert AuditEvent.objects.filter(action="look", account__in=ids).count() == 1
