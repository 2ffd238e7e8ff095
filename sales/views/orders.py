"""The list of orders, and the form of one."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sales.models import Order
from sales.operations import orders as operations
from sales.operations.clients import get_client
from sales.views.clients import sales_page
from sales.views.forms import OrderForm
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import asked_for, posted, problems_shown_on
from sayso.dashboard.tables import cell_text
from sayso.registry.invoke import invoke


@sales_page
def orders(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = asked_for(request, "status")
    listed = invoke(grant, operations.list_orders, query)
    return render(request, "sales/orders.html", {"orders": listed, "statuses": Order.Status.values})


@sales_page
def edit_order(
    request: HttpRequest, grant: Grant, order_id: UUID | None = None, client_id: UUID | None = None
) -> HttpResponse:
    order = invoke(grant, operations.get_order, {"order_id": order_id}) if order_id else None
    client = invoke(grant, get_client, {"client_id": order.client_id if order else client_id})
    form = OrderForm(posted(request), initial=order.model_dump() if order else {})
    if form.is_valid():
        with problems_shown_on(form):
            ids = {"order_id": order_id, "client_id": client.id}
            invoke(grant, operations.upsert_order, form.cleaned_data | ids)
            return redirect("client", client.id)
    fields = [(name, cell_text(value)) for name, value in (order.fields if order else {}).items()]
    context = {"form": form, "order": order, "client": client, "fields": fields}
    return render(request, "sales/order.html", context)


@require_POST
@sales_page
def remove_order(request: HttpRequest, grant: Grant, order_id: UUID) -> HttpResponse:
    invoke(grant, operations.delete_order, {"order_id": order_id})
    return redirect("orders")
