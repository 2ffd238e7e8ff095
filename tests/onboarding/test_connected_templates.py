"""Each from its use, through approval, to runs that its own schedule or trigger starts."""

import json
import time

import httpx2
import pytest
from stripe import WebhookSignature

from tests.onboarding.conftest import say
from tests.routines.automation.conftest import runs_of
from tests.support.installation import eventually
from tests.support.mail import letter


def test_a_reply_is_sent_only_as_a_person_approved_it(owner, use, mailbox, relay):
    mailbox.receive(letter("Old"))
    replies = use("reply-drafts", facts="Open 9 to 5.")
    replies.listen()
    draft = say(needs_reply=True, reply="We open at 9.").encode()
    hours = letter("Hours?", draft, Message_ID="<hours@x>", Reply_To="desk@example.org")
    mailbox.receive(
        letter("Away", draft, Auto_Submitted="auto-replied"),
        hours,
        letter("Re: Own", draft),
        letter("Dropped", draft),
        letter("Thanks", say(needs_reply=False, reply="").encode()),
    )

    replies.pass_time()
    approved, rewritten, dropped = (replies.next_run("waiting") for _ in range(3))
    assert replies.next_run()["output"][0]["Sent"] == "Nothing"
    assert relay.messages == []
    assert "Send this reply to desk@example.org?" in str(owner.inbox("question"))
    replies.answer(approved, "Send it")
    replies.answer(replies.answer(rewritten, "Write my own"), "We open at 8.")
    replies.answer(dropped, "Do not reply")

    assert [(m["To"], m["Subject"], m.get_content().strip()) for m in relay.messages] == [
        ("desk@example.org", "Re: Hours?", "We open at 9."),
        ("customer@example.org", "Re: Own", "We open at 8."),
    ]
    assert relay.messages[0]["In-Reply-To"] == "<hours@x>"
    assert len(runs_of(owner)) == 4


def test_unread_mail_is_sorted_once_and_left_unread(owner, use, mailbox):
    def mail(subject, pile):
        return letter(subject, say(pile=pile, summary=f"About {subject}").encode())

    mailbox.receive(mail("Leak", "Urgent"), mail("Sale", "Can be ignored"))
    mailbox.receive(mail("Ancient", "Urgent"), at=time.time() - 20 * 86_400)
    triage = use("mail-triage", mailbox=mailbox.address)

    first = triage.fire()["output"]
    mailbox.receive(mail("Quote", "Needs a reply"))
    second, third = triage.fire()["output"], triage.fire()["output"]

    assert [(row["Pile"], row["In short"]) for row in first + second + third] == [
        ("Urgent", "About Leak"),
        ("Can be ignored", "About Sale"),
        ("Needs a reply", "About Quote"),
    ]
    assert set(triage.notices()) == {"Your mail: 2 new, 1 urgent", "Your mail: 1 new, 0 urgent"}
    with mailbox.client() as client:
        client.select()
        assert len(client.search(None, "UNSEEN")[1][0].split()) == 4


class Stripe:
    def __init__(self, owner, site):
        self.owner, self.site, self.events = owner, site, 0
        site.answers["/v1/webhook_endpoints"] = {"id": "we_1", "secret": "from-stripe"}
        owner.call("create_connector", connector_id="pay", catalog_id="stripe", url=site.url)
        owner.call("confirm_connector", connector_id="pay", secrets={"token": "a-test-token"})

    def has(self, id, **fields):
        self.site.answers[f"/v1/invoices/{id}"] = {
            "id": id,
            "number": id.upper(),
            "status": "open",
            "currency": "usd",
            "amount_remaining": 123450,
            "customer_email": "accounts@example.org",
            "hosted_invoice_url": "https://pay.example.com/1",
        } | fields

    def fails(self, trigger_id, id):
        self.events += 1
        event = {"id": f"evt_{self.events}", "type": "invoice.payment_failed"}
        body, at = json.dumps(event | {"data": {"object": {"id": id}}}), int(time.time())
        signature = WebhookSignature._compute_signature(f"{at}.{body}", "from-stripe")
        url = self.owner.call("get_trigger_url", trigger_id=trigger_id)["url"]
        headers = {"Stripe-Signature": f"t={at},v1={signature}"}
        httpx2.post(url, content=body, headers=headers, verify=False).raise_for_status()


