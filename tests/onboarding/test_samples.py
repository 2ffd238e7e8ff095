import pytest

from tests.onboarding.conftest import say
from tests.sales.messaging.desk import outbox, set_limits
from tests.support.pages import send, words


def listed(owner, what, **query):
    return owner.call(f"list_{what}", limit=1000, **query)["items"]


def books(owner):
    return [listed(owner, what) for what in ("clients", "orders", "stages", "customer_chats")]


def named(owner, query):
    [client] = listed(owner, "clients", query=query)
    return client


@pytest.fixture
def sampled(owner):
    owner.call("add_sample_data")
    return owner


def test_it_is_marked_and_fictional_and_added_once(owner):
    added = owner.call("add_sample_data")["added"]

    assert owner.call("add_sample_data")["added"] == {}
    clients, orders, _, chats = books(owner)
    assert [len(clients), len(orders), len(chats)] == [
        added[name] for name in ("clients", "orders", "conversations")
    ]
    assert {(c["email"].partition("@")[2], c["phone"], c["tags"][0]) for c in clients} == {
        ("example.com", "", "sample")
    }
    assert {order["fields"]["sample"] for order in orders} == {True}
    assert {chat["source"] for chat in chats} == {"sample"}


def test_adding_and_removing_it_set_nothing_off(owner, model):
    owner.call("connect_sales_platform_connector", areas=["clients"])
    owner.call("confirm_connector", connector_id="sales")
    routine, triggers = owner.publish([{"value": "{input}"}]), []
    for event in ("client_created", "stage_changed", "order_placed", "opted_out", "client_erased"):
        made = owner.call("create_trigger", routine_id=routine, source="sales", event=event)
        owner.call("set_trigger_enabled", trigger_id=made["trigger_id"], enabled=True)
        triggers.append(made["trigger_id"])

    owner.call("add_sample_data")
    assert listed(owner, "sales_changes") == []
    owner.call("remove_sample_data")

    assert [listed(owner, "trigger_events", trigger_id=id) for id in triggers] == [[]] * 5
    assert listed(owner, "sales_changes") == model.requests() == []


def test_removing_it_leaves_the_account_as_it_was(owner):
    own = owner.call("upsert_client", name="Own", email="cafe-orders@example.com", stage="lead")
    owner.call("upsert_order", client_id=own["id"], title="Own order")
    before = books(owner)
    added = owner.call("add_sample_data")["added"]
    assert len(listed(owner, "orders", client_id=own["id"])) == 1

    result = owner.call("remove_sample_data")

    assert (result["removed"], result["kept"]) == (added, {})
    assert books(owner) == before


def test_deleting_a_sample_stage_does_not_make_its_clients_the_owners(sampled):
    sampled.call("delete_stage", stage_id=listed(sampled, "stages")[0]["stage_id"])

    sampled.call("remove_sample_data")

    assert books(sampled) == [[]] * 4


def test_what_the_owner_changed_or_built_on_stays(sampled):
    owner = sampled
    edited, ordered, noted, billed, talked = (
        named(owner, name)["id"] for name in ("Cinema", "Ferries", "Lorem", "Turtle", "Unreal")
    )
    owner.call("upsert_client", id=edited, name="Real Cinema")
    owner.call("upsert_order", client_id=ordered, title="Own order")
    owner.call("add_client_note", client_id=noted, text="Own note")
    changed = listed(owner, "orders", client_id=billed)[0]
    owner.call("upsert_order", order_id=changed["id"], total=1)
    said = [{"role": "customer", "text": "Own words"}]
    owner.call("import_conversation", agent_id="assistant", client={"id": talked}, messages=said)
    own = owner.call("upsert_client", name="Own lead", stage="Lead")["id"]
    owner.call("delete_order", order_id=listed(owner, "orders", client_id=edited)[0]["id"])

    told = words(send(owner, "/samples/remove/"))

    clients, orders, stages, chats = books(owner)
    assert {each["id"] for each in clients} == {edited, ordered, noted, billed, talked, own}
    assert {each["title"] for each in orders} == {"Own order", changed["title"]}
    assert [(each["name"], each["client_count"]) for each in stages] == [
        ("Lead", 2),
        ("Trial", 1),
        ("Customer", 3),
    ]
    assert [chat["source"] for chat in chats] == ["import"]
    assert "Own note" in str(owner.call("get_client_timeline", client_id=noted))
    assert listed(owner, "clients", tag="sample") == []
    assert "5 clients, 1 order and 3 stages (Fictional Ferries," in told


def test_nothing_is_sent_to_a_sample_client_whatever_their_address(sampled):
    owner, client = sampled, named(sampled, "Cinema")["id"]
    set_limits(owner)
    owner.call("upsert_client", id=client, email="real@example.org", tags=[])

    sent = owner.call("send_message", client_id=client, text="Now")
    approved, left = (owner.call("draft_message", client_id=client, text=t) for t in "ab")
    owner.call("approve_drafts", message_ids=[approved["message_id"]])
    owner.call("remove_sample_data")
    owner.call("approve_drafts", message_ids=[left["message_id"]])

    assert sent["sent"] is False
    assert [(each["status"], each["reason"]) for each in outbox(owner)] == [
        ("suppressed", "sample")
    ] * 3


def test_templates_find_work_in_it_and_their_drafts_go_with_it(sampled, use):
    advice = say(action="message", reason="Quiet", subject="Hello", message="Come back")

    unpaid = use("unpaid-orders").fire()["output"]
    quiet = use("inactive-clients", signature=advice).fire()["output"]
    assert [row["Client"] for row in unpaid + quiet] == [
        *("Grand Placeholder Hotel", "Make-Believe Bakery"),
        *("Dummy Run Cycle Café", "Nowhere Station Kiosk", "Hypothetical Bistro"),
    ]
    assert len(outbox(sampled, status="draft")) == 5

    assert sampled.call("remove_sample_data")["kept"] == {}
    assert outbox(sampled) == sampled.inbox("outbox") == []
