"""Removing the sample data. What a person has changed or built on is theirs, and stays."""

from collections import Counter
from dataclasses import dataclass, field
from uuid import UUID

from django.db.models import ForeignObjectRel

from agents.conversations.models import Conversation, Message
from onboarding.models import SampleRecord
from onboarding.samples.records import EDITABLE, TAG, Row, fingerprint, label_of
from sales import signals
from sales.messaging.models import Outgoing
from sales.messaging.services.outbox import close_all
from sales.models import (
    Change,
    Client,
    OrderIndex,
    OrderText,
    SearchIndex,
    SearchText,
    Stage,
    Tagging,
)
from sales.services import changes, clients, stages
from sayso.accounts.grants import Grant

_PARTS = (Message, OrderText, OrderIndex, SearchText, SearchIndex, Tagging)
"""These rows are part of the one that they refer to."""


@dataclass
class Removal:
    removed: Counter[type[Row]] = field(default_factory=Counter)
    kept: list[Row] = field(default_factory=list)


def remove_samples(grant: Grant) -> Removal:
    """Like adding, it records no event."""
    changes.lock(grant.account.id)
    records, removal = SampleRecord.of(grant), Removal()
    stage_ids = list(records.filter(model=label_of(Stage)).values_list("row_id", flat=True))
    deleted_stages = set(stage_ids) - set(Stage.of(grant).values_list("id", flat=True))
    for model in EDITABLE:
        digests = dict(records.filter(model=label_of(model)).values_list("row_id", "digest"))
        for row in model.of(grant).filter(id__in=digests).select_for_update():
            if _is_edited(row, digests[row.id], deleted_stages) or _is_built_on(row):
                _hand_over(row)
                removal.kept.append(row)
            else:
                _delete(grant, row)
                removal.removed[model] += 1
    records.delete()
    return removal


def _is_edited(row: Row, digest: str, deleted_stages: set[UUID]) -> bool:
    """Losing their stage, when that was deleted, is no edit of a client."""
    if isinstance(row, Client) and row.stage_id is None and deleted_stages:
        return all(fingerprint(row, stage_id=id) != digest for id in deleted_stages)
    return fingerprint(row) != digest


def _is_built_on(row: Row) -> bool:
    """Whether anything that is left refers to it, in any table."""
    for relation in row._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.related_model not in _PARTS:
            others = relation.field.model._default_manager.filter(**{relation.field.name: row})
            if relation.related_model is Outgoing:
                others = others.filter(by_person=True)  # A routine's drafts go with the client.
            if others.exists():
                return True
    return isinstance(row, Client) and Conversation.objects.filter(client_id=row.id).exists()


def _hand_over(row: Row) -> None:
    if isinstance(row, Client):
        # They were written about fiction, and the client may have a real address by now.
        unsent = Outgoing.objects.filter(client=row, is_outreach=True, status__in=Outgoing.UNSENT)
        close_all(row.account_id, unsent, "sample")
        tags = [tag for tag in row.tags if tag != TAG]
        clients.change(row, {"is_sample": False, "tags": tags}, quietly=True)


def _delete(grant: Grant, row: Row) -> None:
    if isinstance(row, Stage):
        stages.delete(grant, row.id)
        return
    if isinstance(row, Client):
        signals.client_erased.send(Client, client=row, conversation_ids=[])
        Change.objects.filter(client_id=row.id).delete()
        stages.count_moves({row.stage_id: -1})
    row.delete()