@pytest.fixture
def stripe(owner, site):
    return Stripe(owner, site)


def test_a_failed_payment_is_chased_once_if_approved_and_still_owed(
    owner, use, stripe, mailbox, relay
):
    chase = use("failed-payment", signature="The shop")
    chase.listen()

    def failure(id, ends, **invoice):
        stripe.has(id, **invoice)
        stripe.fails(chase.id, id)
        return chase.next_run(ends)

    owed = failure("in_1", "waiting")
    assert "A payment of 1,234.50 USD failed" in str(owner.inbox("question"))
    assert relay.messages == []
    assert chase.answer(owed, "Send it")["output"][0]["Reminder"] == "Sent"
    assert failure("in_1", "succeeded")["output"] == []

    paid_meanwhile = failure("in_2", "waiting", currency="jpy")
    stripe.has("in_2", status="paid")
    assert chase.answer(paid_meanwhile, "Send it")["output"] == [
        {"Invoice": "IN_2", "Amount": "123,450 JPY", "Reminder": "Not sent"}
    ]
    chase.answer(failure("in_3", "waiting"), "Do not send")
    failure("in_4", "succeeded", status="void")
    failure("in_5", "succeeded", customer_email=None)

    [sent] = relay.messages
    assert (sent["To"], sent["Subject"]) == (
        "accounts@example.org",
        "Your payment for invoice IN_1",
    )
    assert "You can pay it here: https://pay.example.com/1" in sent.get_content()
    assert set(chase.notices()) == {
        "Invoice IN_2 is no longer owed",
        "A payment of 1,234.50 USD failed",
    }
    owner.call("delete_trigger", trigger_id=chase.id)
    eventually(lambda: stripe.site.requests[-1].method == "DELETE")


def feed(**relevance):
    items = "".join(
        f"<item><title>{name}</title><link>https://example.com/{name}</link><description>"
        f"{say(relevance=rating, summary=f'On {name}')}</description></item>"
        for name, rating in relevance.items()
    )
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


def test_a_digest_has_the_new_entries_that_matter_and_is_quiet_otherwise(use, site, model):
    site.answers["/feed"] = feed(sport=0, prices=1, law=2)
    digest = use("feed-digest", feed=f"{site.url}/feed", interests="Coffee")

    first = digest.fire()["output"]
    site.answers["/feed"] = feed(gossip=0, sport=0, prices=1, law=2)
    second = digest.fire()["output"]

    assert ([row["Title"] for row in first], second) == (["law", "prices"], [])
    assert digest.notices() == {
        "Your digest: 2 of 3 new entries": "law\nOn law\nhttps://example.com/law\n\n"
        "prices\nOn prices\nhttps://example.com/prices"
    }
    assert len(model.requests()) == 4


def test_a_page_is_polled_and_only_a_change_that_matters_is_told(owner, use, site, model):
    def show(price, matters):
        verdict = say(matters=matters, summary=f"Now {price}")
        site.answers["/prices"] = f"<title>Prices</title><p>Beans: {price} {verdict}</p>"

    site.answers["/prices"] = "<title>Prices</title><p>Beans: 10</p>"
    watch = use("page-watch", page=f"{site.url}/prices", how_often="Every 6 hours")
    watch.listen()
    show(12, True)
    watch.fire()
    show(12, False)
    watch.fire()

    assert watch.notices() == {"A page has changed: Prices": f"Now 12\n\n{site.url}/prices\n"}
    assert "-Beans: 10" in str(model.requests()[0])
    assert owner.call("get_trigger", trigger_id=watch.id)["poll_every"] == "6h"
