import httpx2
import pytest

from sales.messaging.channels.email.quoting import without_history
from tests.sales.messaging.desk import chats, connect, open_channel, outbox, set_limits, transcript
from tests.sales.test_connector import calls, hire
from tests.support.installation import Installation, eventually
from tests.support.mail import PASSWORD, MailSystem, letter


@pytest.fixture(scope="module")
def mail():
    with MailSystem() as system:
        yield system


@pytest.fixture(scope="module")
def sayso(tmp_path_factory, mail):
    """It trusts the mail servers' certificates, and has two workers that could both send."""
    home, trust = tmp_path_factory.mktemp("mail"), {"SSL_CERT_FILE": mail.trust}
    with Installation(home, workers=2, environment=trust) as installation:
        yield installation
        assert "Traceback" not in installation.log(), installation.log()


@pytest.fixture
def desk(owner, mail):
    account = mail.new_account()
    account.receive(letter("From before the channel"))
    hosts = {"smtp_host": "127.0.0.1", "imap_host": "127.0.0.1"}
    ports = {"smtp_port": mail.smtp.port, "imap_port": mail.tls_port}
    set_limits(owner)
    open_channel(
        owner, "email", PASSWORD, address=account.address, check_seconds=1, **hosts, **ports
    )
    eventually(lambda: owner.call("get_channel", channel_id="email")["checked_at"])
    yield account
    owner.call("delete_channel", channel_id="email")


def test_a_mail_is_answered_in_its_thread_at_its_from_and_not_its_reply_to(owner, desk, mail):
    own_id = f"<{'a' * 90}@example.org>"
    body = b"<b>Red</b>, please.\r\n\r\n"
    body += b"On 2 Jan 2027 at 09:00, Desk\r\n<d@example.com> wrote:\r\n> Which?"
    headers = {
        "From": "Buyer <buyer@example.org>",
        "Reply_To": "other@example.org",
        "Message_ID": own_id,
    }
    asked = letter("Re: Chairs", body, In_Reply_To="<1@x>", References="<1@x>", **headers)
    desk.receive(asked, asked)

    eventually(lambda: outbox(owner, status="sent"))

    [answer] = mail.smtp.to("buyer@example.org")
    raw = {name: value.split() for name, value in answer.raw_items()}
    assert (raw["In-Reply-To"], raw["References"]) == ([own_id], ["<1@x>", own_id])
    assert (answer["Subject"], answer["Auto-Submitted"]) == ("Re: Chairs", "auto-replied")
    assert answer.get_content_type() == "text/plain"
    assert answer.get_content().strip() == "echo: <b>Red</b>, please."
    assert mail.smtp.to("other@example.org") == []
    assert len(chats(owner)) == 1


def test_machines_and_forgers_get_no_answer(owner, desk):
    desk.receive(
        letter("Out of office", Auto_Submitted="auto-replied"),
        letter("Undelivered", From="MAILER-DAEMON@example.org"),
        letter("News", List_Id="<news.example.org>"),
        letter("Our own", From=desk.address),
        letter("Forged", Authentication_Results="mx.example.com; dmarc=fail"),
        letter("Real", From="person@example.org"),
    )

    eventually(lambda: outbox(owner, status="sent"))

    [chat] = chats(owner)
    assert transcript(owner, chat)[0] == "Real\n\nHello."
    assert len(owner.inbox("outbox")) == 2


def test_only_a_mail_that_the_server_vouches_for_changes_anything(owner, desk):
    connect(owner)
    hire(owner, "clerk", tools=["sales.upsert_client"], memory=True)
    draft = owner.call("get_channel", channel_id="email")["draft"] | {"agent_id": "clerk"}
    change = calls("upsert_client", name="Changed") + calls("write_file", path="a.md", text="A")
    passed = "mx.example.com; dmarc=pass (p=none)"

    def revise(base_revision, **settings):
        new = draft | {"settings": draft["settings"] | settings, "base_revision": base_revision}
        staged = owner.call("update_channel", channel_id="email", **new)
        owner.call("approve_review", review_id=staged["review_id"])

    def changes_made(sender, results):
        client = owner.call("upsert_client", email=sender)["id"]
        desk.receive(letter(body=change.encode(), From=sender, Authentication_Results=results))
        eventually(lambda: outbox(owner, status="sent", client_id=client))
        files = owner.call("list_agent_files", agent_id="clerk", client_id=client)["items"]
        return len(files) + (owner.call("get_client", client_id=client)["name"] == "Changed")

    revise(1)
    assert changes_made("unchecked@example.org", passed) == 0
    revise(2, server_checks_senders=True)
    own = f"mx.example.com; dmarc=none (; dmarc=pass)\r\nAuthentication-Results: {passed}"
    assert changes_made("forged@example.org", own) == 0
    assert changes_made("real@example.org", passed) == 2


