import asyncio
import time
from base64 import b64encode

import pytest

from connectors.kind import ConnectorFault
from connectors.kinds.email.imap import signed_in
from sayso.outbound.mail import MailServer
from tests.connectors.kinds.linked import Linked
from tests.support.installation import eventually
from tests.support.mail import PASSWORD, letter

MIXED = b"""--b\r
Content-Type: text/html; charset=koi8-r\r
Content-Transfer-Encoding: base64\r
\r
%s\r
--b\r
Content-Type: application/pdf\r
Content-Disposition: attachment; filename*=utf-8''re%%C3%%A7u.pdf\r
\r
12345\r
--b--\r
""" % b64encode(
    "<style>p{}</style><table><tr><td><table><tr><td><b>Счет</b></td></tr></table>".encode("koi8-r")
)


def mailbox(account, password=PASSWORD, **settings):
    return Linked("email", account.settings | settings, password=password)


async def arrivals(account, state, folder="INBOX"):
    """The subjects of all new mail, and the state after it."""
    subjects = []
    while True:
        new, after = await mailbox(account).poll("new_mail", state, folder=folder)
        subjects += [occurrence.payload["subject"] for occurrence in new]
        if after == state:
            return subjects, state
        state = after


async def as_read(account, raw):
    account.receive(raw)
    found = await mailbox(account).call("search_email")
    return await mailbox(account).call("read_email", id=found["items"][0]["id"])


async def test_a_sent_mail_is_found_and_read_and_stays_unseen(account, mail):
    customer = mail.new_account()
    sent = await mailbox(account, name="Café, Main St").call(
        "send_email",
        to=customer.address,
        bcc=["books@example.com"],
        subject="Größe\r\nBcc: other@example.com",
        text="Größe 42",
        in_reply_to="<1@example.org>",
    )

    (found,) = await mailbox(customer).all_pages("search_email", text="Größe", unseen=True)
    read = await mailbox(customer).call("read_email", id=found["id"])

    assert (read["message_id"], read["in_reply_to"]) == (sent["message_id"], "<1@example.org>")
    assert (read["from_name"], read["text"]) == ("Café, Main St", "Größe 42")
    assert mail.smtp.recipients[-1] == [customer.address, "books@example.com"]
    assert mail.smtp.messages[-1]["Bcc"] is None
    assert len(await mailbox(customer).all_pages("search_email", unseen=True)) == 1


@pytest.mark.parametrize(
    ("to", "code", "maybe_done"),
    [
        ("a@example.com, b@example.com", "bad_arguments", False),
        ("unknown@example.com", "not_sent", False),
        ("silent@example.com", "disconnected", True),
    ],
)
async def test_a_failed_send_says_whether_it_may_have_gone(account, to, code, maybe_done):
    fault = await mailbox(account).fault("send_email", to=to, subject="Hi", text="Hi")

    assert (fault.code, fault.maybe_done) == (code, maybe_done)


@pytest.mark.parametrize("without", ["smtp", "imap"])
async def test_a_wrong_password_is_a_lapse(account, without):
    with pytest.raises(ConnectorFault) as raised:
        await mailbox(account, "wröng", **{without: None}).tools()

    assert raised.value.lapsed


async def test_starttls_works_and_an_unknown_certificate_does_not(account, mail, monkeypatch):
    imap = {"host": "127.0.0.1", "port": mail.port, "security": "starttls"}
    connector = mailbox(account, imap=imap)

    assert await connector.call("list_folders") == ["INBOX"]
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "not trusted" in (await connector.fault("list_folders")).message


async def test_a_private_mail_server_is_refused(account, settings, transactional_db):
    settings.ALLOW_PRIVATE = []

    with pytest.raises(ConnectorFault, match="private address"):
        await mailbox(account).poll("new_mail")


@pytest.mark.parametrize(
    ("greeting", "code"),
    [(b"", "timeout"), (b"220 SMTP\r\n", "unreachable"), (b"* OK {99999999}\r\n", "too_large")],
)
async def test_a_bad_imap_server_is_one_clear_fault(settings, monkeypatch, greeting, code):
    async def serve(reader, writer):
        writer.write(greeting)
        await reader.read()
        writer.close()

    if not greeting:
        monkeypatch.setattr("connectors.kinds.email.imap.TIMEOUT_SECONDS", 0.2)
    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        imap = {"host": "127.0.0.1", "port": server.sockets[0].getsockname()[1], "security": "none"}
        settings.ALLOW_PRIVATE = [f"127.0.0.1:{imap['port']}"]
        with pytest.raises(ConnectorFault) as raised:
            await Linked("email", {"address": "a@example.com", "imap": imap}).poll("new_mail")

    assert raised.value.code == code


async def test_a_search_pages_newest_first_and_its_words_stay_words(account):
    account.receive(*(letter(f"Order {n}") for n in range(5)), folder="Re&AOc-us")
    connector = mailbox(account)

    found = await connector.all_pages("search_email", folder="Reçus", since="2020-01-01", limit=2)

    assert [each["subject"] for each in found] == [f"Order {n}" for n in (4, 3, 2, 1, 0)]
    assert "Reçus" in await connector.call("list_folders")
    for words in ('" OR ALL "', "x\r\nz LOGOUT"):
        assert await connector.all_pages("search_email", folder="Reçus", subject=words) == []
    assert (await connector.fault("search_email", folder="Nowhere")).code == "not_found"
    assert (await connector.fault("read_email", id="1:1:Reçus")).code == "not_found"


