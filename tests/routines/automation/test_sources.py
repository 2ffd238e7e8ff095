"""Triggers on a connector's events."""

import hmac
import json

import pytest

from tests.routines.automation.conftest import Trigger, outputs
from tests.support.installation import eventually
from tests.support.web_site import DROP, HANG, Answer, WebSite

NEW_ENTRY = {"source": "news", "event": "new_entry", "poll_every": "1s", "input": "{event.title}"}
PUSH = {"source": "code", "event": "push", "parameters": {"repo": "site"}}
HOOKS = "/repos/site/hooks"
TOKEN = "first-token"


def feed(*titles):
    items = "".join(f"<item><guid>{t}</guid><title>{t}</title></item>" for t in reversed(titles))
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


@pytest.fixture
def site():
    with WebSite() as site:
        yield site


@pytest.fixture
def news(owner, site):
    site.answers["/feed"] = feed("old")
    owner.call("create_connector", connector_id="news", kind="feed", url=f"{site.url}/feed")
    owner.call("confirm_connector", connector_id="news")


def connect_code(owner, site, verb="create", token=TOKEN):
    site.answers[HOOKS] = {"id": 7}
    subscribe = {"path": "/repos/{repo}/hooks", "body": {"url": "{url}", "secret": "{secret}"}}
    webhooks = {"signature": "github", "events": {"push": "A push."}, "subscribe": subscribe}
    settings = {"url": site.url, "settings": {"webhooks": webhooks, "auth": {"type": "bearer"}}}
    owner.call(f"{verb}_connector", connector_id="code", kind="http", **settings)
    owner.call("confirm_connector", connector_id="code", secrets={"token": token})


@pytest.fixture
def code(owner, site):
    connect_code(owner, site)


def listening(owner, **definition):
    trigger = Trigger(owner, **definition)
    eventually(lambda: trigger.call()["listening"])
    return trigger


def calls(site, count):
    eventually(lambda: len(site.requests) >= count)
    return [(request.method, request.path) for request in site.requests]


def deliver(owner, subscription, event, delivery, secret=None):
    given, body = json.loads(subscription.body), json.dumps(event).encode()
    mac = hmac.digest((secret or given["secret"]).encode(), body, "sha256").hex()
    headers = {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery}
    headers["X-Hub-Signature-256"] = f"sha256={mac}"
    return owner.http.post(given["url"], content=body, headers=headers).status_code


def test_a_polled_source_starts_a_run_for_each_new_entry_in_order(owner, site, news):
    trigger = listening(owner, **NEW_ENTRY)

    site.answers["/feed"] = feed("old", "first", "second")

    assert outputs(owner, 2) == ["first", "second"]
    calls(site, len(site.requests) + 1)
    assert trigger.outcomes() == ["started"] * 2


def test_a_source_that_keeps_failing_is_reported_until_it_works_and_nothing_is_lost(
    owner, site, news
):
    trigger = listening(owner, **NEW_ENTRY)

    site.answers["/feed"] = Answer(status=503)

    [entry] = eventually(lambda: owner.inbox("automation"))
    assert "cannot reach its source" in entry["title"]
    assert "503" in trigger.call()["trouble"]
    site.answers["/feed"] = feed("old", "meanwhile")
    assert outputs(owner, 1) == ["meanwhile"]
    eventually(lambda: not owner.inbox("automation"))


def test_what_appeared_while_it_was_off_starts_nothing(owner, site, news):
    trigger = listening(owner, **NEW_ENTRY)
    trigger.call("set_trigger_enabled", enabled=False)
    site.answers["/feed"] = feed("old", "while off")

    trigger.call("set_trigger_enabled", enabled=True)
    eventually(lambda: trigger.call()["listening"])
    site.answers["/feed"] = feed("old", "while off", "new")

    assert outputs(owner, 1) == ["new"]


@pytest.mark.parametrize(
    "end", [("set_trigger_enabled", {"enabled": False}), ("delete_trigger", {})]
)
def test_enabling_subscribes_and_disabling_or_deleting_undoes_it(owner, site, code, end):
    trigger = listening(owner, **PUSH)

    trigger.call(end[0], **end[1])

    assert calls(site, 2) == [("POST", HOOKS), ("DELETE", f"{HOOKS}/7")]


def keeps_hooks(site, first_answer):
    """The API makes every webhook that it is asked for, whatever it answers to the first."""
    hooks, answers = {1: "https://example.com/another"}, [first_answer]

    def serve(request):
        if request.method == "GET":
            return [{"id": id, "config": {"url": url}} for id, url in hooks.items()]
        hooks[id := len(site.requests) + 1] = json.loads(request.body)["url"]
        site.answers[f"{HOOKS}/{id}"] = lambda _: {"removed": hooks.pop(id)}
        return answers.pop() if answers else {"id": id}

    site.answers[HOOKS] = serve
    return hooks


