"""The search box finds clients through the operation, so that the read is audited."""

from django.urls import reverse

from sales.operations.clients import list_clients
from sayso.accounts.grants import Grant
from sayso.dashboard.search import SHOWN, Found
from sayso.registry.invoke import invoke


def find_clients(grant: Grant, query: str) -> list[Found]:
    return [
        Found(client.title, reverse("client", args=[client.id]), client.email or client.phone)
        for client in invoke(grant, list_clients, {"query": query, "limit": SHOWN + 1}).items
    ]
