"""Orders."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import Field, StringConstraints

from sales.details import ExternalId, Fields, Moment
from sales.models import Order
from sales.operations.clients import Saved
from sales.services import clients, orders
from sales.services.search import matching_orders
from sales.services.upserting import in_zone
from sales.tools import on
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Forbidden
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, SearchedPage, paginate
from sayso.registry.shapes import Request, Result

_ORDERS = on("orders")
Currency = Annotated[str, StringConstraints(to_upper=True, pattern=r"^([A-Za-z]{3})?$")]


class OrderId(Request):
    order_id: UUID


class OrderQuery(SearchedPage):
    client_id: UUID | None = None
    status: Order.Status | None = None
    placed_since: Moment | None = None


class OrderDetails(Request):
    order_id: UUID | None = Field(None, description="Without it, found by external_id, or added.")
    client_id: UUID | None = Field(None, description="Needed for a new order.")
    external_id: ExternalId = Field("", description="Another system's id for it.")
    title: str = Field("", max_length=200)
    total: float | None = Field(None, gt=-1e11, lt=1e11)
    currency: Currency = Field("", description="Such as EUR.")
    status: Order.Status = Order.Status.PLACED
    fields: Fields = Field({}, description="Only the keys given change, and null removes one.")
    placed_at: Moment | None = Field(None, description="By default, now.")


class OrderView(Result):
    id: UUID
    client_id: UUID
    client_name: str
    external_id: str | None
    title: str
    total: float | None
    currency: str
    status: str
    fields: dict[str, Any]
    placed_at: datetime

    @classmethod
    def of(cls, order: Order) -> Self:
        return cls(**orders.described(order), client_name=str(order.client))


@operation(Scope.SALES_READ, "orders list", Does.READ_CUSTOMER_DATA, surfaces=_ORDERS)
def list_orders(grant: Grant, request: OrderQuery) -> Page[OrderView]:
    """List orders, latest first."""
    rows = Order.of(grant)
    if request.client_id:
        rows = Order.objects.filter(client=clients.access_client(grant, request.client_id))
    if request.query.strip():
        rows = matching_orders(rows, request.query)
    if request.status:
        rows = rows.filter(status=request.status)
    if request.placed_since:
        rows = rows.filter(placed_at__gte=in_zone(grant, request.placed_since))
    return paginate(rows.select_related("client"), request, OrderView.of, ("-placed_at", "-id"))


@operation(Scope.SALES_READ, "orders get", Does.READ_CUSTOMER_DATA, surfaces=_ORDERS)
def get_order(grant: Grant, request: OrderId) -> OrderView:
    """Read one order."""
    return OrderView.of(orders.access_order(grant, request.order_id))


@operation(Scope.SALES_WRITE, "orders upsert", Does.REMOVE, surfaces=_ORDERS)
def upsert_order(grant: Grant, request: OrderDetails) -> Saved:
    """Add an order, or change one. Only the keys given change."""
    given = request.model_fields_set - {"order_id", "client_id"}
    details = {name: getattr(request, name) for name in given}
    if "external_id" in details:
        if grant.client_id and request.external_id:
            raise Forbidden("In a customer's chat, an order is named by order_id alone.")
        details["external_id"] = request.external_id or None
    if request.total is not None:
        details["total"] = round(Decimal(str(request.total)), 3)
    if placed_at := details.pop("placed_at", None):
        details["placed_at"] = in_zone(grant, placed_at)
    order, is_new = orders.upsert(grant, request.order_id, request.client_id, details)
    return Saved(id=order.id, created=is_new)


@operation(Scope.SALES_WRITE, "orders delete", Does.REMOVE, surfaces=_ORDERS)
def delete_order(grant: Grant, request: OrderId) -> Result:
    """Delete an order that was entered by mistake. To keep it on record, cancel it instead."""
    orders.access_order(grant, request.order_id).delete()
    return Result()