def test_a_webhook_whose_answer_was_lost_is_removed_before_another_is_made(owner, site, code):
    hooks = keeps_hooks(site, DROP)

    listening(owner, **PUSH)

    assert [request.method for request in site.requests] == ["POST", "GET", "DELETE", "POST"]
    assert list(hooks) == [1, 5]


@pytest.mark.long
def test_a_crash_while_subscribing_leaves_no_webhook_behind(own_sayso, site):
    owner = own_sayso.new_owner()
    connect_code(owner, site)
    hooks = keeps_hooks(site, HANG)
    trigger = Trigger(owner, **PUSH)
    eventually(lambda: len(hooks) == 2)
    trigger.call("set_trigger_enabled", enabled=False)

    own_sayso.kill()
    own_sayso.execute(
        "from routines.models import Trigger\nTrigger.objects.update(contact_at=0, leased_until=0)"
    )
    own_sayso.start()

    eventually(lambda: list(hooks) == [1])


def test_only_the_subscribed_event_rightly_signed_starts_a_run_and_only_once(owner, site, code):
    trigger = listening(owner, **PUSH)
    sent = [("ping", "0"), ("push", "1"), ("push", "1"), ("fork", "2"), ("push", "3", "wrong")]

    statuses = [deliver(owner, site.requests[0], *each) for each in sent]

    assert statuses == [200, 202, 200, 202, 401]
    assert trigger.outcomes() == ["ignored", "started", "duplicate", "ignored", "refused"]
    assert "signature" in owner.inbox("automation")[0]["body"]


def test_rotating_subscribes_again_with_the_new_url(owner, site, code):
    trigger = listening(owner, **PUSH)

    trigger.call("rotate_trigger_url")

    assert [method for method, _ in calls(site, 3)] == ["POST", "DELETE", "POST"]
    assert [deliver(owner, site.requests[n], "push", "1") for n in (0, 2)] == [404, 202]


@pytest.mark.parametrize("end", ["disconnect_connector", "delete_connector"])
def test_a_connector_that_goes_unsubscribes_and_subscribes_again_on_its_return(
    owner, site, code, end
):
    trigger = listening(owner, **PUSH)

    owner.call(end, connector_id="code")

    assert calls(site, 2) == [("POST", HOOKS), ("DELETE", f"{HOOKS}/7")]
    assert site.requests[1].headers["Authorization"] == f"Bearer {TOKEN}"
    assert '"code"' in eventually(lambda: owner.inbox("automation"))[0]["body"]
    assert not trigger.call()["listening"]

    connect_code(owner, site, "create" if end == "delete_connector" else "update")
    assert calls(site, 3)[2] == ("POST", HOOKS)
    eventually(lambda: trigger.call()["listening"] and not owner.inbox("automation"))


def test_a_subscription_moves_with_its_connector_and_each_secret_stays_at_home(owner, site, code):
    listening(owner, **PUSH)
    with WebSite() as elsewhere:
        connect_code(owner, elsewhere, "update", "another-token")

        assert calls(elsewhere, 1) == [("POST", HOOKS)]
        assert calls(site, 2)[1] == ("DELETE", f"{HOOKS}/7")
        assert elsewhere.requests[0].headers["Authorization"] == "Bearer another-token"
        assert site.requests[1].headers["Authorization"] == f"Bearer {TOKEN}"


def test_what_exists_at_a_feeds_new_address_starts_nothing(owner, site, news):
    listening(owner, **NEW_ENTRY)
    site.answers["/other"] = feed("ancient")
    owner.call("update_connector", connector_id="news", url=f"{site.url}/other")
    owner.call("confirm_connector", connector_id="news")
    eventually(lambda: [each.path for each in site.requests].count("/other") > 2)

    site.answers["/other"] = feed("ancient", "new")

    assert outputs(owner, 1) == ["new"]


def test_a_refused_subscription_is_reported_without_the_url(owner, site, code):
    site.answers[HOOKS] = lambda request: Answer(request.body, status=422)

    trigger = Trigger(owner, **PUSH)

    [entry] = eventually(lambda: owner.inbox("automation"))
    assert not trigger.call()["listening"]
    assert trigger.call("get_trigger_url")["url"] not in entry["body"] + trigger.call()["trouble"]


@pytest.mark.parametrize(
    ("definition", "path"),
    [
        (PUSH | {"event": "pushed"}, "event"),
        (PUSH | {"parameters": {}}, "parameters"),
        (PUSH | {"wait_seconds": 5}, "wait_seconds"),
    ],
)
def test_an_event_is_checked_against_its_connector(owner, code, definition, path):
    refusal = owner.refusal("create_trigger", routine_id=owner.draft([{"value": 1}]), **definition)

    assert refusal["problems"][0]["path"].startswith(path)
