"""Orders. Call the writes inside a transaction."""

from typing import Any
from uuid import UUID

from sales import signals
from sales.details import checked_fields, merged_fields
from sales.models import Order
from sales.services import changes, clients
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Invalid, NotFound

DESCRIBED = (
    *("id", "client_id", "external_id", "title", "currency", "status", "fields", "placed_at"),
    "total",
)


def access_order(grant: Grant, order_id: UUID) -> Order:
    if order := Order.of(grant).select_related("client").filter(id=order_id).first():
        return order
    raise NotFound("There is no such order.")


def upsert(
    grant: Grant, order_id: UUID | None, client_id: UUID | None, details: dict[str, Any]
) -> tuple[Order, bool]:
    """The order, and whether it is new."""
    changes.lock(grant.account.id)
    found = access_order(grant, order_id) if order_id else None
    if external_id := details.get("external_id"):
        same = Order.objects.filter(account=grant.account, external_id=external_id).first()
        if same and found and same != found:
            raise Conflict("Another order has this external_id.")
        found = found or same
    if (client_id := client_id or (found.client_id if found else None)) is None:
        raise Invalid.at("client_id", "A new order needs a client.")
    client = clients.access_client(grant, client_id)
    if found and found.client_id != client.id:
        raise Conflict("This order, or one with this external_id, is another client's.")
    order = found or Order(account=grant.account, client=client)
    before = described(order)
    try:
        order.fields = checked_fields(merged_fields(order.fields, details.pop("fields", {})))
    except ValueError as error:
        raise Invalid.at("fields", f"{error}.") from None
    for name, value in details.items():
        setattr(order, name, value)
    if found and described(order) == before:
        return order, False
    order.save()
    clients.touch(client.id, order.placed_at)
    payload = changes.about(client) | {"order": described(order)}
    if found:
        payload["previous_status"] = before["status"]
    else:
        signals.order_placed.send(Order, client=client, order=order)
    event = changes.ORDER_UPDATED if found else changes.ORDER_PLACED
    changes.record_event(grant.account.id, event, payload, grant.run_id)
    return order, found is None


def described(order: Order) -> dict[str, Any]:
    total = None if order.total is None else float(order.total)
    return {name: getattr(order, name) for name in DESCRIBED} | {"total": total}
