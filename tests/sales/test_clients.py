from datetime import UTC, datetime, timedelta

import pytest

from tests.sales.conftest import add, listed, names, upload


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).isoformat()


def test_an_upsert_changes_only_the_keys_given(owner):
    first = add(owner, name="One", email="One@example.com", fields={"a": 1, "b": 2, "c": 3})

    second = add(owner, email="one@EXAMPLE.com", stage="Lead", fields={"b": 5, "c": None})

    [client] = listed(owner, email="ONE@example.com")
    assert first == second
    assert (client["name"], client["stage"], client["fields"]) == ("One", "Lead", {"a": 1, "b": 5})


def test_a_phone_finds_a_client_unless_the_email_says_it_is_someone_else(owner):
    first = add(owner, name="One", phone="+44 20 7946 0001", email="one@example.com")

    assert add(owner, phone="0044 (20) 7946-0001", name="Renamed") == first
    assert add(owner, phone="+442079460001", email="two@example.com") != first
    assert owner.refusal("upsert_client", phone="+442079460001")["code"] == "conflict"


def test_two_clients_are_never_merged(owner):
    add(owner, email="one@example.com")
    add(owner, external_id="2")

    refusal = owner.refusal("upsert_client", external_id="2", email="one@example.com")

    assert refusal["message"] == "Another client has this email address."


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("cafe", ["Café Zürich"]),
        ("RICH ca", ["Café Zürich"]),
        ("ry@exa", ["Bakery 100%"]),
        ("Bakery@example.com", ["Bakery 100%"]),
        ("020 7946", ["Bakery 100%"]),
        ("wholesale", ["Café Zürich"]),
        ("%", ["Bakery 100%"]),
        ('"a" OR *', []),
        ("old name", []),
    ],
)
def test_a_search_finds_part_of_any_detail(owner, query, found):
    add(owner, id=add(owner, name="Old name"), name="Café Zürich", tags=["Wholesale"])
    add(owner, name="Bakery 100%", email="bakery@example.com", phone="020 7946 0001")

    assert names(owner, query=query) == found


@pytest.mark.parametrize("query", [{}, {"query": "shop"}, {"tag": "VIP"}, {"stage": "won"}])
def test_pages_hold_each_client_once_and_none_of_another_account(sayso, owner, query):
    details = {"tags": ["vip"], "stage": "Won", "last_activity_at": "2026-01-01"}
    add(sayso.new_owner(), name="Shop elsewhere", **details)
    ids = [add(owner, name=f"Shop {n}", **details) for n in range(5)]

    seen, cursor = [], None
    for _ in range(3):
        page = owner.call("list_clients", limit=2, cursor=cursor, **query)
        seen, cursor = seen + [each["id"] for each in page["items"]], page["next_cursor"]

    assert (sorted(seen), cursor) == (sorted(ids), None)


def test_inactivity_counts_from_the_last_message_or_order_else_creation(owner):
    add(owner, name="New")
    add(owner, name="Quiet", last_activity_at=days_ago(40))
    owner.call("upsert_order", client_id=add(owner, name="Ordered", last_activity_at=days_ago(40)))

    assert names(owner, inactive_days=30) == ["Quiet"]


def test_only_a_person_takes_an_opt_out_back(owner):
    client, key = add(owner, name="One", opted_out=True), owner.new_key("sales_write")

    assert key.refusal("upsert_client", id=client, opted_out=False)["code"] == "forbidden"
    add(owner, id=client, opted_out=False)
    assert not listed(owner)[0]["opted_out"]


def test_stages_keep_their_order_and_count(owner):
    one, _ = add(owner, name="One", stage="Lead"), add(owner, name="Two", stage="lead")
    won = owner.call("create_stage", name="Won")["stage_id"]
    owner.call("move_client", client_id=one, stage="won")
    owner.call("update_stage", stage_id=won, position=0, name="Closed")

    stages = owner.call("list_stages")["items"]
    owner.call("delete_stage", stage_id=won)

    assert [(s["name"], s["client_count"]) for s in stages] == [("Closed", 1), ("Lead", 1)]
    assert names(owner, stage="") == ["One"]
    assert "Lead" in owner.refusal("move_client", client_id=one, stage="Led")["message"]


def test_a_timeline_pages_through_notes_orders_and_stage_changes(owner):
    client = add(owner, name="One", stage="Lead")
    owner.call("upsert_order", client_id=client, external_id="7", title="Flour", total=12.5)
    owner.call("upsert_order", external_id="7", status="paid", currency="eur")
    owner.call("add_client_note", client_id=client, text="Rang back")

    first = owner.call("get_client_timeline", client_id=client, limit=2)
    rest = owner.call("get_client_timeline", client_id=client, cursor=first["next_cursor"])

    texts = [each["text"] for each in first["items"] + rest["items"]]
    assert texts == ["Rang back", "Flour, 12.50 EUR, paid", "From no stage to Lead"]


async def test_an_area_lists_its_own_operations_and_reads_are_audited(owner):
    key = owner.new_key("sales_read", "read")
    async with key.mcp("/mcp/sales/orders") as client:
        tools = {tool.name for tool in (await client.list_tools()).tools}
        await client.call_tool("list_orders", {})

    assert {"list_orders", "get_order"} <= tools
    assert not {"list_clients", "upsert_order"} & tools
    assert owner.call("list_audit_events")["items"][0]["action"] == "list_orders"


@pytest.mark.parametrize("stage", ["Common", "Rare"])
def test_a_search_a_tag_and_a_stage_combine_whether_many_or_few_pass_each(owner, stage):
    rows = [
        (f"{'Baker' if n % 2 else 'Potter'} {n}", "Rare" if n < 12 else "Common", f"group{n % 3}")
        for n in range(330)
    ]
    text = "\n".join(
        map(",".join, [("Name", "Stage", "Tags", "Customer ID"), *(row + row[:1] for row in rows)])
    )
    owner.call("import_clients", **upload(text))

    for query, tag in [("baker", ""), ("", "group1"), ("baker", "group1")]:
        found = listed(owner, query=query, tag=tag, stage=stage, limit=1000)
        assert {each["name"] for each in found} == {
            name
            for name, its, tags in rows
            if its == stage and query in name.lower() and tag in tags
        }


@pytest.mark.parametrize("query", ["baker", "baker 329"], ids=["many match", "few match"])
def test_orders_and_chats_are_found_by_their_client(owner, query):
    text = "Name,Customer ID\n" + "\n".join(f"Baker {n},C{n}" for n in range(330))
    owner.call("import_clients", **upload(text))
    for client in ({"external_id": "C329"}, {"name": "Potter", "external_id": "P"}):
        owner.call("upsert_order", client_id=add(owner, **client), title="Flour")
        said = [{"role": "customer", "text": "Hello"}]
        owner.call("import_conversation", agent_id="assistant", client=client, messages=said)
    [baker] = listed(owner, external_id="C329")

    for operation in ("list_orders", "list_customer_chats"):
        found = owner.call(operation, query=query)["items"]
        assert [each["client_id"] for each in found] == [baker["id"]]
