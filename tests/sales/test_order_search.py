def _found(owner, query, **filters):
    return [order["title"] for order in owner.call("list_orders", query=query, **filters)["items"]]


def test_an_order_is_found_by_its_present_title_its_id_or_its_client(sayso, owner):
    client = owner.call("upsert_client", name="Corner Bakery")["id"]
    order = owner.call("upsert_order", client_id=client, title="Rye", external_id="WEB-1042")["id"]
    owner.call("upsert_order", order_id=order, title="Crème fraîche")

    for query in ("creme", "web-10 FRAÎCHE", "42", "bakery"):
        assert _found(owner, query) == ["Crème fraîche"]
    assert _found(owner, "rye") == _found(owner, "creme", status="paid") == []
    assert _found(sayso.new_owner(), "creme") == []


def test_a_word_that_hundreds_of_orders_have_also_finds_a_client_s_orders(sayso, owner):
    miller = owner.call("upsert_client", name="Spelt Mill")["id"]
    baker = owner.call("upsert_client", name="Corner Bakery")["id"]
    sayso.execute(
        f"""
        from django.db import transaction
        from sales.models import Order
        theirs = dict(account_id={owner.account_id!r}, client_id={baker!r})
        with transaction.atomic():
            for _ in range(310):
                Order.objects.create(**theirs, title="Spelt")
        """
    )
    owner.call("upsert_order", client_id=miller, title="Sacks")
    owner.call("upsert_order", client_id=baker, title="Yeast")

    assert _found(owner, "spelt", limit=3) == ["Sacks", "Spelt", "Spelt"]
