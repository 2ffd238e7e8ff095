"""Each from its use, through approval, to runs that its own schedule or trigger starts."""

from tests.onboarding.conftest import days_ago, say
from tests.sales.messaging.desk import Visitor, open_channel, outbox


def add_client(owner, name, **details):
    return owner.call("upsert_client", name=name, **details)["id"]


def add_order(owner, client, days, total, status="paid", currency="EUR", **more):
    details = {"total": total, "status": status, "currency": currency, **more}
    owner.call("upsert_order", client_id=client, placed_at=days_ago(days), **details)


def test_the_weekly_report_compares_two_weeks_and_keeps_currencies_apart(owner, model, use):
    report = use("weekly-report")
    assert report.fire()["output"][0] == {
        "Measure": "Orders",
        "This week": "0",
        "Week before": "0",
        "Change": "",
    }
    cafe, hotel = add_client(owner, "Cafe", stage="Customer"), add_client(owner, "Hotel")
    add_order(owner, cafe, 1, 1000)
    add_order(owner, hotel, 6.9, 500, "placed")
    add_order(owner, hotel, 2, 9000, currency="JPY")
    add_order(owner, hotel, 3, 700, "refunded")
    add_order(owner, hotel, 7.1, 1200)
    add_order(owner, cafe, 20, 30, "placed")
    add_order(owner, cafe, 40, 4, "placed")

    rows = report.fire()["output"]

    assert [list(row.values()) for row in rows if row["Measure"] != "New clients"] == [
        ["Sales", "1,500.00 EUR", "1,200.00 EUR", "+25%"],
        ["Sales", "9,000.00 JPY", "0.00 JPY", ""],
        ["Orders", "3", "1", "+200%"],
        ["Clients who ordered", "2", "1", "+100%"],
        ["Cancelled or refunded", "1", "0", ""],
        ["Best client", "Cafe", "Hotel", ""],
        ["Unpaid, from the last 30 days", "530.00 EUR", "", ""],
        ["Pipeline: Customer", "1", "", ""],
    ]
    assert "Weekly report: sales of 1,500.00 EUR + 9,000.00 JPY" in report.notices()
    assert model.requests() == []


def test_inactive_clients_get_advice_and_a_draft_once_and_the_rest_wait_their_turn(
    owner, model, use
):
    def quiet(name, days, action, **more):
        advice = say(action=action, reason=f"Because {name}", subject="Hello", message="Come back")
        add_client(owner, name, last_activity_at=days_ago(days), notes=advice, **more)

    quiet("Active", 40, "call")
    quiet("Writable", 50, "message")
    quiet("Valued", 51, "call", phone="+1 202 555 0100")
    quiet("Opted out", 52, "message", opted_out=True)
    for number in range(23):
        quiet(f"Old {number}", 100 + number, "leave")
    routine = use("inactive-clients", days=45, signature="The {input} shop")

    first, second, third = (routine.fire()["output"] for _ in range(3))

    assert [list(row.values()) for row in first[:2]] == [
        ["Valued", "Call", "Because Valued", "+1 202 555 0100"],
        ["Writable", "Approve the draft", "Because Writable", ""],
    ]
    assert (len(first), [row["Client"] for row in second], third) == (24, ["Old 22"], [])
    assert [(m["client"], m["status"], m["text"]) for m in outbox(owner)] == [
        ("Writable", "draft", "Come back")
    ]
    assert len(owner.inbox("notice")) == 2
    assert len(model.requests()) == 25
    assert 'signed "The {input} shop"' in model.requests()[0]["body"]["messages"][-1]["content"]


def test_an_unpaid_order_gets_one_draft_however_often_it_is_seen(owner, use):
    cafe = add_client(owner, "Cafe")
    add_order(owner, cafe, 20, 1234.5, "placed", title="Beans")
    add_order(owner, cafe, 20, 10, "paid")
    add_order(owner, cafe, 13, 10, "placed")
    routine = use("unpaid-orders")

    first, second = routine.fire()["output"], routine.fire()["output"]

    assert ([(row["Order"], row["Days"]) for row in first], second) == ([("Beans", 20)], [])
    [draft] = outbox(owner)
    assert draft["status"] == "draft"
    assert "payment of 1,234.50 EUR for Beans" in draft["text"]


def test_a_first_message_is_rated_and_filed_and_only_a_hot_lead_is_announced(owner, use):
    channel, triage = open_channel(owner), use("lead-triage", good_lead="Offices")

    for rating in ("hot", "cold", "not_a_lead"):
        Visitor(channel).says(say(rating=rating, reason=f"So {rating}.", next_step="Quote."))
        assert triage.next_run()["output"][0]["Rating"] == rating

    spam, cold, hot = owner.call("list_clients")["items"]
    assert [(each["stage"], each["fields"]) for each in (hot, cold, spam)] == [
        ("Lead", {"lead_rating": "hot"}),
        ("Lead", {"lead_rating": "cold"}),
        (None, {}),
    ]
    timeline = owner.call("get_client_timeline", client_id=hot["id"])
    assert "A hot lead. So hot. Next: Quote." in str(timeline)
    assert list(triage.notices()) == ["A hot lead: a visitor"]
