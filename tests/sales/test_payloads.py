"""A trigger on Sales is checked against what its event holds."""

import pytest

from sales.payloads import PAYLOADS
from sayso.schemas import check_value
from tests.sales.conftest import add
from tests.support.callers import routine_yaml

ON_ORDER = {"routine_id": "example", "source": "sales", "event": "order_placed"}


@pytest.mark.parametrize(
    "wrong", [{"filter": "event.order.amount > 500"}, {"input": {"sum": "{event.order.amount}"}}]
)
def test_a_misnamed_field_is_refused_with_the_real_ones(connected, wrong):
    connected.draft([{"value": "{input}"}])
    right = 'event.order.total > 500 && event.order.fields.sku.startsWith("A")'

    [problem] = connected.refusal("create_trigger", **ON_ORDER, **wrong)["problems"]

    assert "total" in problem["hint"]
    assert connected.call("create_trigger", **ON_ORDER, filter=right)["filter"] == right


def test_a_whole_event_is_refused_for_inputs_that_it_cannot_fit(connected):
    connected.draft(routine_yaml([{"value": "{input}"}], inputs={"order": {"type": "object"}}))

    assert "`inputs`" in connected.refusal("create_trigger", **ON_ORDER)["message"]
    assert connected.call("create_trigger", **ON_ORDER, input={"order": "{event.order}"})


def test_the_fields_checked_are_those_that_events_have(connected):
    client = add(connected, name="A café", email="cafe@example.com")
    add(connected, id=client, name="The café")
    order = connected.call("upsert_order", client_id=client, title="Beans")["id"]
    connected.call("upsert_order", order_id=order, status="paid")

    changes = connected.call("list_sales_changes")["items"]

    assert len({each["event"] for each in changes}) >= 4
    for each in changes:
        assert check_value(each["data"], PAYLOADS[each["event"]]) == []
        assert set(each["data"]) == set(PAYLOADS[each["event"]]["properties"])
