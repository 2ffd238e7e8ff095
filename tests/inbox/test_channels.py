import pytest
from standardwebhooks import Webhook

from tests.inbox.receiver import BOT_TOKEN, Receiver
from tests.support import telegram as bot_api
from tests.support.installation import eventually
from tests.support.mail_server import Mailbox
from tests.support.web_site import Answer, WebSite

MARKUP = "<!channel> *a* & <b>b</b>"


@pytest.fixture
def receiver():
    with Receiver() as started:
        yield started


def add(owner, kind, settings, **fields):
    fields = {"name": kind, "kind": kind, "settings": settings, **fields}
    return owner.call("create_notification_channel", entry_kinds=["notice"], **fields)


def notify(owner, *titles, body="The body"):
    each = {"items": "{input.titles}", "as": "title", "max_items": 500}
    steps = [{"foreach": each | {"steps": [{"notify": {"title": "{title}", "body": body}}]}}]
    assert owner.run(steps, {"titles": titles})["status"] == "succeeded"


def test_what_an_operator_passes_on_is_sent_again_with_their_note(sayso, owner, receiver):
    add(owner, "slack", {"url": f"{receiver.url}/services/T0/B0/secret"})
    operator = sayso.new_member(owner, "operator")
    notify(owner, "Prices")
    eventually(lambda: receiver.taken)

    operator.call("pass_inbox_entry", entry_id=owner.inbox()[0]["id"], note="Flour is up")

    [again] = eventually(lambda: receiver.taken[1:])
    assert f"From {operator.email}: Prices\n\nFlour is up\n\nThe body" in again.json["text"]


def test_a_notice_reaches_every_kind_of_channel_as_text(owner, receiver):
    with Mailbox() as box, Receiver() as slack, Receiver() as telegram:
        smtp = {"host": "127.0.0.1", "port": box.port, "security": "none"}
        add(owner, "email", {"to": "owner@example.com", **smtp})
        add(owner, "slack", {"url": f"{slack.url}/services/T0/B0/secret"})
        add(owner, "telegram", {"bot_token": BOT_TOKEN, "chat_id": -100, "api_url": telegram.url})
        secret = add(owner, "webhook", {"url": receiver.url})["signing_secret"]

        notify(owner, MARKUP, body="🙂" * 5000)
        eventually(lambda: box.messages and slack.taken and telegram.taken and receiver.taken)

    assert box.messages[0]["Subject"] == MARKUP
    assert "&lt;!channel&gt; *a* &amp;" in slack.taken[0].json["text"]
    assert slack.taken[0].json["mrkdwn"] is False
    assert MARKUP in telegram.taken[0].json["text"]
    assert "the rest is in the inbox" in telegram.taken[0].json["text"]
    assert "parse_mode" not in telegram.taken[0].json
    (hook,) = receiver.taken
    (entry,) = Webhook(secret).verify(hook.body, hook.headers)["data"]["entries"]
    assert (entry["kind"], entry["title"], entry["body"]) == ("notice", MARKUP, "🙂" * 5000)


@pytest.mark.parametrize(
    ("kind", "answer", "remedy"),
    [
        ("slack", Answer("channel_is_archived", 410), "channel is archived"),
        ("slack", Answer("no_service", 404), "Add a new one"),
        ("telegram", bot_api.error(400, "Bad Request: chat not found"), "write to the bot first"),
        (
            "telegram",
            bot_api.error(400, "Bad Request", migrate_to_chat_id=-1007),
            "chat id to -1007",
        ),
    ],
)
def test_a_refusal_says_what_to_do_about_it(owner, kind, answer, remedy):
    with WebSite() as site:
        site.otherwise = answer
        bot = {"bot_token": BOT_TOKEN, "chat_id": -7, "api_url": site.url}
        made = add(owner, kind, bot if kind == "telegram" else {"url": site.url})

        tried = owner.call("test_notification_channel", channel_id=made["channel_id"])

    assert remedy in str(tried)


def test_a_burst_becomes_a_digest_that_counts_every_entry(owner, receiver):
    add(owner, "webhook", {"url": receiver.url})

    notify(owner, *map(str, range(300)))

    eventually(lambda: sum(hook.json["data"]["count"] for hook in receiver.taken) == 300)
    assert len(receiver.taken) <= 3


def test_a_channel_without_text_sends_only_the_kind_and_a_link(owner, receiver):
    add(owner, "slack", {"url": receiver.url}, with_text=False)

    notify(owner, "Private title", body="Private body")

    text = eventually(lambda: receiver.taken)[0].json["text"]
    assert "A routine sent a message" in text
    assert "Private" not in text


