"""Every way in which an account acts by itself, before and after its release."""

import time

import pytest

from tests.production.commands import admin
from tests.routines.automation.conftest import Trigger, firings, outputs, runs_of, schedule
from tests.routines.automation.test_sources import NEW_ENTRY, feed, listening
from tests.sales.messaging.desk import Visitor, add_rule, open_channel, set_limits, waiting
from tests.support.callers import routine_yaml
from tests.support.installation import Installation, eventually
from tests.support.mail import PASSWORD, MailSystem, letter
from tests.support.telegram import TOKEN, Bot
from tests.support.web_site import WebSite

DUE_BEFORE = """
from datetime import UTC, datetime
from routines.models import Schedule
result = Schedule.objects.filter(next_at__lt=datetime.fromtimestamp({}, UTC)).count()
"""


def echo(name):
    return routine_yaml([{"value": "{input}"}], name)


def open_mailbox(owner, mail):
    account = mail.new_account()
    hosts = {"smtp_host": "127.0.0.1", "imap_host": "127.0.0.1"}
    ports = {"smtp_port": mail.smtp.port, "imap_port": mail.tls_port}
    open_channel(
        owner, "email", PASSWORD, address=account.address, check_seconds=1, **hosts, **ports
    )
    eventually(lambda: owner.call("get_channel", channel_id="email")["checked_at"])
    return account


@pytest.mark.long
def test_sources_mailboxes_follow_ups_and_webhooks_wait_for_the_release(tmp_path, model):
    with (
        MailSystem() as mail,
        WebSite() as site,
        Installation(tmp_path, environment={"SSL_CERT_FILE": mail.trust}) as sayso,
    ):
        owner, bot = sayso.new_owner(model), Bot(site)
        set_limits(owner)
        site.answers["/feed"] = feed("old")
        owner.call("create_connector", connector_id="news", kind="feed", url=f"{site.url}/feed")
        owner.call("confirm_connector", connector_id="news")
        listening(owner, steps=echo("polled"), **NEW_ENTRY)
        hook = Trigger(owner, echo("hooked"), source="webhook")
        mailbox, visitor = open_mailbox(owner, mail), Visitor(open_channel(owner))
        open_channel(owner, "telegram", secret=TOKEN, api_url=bot.url)
        add_rule(owner, after_hours=0.00001, text="Still there?", channels=["web"])
        clock = schedule(owner, echo("ticks"), every="1s")
        sayso.stop()
        stopped_at = time.time()
        admin(sayso, "backup", "backup")
        # Whoever was asking when it stopped would otherwise keep the next worker off for a while.
        leases = (
            "from sales.messaging.models import Channel\nChannel.objects.exclude(fetch_at=None)"
        )
        admin(sayso, "restore", "backup", "--replace")
        sayso.execute(f"{leases}.update(fetch_at=0)")
        assert sayso.execute(DUE_BEFORE.format(stopped_at + 1)) == 0
        site.answers["/feed"], asked = feed("old", "new"), len(site.requests)
        bot.hears(1, "By bot")
        mailbox.receive(letter("By mail", From="buyer@example.org"))
        sayso.start()

        assert hook.post("By webhook").is_success
        visitor.says("By web")
        eventually(lambda: waiting(owner))
        firings(owner, clock, len(firings(owner, clock)) + 4)

        assert site.requests[asked:] == []
        assert mail.smtp.to("buyer@example.org") == []
        assert owner.call("list_clients")["items"][1:] == []
        assert visitor.heard() == ["echo: By web"]
        assert runs_of(owner, routine_id="polled") == runs_of(owner, routine_id="hooked") == []

        owner.call("release_hold", runs="resume")

        assert outputs(owner, 1, routine_id="polled") == ["new"]
        assert outputs(owner, 1, routine_id="hooked") == ["By webhook"]
        assert visitor.hears(2)[1:] == ["Still there?"]
        assert eventually(lambda: bot.texts(1)) == ["echo: By bot"]
        assert len(eventually(lambda: mail.smtp.to("buyer@example.org"))) == 1
        assert "Traceback" not in sayso.log(), sayso.log()