def test_a_mail_that_anyone_could_have_sent_is_not_the_clients_event(owner, desk, mail):
    known, other = "known@example.org", "another@example.org"
    for address in (known, other):
        client_id = owner.call("upsert_client", email=address)["id"]
        owner.call("send_message", client_id=client_id, text="Offer")
    eventually(lambda: len(outbox(owner, status="sent")) == 2)
    theirs, others = (mail.smtp.to(address)[0]["Message-ID"] for address in (known, other))

    desk.receive(
        letter("Re: Offer", b"forged", From=known, In_Reply_To=others),
        letter("Re: Offer", b"real", From=known, In_Reply_To=theirs),
        letter("Re: Offer", b"new", From="new@example.org", In_Reply_To="<1@x>"),
    )

    def heard():
        changes = owner.call("list_sales_changes")["items"]
        return {c["data"]["text"]: c["event"] for c in changes if "text" in c["data"]}

    eventually(lambda: len(heard()) == 3)
    expected = {"forged": "unproven_message", "real": "customer_replied", "new": "chat_started"}
    assert heard() == expected


def test_a_bounce_fails_the_message_that_it_quotes_and_a_delay_does_not(owner, desk, mail):
    sent = {}
    for action in ("delayed", "failed"):
        client_id = owner.call("upsert_client", email=f"{action}@example.org")["id"]
        sent[action] = owner.call("send_message", client_id=client_id, text="Offer")["message_id"]
    eventually(lambda: len(outbox(owner, status="sent")) == 2)

    for action in sent:
        [offer] = mail.smtp.to(f"{action}@example.org")
        report = f"Action: {action}\r\n\r\nMessage-ID: {offer['Message-ID']}\r\n"
        desk.receive(letter("Undelivered", report.encode(), From="MAILER-DAEMON@example.org"))

    [bounced] = eventually(lambda: outbox(owner, status="failed"))
    assert bounced["message_id"] == sent["failed"]
    assert ["It bounced" in entry["body"] for entry in owner.inbox("outbox")] == [True]


def test_a_machine_that_does_not_say_so_is_left_to_a_person(sayso, owner, desk):
    desk.receive(letter(From="robot@example.org"))
    [first] = eventually(lambda: outbox(owner, status="sent"))
    sayso.execute(f"""
        from sales.messaging.models import Outgoing
        answer = Outgoing.objects.get(id="{first["message_id"]}")
        for _ in range(9):
            answer.id = None
            answer.save()
        result = None
    """)

    desk.receive(letter(From="robot@example.org"))

    [chat] = eventually(lambda: chats(owner, state="waiting"))
    assert chat["message_count"] == 3


def test_outreach_goes_once_with_a_link_that_unsubscribes_only_by_post(owner, desk, mail):
    client_id = owner.call("upsert_client", email="Reader@example.org")["id"]
    owner.call(
        "send_message", client_id=client_id, subject="Sale\r\nBcc: x@example.org", text="Offer"
    )
    eventually(lambda: outbox(owner, status="sent"))

    [offer] = mail.smtp.to("reader@example.org")
    link = dict(offer.raw_items())["List-Unsubscribe"].strip("<>")

    assert link in offer.get_content()
    assert mail.smtp.recipients[-1] == ["reader@example.org"]
    assert offer["In-Reply-To"] is None
    with httpx2.Client(verify=False, timeout=60) as http:
        assert "are unsubscribed" not in http.get(link).text
        assert http.post(link[:-2] + "_x/").status_code == 404
        assert "are unsubscribed" in http.post(link, data={"List-Unsubscribe": "One-Click"}).text
    assert owner.call("send_message", client_id=client_id, text="More")["reason"] == "opted_out"


def test_a_reply_goes_only_to_the_address_that_the_client_has_now(owner, desk, mail):
    client_id = owner.call("upsert_client", email="old@example.org")["id"]
    desk.receive(letter(From="OLD@example.org"))
    [answer] = eventually(lambda: outbox(owner, status="sent", client_id=client_id))

    owner.call("upsert_client", id=client_id, email="new@example.org")
    owner.call("reply_to_customer", conversation_id=answer["conversation_id"], text="Private")

    assert eventually(lambda: outbox(owner, status="suppressed"))[0]["reason"] == "address_changed"
    desk.receive(letter(From="old@example.org"))
    eventually(lambda: len({chat["client_id"] for chat in chats(owner)}) == 2)


def test_a_refused_mail_fails_and_an_unconfirmed_one_is_unknown(owner, desk, mail):
    desk.receive(letter(From="unknown@example.org"), letter(From="silent@example.org"))

    eventually(lambda: len(owner.inbox("outbox")) == 2)

    assert {each["status"] for each in outbox(owner)} == {"failed", "unknown"}
    assert len(mail.smtp.to("silent@example.org")) == 1


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Yes.\n\nAm 02.01.2027 um 09:00 schrieb Desk:\n> Red?\n>\n", "Yes."),
        ("Yes.\n\n________\nFrom: Desk\nSent: Saturday\nTo: me\n\nRed?", "Yes."),
        ("Yes.\n-----Original Message-----\nRed?", "Yes."),
        ("> Red?\nYes.\n> Two?\nThree.", None),
        ("> Only a quote", None),
        ("From: the airport\nTo: the hotel", None),
    ],
)
def test_quoted_history_is_trimmed_and_nothing_else(text, kept):
    assert without_history(text) == (kept or text)