READINGS = {
    "encoded words": (
        letter(
            "=?iso-8859-1?q?Caf=E9?= =?utf-8?b?4oKs?=", From="=?utf-8?q?A=2C_B?= <a@example.org>"
        ),
        {"subject": "Café€", "from_name": "A, B", "from": "a@example.org"},
    ),
    "no charset": (letter("Café", "Très bien".encode()), {"subject": "Café", "text": "Très bien"}),
    "unknown charset": (
        letter(body="Très".encode(), Content_Type="text/plain; charset=x-odd"),
        {"text": "Très"},
    ),
    "broken headers": (
        letter("Caf\udce9", From="<@>:;", To='"', Message_ID="<[", Content_Type="text/plain; a*"),
        {"subject": "Café"},
    ),
    "html and a file": (
        letter(body=MIXED, Content_Type="multipart/mixed; boundary=b"),
        {
            "text": "**Счет**",
            "attachments": [{"filename": "reçu.pdf", "content_type": "application/pdf", "size": 5}],
        },
    ),
    "long": (letter(body=b"word\r\n" * 20_000), {"truncated": True}),
    "a person": (letter(Auto_Submitted="no"), {"automatic": False, "truncated": False}),
    "out of office": (letter(Auto_Submitted="auto-replied"), {"auto_reply": True, "bounce": False}),
    "newsletter": (letter(List_Id="<news.example.org>"), {"automatic": True, "auto_reply": False}),
    "bounce": (
        letter(Content_Type="multipart/report; report-type=delivery-status; boundary=b"),
        {"bounce": True, "automatic": True},
    ),
}


@pytest.mark.parametrize("name", READINGS)
async def test_mail_is_read_as_people_and_machines_send_it(account, name):
    raw, expected = READINGS[name]

    read = await as_read(account, raw)

    assert {field: read[field] for field in expected} == expected


async def test_each_new_mail_is_reported_once(account):
    account.receive(letter("old"))
    before, state = await arrivals(account, None)
    account.receive(twice := letter("0"), twice, *(letter(str(n)) for n in range(1, 60)))

    assert before == []
    assert (await arrivals(account, state))[0] == [str(n) for n in range(60)]


async def test_mails_without_an_id_are_told_apart(account):
    _, state = await arrivals(account, None)
    account.receive(*(letter("Order", body, Message_ID=None) for body in (b"1", b"2")))

    new, _ = await mailbox(account).poll("new_mail", state)

    assert len({occurrence.id for occurrence in new}) == 2


@pytest.mark.parametrize("dates_are_kept", [True, False])
@pytest.mark.parametrize("count", [3, 210])
async def test_renumbering_loses_and_repeats_nothing(account, count, dates_are_kept):
    old, then = [letter("old") for _ in range(count)], time.time() - 3600
    account.receive(letter("deleted"), *old, folder="Orders", at=then)
    _, state = await arrivals(account, None, "Orders")

    account.rebuild("Orders", *old, letter("during"), at=then if dates_are_kept else None)
    account.receive(letter("after"), folder="Orders")
    subjects, renumbered = await arrivals(account, state, "Orders")

    assert renumbered["validity"] != state["validity"]
    assert subjects == ["during", "after"]


async def test_a_reply_names_a_long_message_id_as_it_is(account, mail):
    outlooks = f"<AM9PR07MB7761{'A' * 40}@AM9PR07MB7761.eurprd07.prod.example.com>"
    reply = {"to": account.address, "subject": "Re: it", "text": "Yes", "in_reply_to": outlooks}

    await mailbox(account).call("send_email", **reply)

    (found,) = await mailbox(account).all_pages("search_email")
    assert (found["in_reply_to"], found["references"]) == (outlooks, [outlooks])


async def test_a_probe_greets_the_server_by_the_senders_domain(account, mail):
    await mailbox(account).tools()

    assert mail.smtp.greeted_as[-1] == "example.com"


async def test_sessions_with_one_mailbox_take_turns_past_four(account, mail):
    server = MailServer("127.0.0.1", mail.port, "none", account.address, PASSWORD)
    begun, may_end = [], asyncio.Event()

    async def session():
        async with signed_in(server) as imap:
            begun.append(await imap.folders())
            await may_end.wait()

    sessions = asyncio.gather(*(session() for _ in range(12)))
    await asyncio.to_thread(eventually, lambda: len(begun) >= 4)
    await asyncio.sleep(0.3)
    at_once = len(begun)
    may_end.set()
    await sessions

    assert (at_once, len(begun)) == (4, 12)


@pytest.mark.parametrize(
    ("says", "wait"),
    [
        ("TAG NO [ALERT] Account exceeded command or bandwidth limits. (Failure)", None),
        ("* BYE [OVERQUOTA] Account exceeded command or bandwidth limits.", None),
        ("TAG BAD Request is throttled. Suggested Backoff Time: 1500 milliseconds", 1.5),
    ],
)
async def test_a_throttled_sign_in_is_not_taken_for_a_wrong_password(settings, says, wait):
    async def throttle(reader, writer):
        writer.write(b"* OK\r\n")
        tag = (await reader.readline()).split()[0].decode()
        writer.write(f"{says.replace('TAG', tag)}\r\n".encode())
        writer.close()

    async with await asyncio.start_server(throttle, "127.0.0.1") as server:
        port = server.sockets[0].getsockname()[1]
        settings.ALLOW_PRIVATE = [f"127.0.0.1:{port}"]
        imap = {"host": "127.0.0.1", "port": port, "security": "none"}
        connector = Linked("email", {"address": "a@example.com", "imap": imap}, password=PASSWORD)
        with pytest.raises(ConnectorFault) as raised:
            await connector.poll("new_mail")

    fault = raised.value
    assert (fault.code, fault.lapsed, fault.retry_after) == ("rate_limited", False, wait)
