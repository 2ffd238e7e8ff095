"""Finding, adding and changing clients, one at a time. Call the writes inside a transaction."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from sales.contacts import email_key
from sales.models import Client
from sales.services import changes, saving
from sayso.accounts.grants import Grant
from sayso.errors import NotFound


def access_client(grant: Grant, client_id: UUID, *, lock: bool = False) -> Client:
    if lock:
        changes.lock(grant.account.id)
    if client := Client.of(grant).select_related("stage").filter(id=client_id).first():
        return client
    raise NotFound("There is no such client.")


def find_or_create(account_id: UUID, *, name: str, email: str, external_id: str) -> Client:
    """The client with this external id, else this email; or a new one.

    Pass only what the channel vouches for, never what a visitor typed: whoever gives a client's
    address here becomes that client. With neither, the client is always new.
    """
    changes.lock(account_id)
    clients = Client.objects.filter(account=account_id)
    for column, key in {"external_id": external_id, "email_key": email_key(email)}.items():
        if key and (found := clients.filter(**{column: key}).first()):
            return found
    client = Client(account_id=account_id)
    change(client, {"name": name[:200], "email": email, "external_id": external_id or None})
    return client


def touch(client_id: UUID, at: datetime | None = None) -> None:
    """There was a message or an order. An older one than the last changes nothing."""
    at = at or timezone.now()
    earlier = Q(last_activity_at=None) | Q(last_activity_at__lt=at)
    Client.objects.filter(earlier, id=client_id).update(last_activity_at=at, quiet_since=at)


def opt_out(client: Client) -> None:
    changes.lock(client.account_id)
    client.refresh_from_db()
    change(client, {"opted_out": True})


def change(
    client: Client,
    details: Mapping[str, Any],
    caused_by_run: UUID | None = None,
    *,
    quietly: bool = False,
) -> None:
    """Save a new client, or one that was read under the lock."""
    edit = saving.Edit(client)
    edit.apply(details)
    saving.save([edit], caused_by_run, quietly=quietly)