def test_a_channel_sends_only_the_kinds_that_were_chosen(owner, receiver):
    add(owner, "webhook", {"url": receiver.url})
    assert owner.run([{"script": "1 / 0"}])["status"] == "failed"
    assert owner.inbox("run")

    notify(owner, "Wanted")

    sent = eventually(lambda: receiver.taken)[0].json["data"]["entries"]
    assert [entry["title"] for entry in sent] == ["Wanted"]


def test_what_a_channel_has_yet_to_send_survives_a_crash(own_sayso, receiver):
    owner = own_sayso.new_owner()
    channel = {"channel_id": add(owner, "webhook", {"url": receiver.url})["channel_id"]}
    receiver.refusals = [503] * 100
    notify(owner, "Kept")
    eventually(lambda: owner.call("get_notification_channel", **channel)["error"])

    own_sayso.kill()
    receiver.refusals.clear()
    own_sayso.start()

    (entry,) = eventually(lambda: receiver.taken, timeout=120)[0].json["data"]["entries"]
    assert entry["title"] == "Kept"
    assert len({request.headers["webhook-id"] for request in receiver.tried}) == 1


def test_a_failing_channel_is_in_the_inbox_until_a_retry_arrives(owner, receiver):
    channel = {"channel_id": add(owner, "webhook", {"url": receiver.url})["channel_id"]}
    receiver.refusals = [404] * 100

    notify(owner, "Kept")
    (entry,) = eventually(lambda: owner.inbox("channel"))
    assert "HTTP 404" in entry["body"]
    assert owner.call("get_notification_channel", **channel)["waiting"] == 1

    receiver.refusals.clear()
    owner.call("set_notification_channel_enabled", **channel, enabled=True)
    eventually(lambda: not owner.inbox("channel"))
    assert len(receiver.taken) == 1
    assert len({request.headers["webhook-id"] for request in receiver.tried}) == 1


def test_a_message_that_may_have_arrived_says_so_when_it_is_sent_again(owner, receiver):
    add(owner, "slack", {"url": receiver.url})
    receiver.refusals = [0]

    notify(owner, "Once")

    assert "may have had this already" in eventually(lambda: receiver.taken)[0].json["text"]


def test_a_secret_is_kept_unseen_and_does_not_follow_a_new_server(owner, receiver):
    shown = {"chat_id": "7", "api_url": receiver.url}
    made = add(owner, "telegram", shown | {"bot_token": BOT_TOKEN})
    channel = {"channel_id": made["channel_id"]}

    updated = owner.call("update_notification_channel", **channel, name="New", settings=shown)
    moved = shown | {"api_url": f"{receiver.url}/other"}
    refusal = owner.refusal("update_notification_channel", **channel, name="New", settings=moved)

    assert owner.call("test_notification_channel", **channel)["delivered"]
    assert refusal["problems"][0]["path"] == "settings.bot_token"
    page = owner.http.get(f"/notifications/{made['channel_id']}/").text
    assert BOT_TOKEN not in f"{made}{updated}{page}"


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("slack", {"url": "hooks"}, "not a web address"),
        ("email", {"to": "owner@example.com"}, "no mail server"),
        ("email", {"to": "a@example.com\nBcc: b@example.com"}, "not one email address"),
        ("telegram", {"bot_token": "x/../y", "chat_id": "1"}, "A bot token is"),
        ("pigeon", {}, "no such kind"),
    ],
)
def test_wrong_settings_are_refused_with_the_cause(owner, kind, settings, cause):
    error = owner.refusal("create_notification_channel", name="x", kind=kind, settings=settings)

    assert cause in error["message"]
    assert not owner.call("list_notification_channels")["items"]


def test_an_owner_adds_and_tests_a_channel_on_its_pages(owner, receiver):
    form = {"name": "Hook", "entry_kinds": "run", "url": "hooks"}
    assert "not a web address" in owner.http.post("/notifications/new/webhook/", data=form).text

    saved = owner.http.post("/notifications/new/webhook/", data=form | {"url": receiver.url})
    (channel,) = owner.call("list_notification_channels")["items"]
    owner.http.post(f"/notifications/{channel['channel_id']}/test/")

    assert "whsec_" in saved.text
    assert channel["entry_kinds"] == ["run"]
    assert receiver.taken[0].json["data"]["entries"][0]["kind"] == "test"
