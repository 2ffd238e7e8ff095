"""Saving clients, one or many, with all that is kept beside them. The caller holds the lock."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.utils import timezone

from sales import signals
from sales.contacts import email_key, folded, phone_key, searchable
from sales.details import merged_fields
from sales.models import Client, SearchText, Tagging
from sales.services import changes, stages
from sayso.prepared import insert_all, update_all

_SEARCHED = frozenset({"name", "email", "phone", "external_id", "tags"})
_UNIQUE = frozenset({"email", "external_id"})


class Edit:
    """Changes to one client, in memory until they are saved."""

    def __init__(self, client: Client) -> None:
        self.client, self.is_new, self.previous_stage = client, client._state.adding, client.stage
        self.changed: set[str] = set()

    def apply(self, details: Mapping[str, Any]) -> bool:
        """Returns whether anything changed."""
        client, changed = self.client, set()
        for name, value in details.items():
            if name == "fields":
                value = merged_fields(client.fields, value)
            if getattr(client, name) != value:
                setattr(client, name, value)
                changed.add(name)
        client.email_key, client.phone_key = email_key(client.email), phone_key(client.phone)
        client.quiet_since = client.last_activity_at or client.created_at
        if "opted_out" in changed:
            client.opted_out_at = timezone.now() if client.opted_out else None
        self.changed |= changed
        return bool(changed)


def save(edits: Sequence[Edit], caused_by_run: UUID | None = None, *, quietly: bool) -> None:
    new = [edit.client for edit in edits if edit.is_new]

    def changed(names: frozenset[str] | set[str]) -> list[Client]:
        return [edit.client for edit in edits if not edit.is_new and edit.changed & names]

    if len(rekeyed := changed(_UNIQUE)) > 1:
        # One may be taking the address that another gives up.
        Client.objects.filter(id__in=[c.id for c in rekeyed]).update(
            email_key=None, external_id=None
        )
    update_all([edit.client for edit in edits if not edit.is_new and edit.changed])
    insert_all(new)
    SearchText.objects.filter(client__in=(renamed := changed(_SEARCHED))).delete()
    SearchText.objects.bulk_create(
        SearchText(client_id=client.id, text=_search_text(client)) for client in new + renamed
    )
    Tagging.objects.filter(client__in=(retagged := changed({"tags"}))).delete()
    insert_all(
        [
            Tagging(account_id=client.account_id, client_id=client.id, key=folded(tag))
            for client in new + retagged
            for tag in client.tags
        ]
    )
    moves: Counter[UUID | None] = Counter()
    for edit in edits:
        moves[edit.previous_stage.id if edit.previous_stage else None] -= 1
        moves[edit.client.stage_id] += 1
        if "opted_out" in edit.changed and edit.client.opted_out:
            signals.opted_out.send(Client, client=edit.client)
        if not quietly:
            _announce(edit, caused_by_run)
    stages.count_moves(moves)


def _search_text(client: Client) -> str:
    parts = [client.name, client.email, client.phone_key, client.external_id, *client.tags]
    if client.external_id and not client.external_id.isalnum():
        parts.append(re.sub(r"\D", "", client.external_id))  # As a number is searched for.
    return " " + searchable(" ".join(filter(None, parts)))


def _announce(edit: Edit, caused_by_run: UUID | None) -> None:
    client, previous = edit.client, edit.previous_stage
    events: dict[str, dict[str, Any]] = {}
    if edit.is_new:
        events[changes.CLIENT_CREATED] = {}
    elif details := sorted(edit.changed - {"stage"}):
        events[changes.CLIENT_UPDATED] = {"changed": details}
    if client.stage != previous:
        events[changes.STAGE_CHANGED] = {
            "stage": client.stage and client.stage.name,
            "previous_stage": previous and previous.name,
        }
    if "opted_out" in edit.changed and client.opted_out:
        events[changes.OPTED_OUT] = {}
    for event, more in events.items():
        changes.record_event(client.account_id, event, changes.about(client) | more, caused_by_run)
