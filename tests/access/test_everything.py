"""Every operation in the registry and every page in the URL conf, with every kind of caller.

Nothing here names an operation or a page, except those that the contract or a promise sets apart.
A new kind of id is covered once `seed.plant` makes one.
"""

import json
import re
from uuid import uuid4

import pytest
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from sayso.dashboard.navigation import NAVIGATION
from sayso.registry.operation import SignedIn, all_operations
from tests.access.seed import CLIENT, CUSTOMER, EVERY_SCOPE, SETUP
from tests.support.oauth import rpc

OPERATIONS = list(all_operations().values())
ROLES = {
    "owner": {*EVERY_SCOPE, "owner", "operator", "member"},
    "builder": {"read", "routines_write", "agents_write", "agent_design_write", "preview", "chat"}
    | {"member"},
    "operator": {"read", "conversations_read", "sales_read", "sales_write", "operator", "member"},
}
POWERS = ROLES | {scope: {scope} for scope in EVERY_SCOPE} | {"some agents": set(EVERY_SCOPE)}
SEE_CUSTOMERS = {"owner", "operator", "run_data_read", "connection"}
NOT_SIGNED_IN = ("no one", "some agents", "connection")
OWNER_ONLY = re.compile(
    "(create|revoke)_api_key|save_model_(provider|alias)|confirm_connector|(approve|reject)_review"
    "|set_spend_limits|set_transcript_access|start_routine_run|retry_failed_items|get_trigger_url"
    "|materialize_design|.*_member(_role)?|.*_notification_channel.*|.*_audit_events"
)
OPERATORS_PAGES = "/(inbox|questions|clients|orders|pipeline)/"
OPEN_PAGES = re.compile(
    r"/(docs/.*|login/|password/forgot/|healthz|api/v1/(openapi.json)?|\.well-known/.*|oauth/.*)"
)


def may(who, operation):
    needs = {operation.access.value} if isinstance(operation.access, SignedIn) else operation.scopes
    return not POWERS[who].isdisjoint(needs)


def check_text(seed, who, where, text):
    assert not [secret for secret in seed.secrets if secret in text], f"{where} shows a secret"
    assert who == "owner" or seed.hook not in text, f"{where} shows {who} a trigger's address"
    assert who in SEE_CUSTOMERS or CUSTOMER not in text, f"{where} shows {who} customer data"
    sees_clients = who == "connection" or "sales_read" in POWERS.get(who, ())
    assert sees_clients or CLIENT not in text, f"{where} shows {who} a client"
    if who in ("no one", "another account"):
        assert SETUP not in text, f"{where} shows the account to {who}"


def test_what_the_contract_keeps_for_owners_is_declared_so():
    assert {each.access for each in OPERATIONS if OWNER_ONLY.fullmatch(each.name)} == {
        SignedIn.OWNER
    }


@pytest.mark.parametrize("who", ["no one", "connection"])
def test_rest_answers_neither_no_one_nor_a_token_for_mcp(seed, callers, who):
    statuses = {callers[who].post(each.name).status_code for each in OPERATIONS}

    assert statuses == {401}


@pytest.mark.parametrize("who", POWERS)
def test_a_caller_gets_exactly_the_operations_and_data_that_they_may(seed, callers, who):
    for operation in OPERATIONS:
        arguments = seed.arguments(operation)
        if not may(who, operation):
            expected = {403}
        elif operation.read_only:
            expected = {200, 400, 404, 409}
        else:
            # A wrong field is noticed only after access is granted, and nothing changes.
            arguments, expected = {"no_such_field": 1}, {400}
        response = callers[who].post(operation.name, **arguments)
        assert response.status_code in expected, f"{operation.name}: {response.text}"
        check_text(seed, who, operation.name, response.text)


def test_a_connection_with_every_scope_gets_no_secret_and_nothing_that_takes_a_sign_in(
    sayso, seed, callers
):
    for operation in OPERATIONS:
        arguments = seed.arguments(operation) if operation.read_only else {"no_such_field": 1}
        call = {"name": operation.name, "arguments": arguments}
        response = rpc(f"{sayso.url}/mcp", callers["connection"].key, "tools/call", **call)
        error = response.json()["result"]["structuredContent"].get("error") or {}
        is_refused = error.get("code") == "forbidden"
        assert is_refused == isinstance(operation.access, SignedIn), operation.name
        check_text(seed, "connection", operation.name, response.text)


@pytest.mark.parametrize("who", [*EVERY_SCOPE, "some agents"])
async def test_mcp_lists_exactly_what_a_key_may_call(callers, who):
    listed, cursor = set(), None
    async with callers[who].mcp() as client:
        while True:
            page = await client.list_tools(cursor=cursor)
            listed |= {tool.name for tool in page.tools}
            if not (cursor := page.next_cursor):
                break

    assert listed == {each.name for each in OPERATIONS if may(who, each)}


@pytest.mark.parametrize("who", ["another account", "some agents"])
def test_what_is_outside_a_grant_is_not_found_and_stays_as_it_is(seed, callers, who):
    # Sales records are the account's, and no agent's.
    shared = {"client_id", "order_id", "note_id", "stage_id"} if who == "some agents" else set()
    outside = seed.ids.keys() - shared
    powers = "owner" if who == "another account" else who
    before, found = seed.rows(), {}
    for operation in (each for each in OPERATIONS if may(powers, each)):
        arguments = seed.arguments(operation)
        # These take the name of something new, which would land in the caller's own account.
        is_naming = re.match(r"(create|save|hire|import)_(?!routine_|trigger)", operation.name)
        is_aimed = outside & arguments.keys() and not is_naming
        if not (is_aimed or operation.read_only):
            continue
        response = callers[who].post(operation.name, **arguments)
        # To a search, an id is only a filter, which matches nothing.
        is_search = operation.name.startswith("search_")
        is_empty = is_search and response.json().get("items") == []
        if is_aimed and response.status_code != 404 and not is_empty:
            found[operation.name] = response.text[:200]
        check_text(seed, who, operation.name, response.text)
        unasked = {*re.findall(r"vault-\w+", response.text)} - {
            *re.findall(r"vault-\w+", json.dumps(arguments))
        }
        assert not unasked, f"{operation.name} names {unasked}"

    assert not found, "\n".join(map(str, found.items()))
    assert seed.rows() == before


def paths(seed, patterns=None, prefix=""):
    """Each page's path with the seed's ids in it, and whether it has any."""
    sections = {"agents": "agent_id", "models": "provider_id", "connectors": "connector_id"}
    sections |= {"schedules": "schedule_id", "triggers": "trigger_id"}
    sections |= {"skills": "skill_id", "knowledge": "source_id"}
    fillers = {"kind": "routine", "name": "cli", "number": 1, "event_id": 1}
    fillers["template_id"] = "weekly-report"
    for each in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + each.pattern.regex.pattern.removeprefix("^")
        if isinstance(each, URLResolver):
            yield from paths(seed, each.url_patterns, regex)
            continue
        template, names = normalize(regex)[0]
        meant = next((name for part, name in sections.items() if part in template), "routine_id")
        ids = seed.ids | dict.fromkeys(["slug", "id"], seed.ids[meant])
        path = "/" + template % {name: (fillers | ids).get(name, uuid4()) for name in names}
        is_staffs_row = path.startswith("/admin/") and names
        if not (is_staffs_row or path in ("/logout/", "/admin/logout/", "/accounts/leave/")):
            yield path, bool(ids.keys() & names)


@pytest.mark.parametrize("who", [*NOT_SIGNED_IN, "another account", "staff", *ROLES])
def test_a_page_shows_a_caller_only_what_they_may_see(seed, callers, who):
    browser = callers[who].http
    for path, has_id in paths(seed):
        response = browser.get(path)
        status = response.status_code
        assert status < 500, path
        check_text(seed, who, path, response.text)
        if status == 200 and "text/html" in response.headers["Content-Type"]:
            assert "default-src 'self'" in response.headers["Content-Security-Policy"], path
        if who in NOT_SIGNED_IN and not OPEN_PAGES.fullmatch(path):
            assert status != 200, f"{path} needs no sign-in"
        if who in ("another account", "staff") and has_id:
            assert status != 200, f"{path} is shown to {who}"
        if path.startswith("/admin/") and who != "staff":
            assert status in (302, 403), path


@pytest.mark.parametrize("who", [*NOT_SIGNED_IN, "another account", "operator"])
def test_no_form_changes_the_account_for_someone_who_may_not(seed, callers, who):
    token = {"Cookie": f"csrftoken={'a' * 32}", "X-CSRFToken": "a" * 32}
    headers = {} if hasattr(callers[who], "session") else token
    before = seed.rows()

    for path, has_id in paths(seed):
        is_their_job = who == "operator" and re.match(OPERATORS_PAGES, path)
        if has_id and not is_their_job:
            assert callers[who].http.post(path, headers=headers).status_code < 500, path

    assert seed.rows() == before


@pytest.mark.parametrize("role", ROLES)
def test_the_navigation_leads_only_to_pages_that_open(callers, role):
    browser = callers[role].http
    pages = "".join(browser.get(path).text for path in ("/settings/", "/agents/", "/clients/"))
    menus = "".join(re.findall(r"<nav .*?</nav>", pages, re.DOTALL))
    links = set(re.findall(r'href="(/(?!static)[^"]*)"', menus))

    assert 3 < len(links) <= len(NAVIGATION)
    assert [link for link in links if browser.get(link).status_code != 200] == []


def test_staff_see_no_secret_or_customer_data_in_any_row(seed, callers):
    browser = callers["staff"].http
    lists = set(re.findall(r'href="(/admin/\w+/\w+/)"', browser.get("/admin/").text))
    assert len(lists) >= 9
    for path in lists:
        listing = browser.get(path, params={"q": "" if "user" in path else SETUP}).text
        for row in re.findall(r'href="(/admin/[^"]+/change/)', listing)[:4]:
            response = browser.get(row)
            assert response.status_code == 200, row
            check_text(seed, "staff", row, listing + response.text)
            assert "pbkdf2" not in response.text


def test_customer_data_is_there_for_the_scope_and_in_no_log(sayso, seed, callers):
    run = {"run_id": seed.ids["run_id"]}

    assert CUSTOMER in callers["run_data_read"].post("get_routine_session_history", **run).text
    check_text(seed, "the log", "the log", sayso.log())
