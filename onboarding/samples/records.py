"""Which rows are sample data, and whether one is still as it was added."""

from django.db.models import Model
from pydantic_core import to_json

from agents.conversations.models import Conversation
from onboarding.models import SampleRecord
from sales.models import Client, Note, Order, Stage
from sayso.accounts.grants import Grant, digest_of

TAG = "sample"
Row = Note | Order | Conversation | Client | Stage
EDITABLE: dict[type[Row], tuple[str, ...]] = {
    Note: ("text",),
    Order: ("external_id", "title", "total", "currency", "status", "fields", "placed_at"),
    Conversation: ("last_number",),
    Client: (
        *("name", "email", "phone", "external_id"),
        *("tags", "fields", "notes", "stage_id", "opted_out"),
    ),
    Stage: ("name",),
}
"""What a person can change in each. A model comes before those that it refers to."""


def fingerprint(row: Row, **instead: object) -> str:
    """Of a row as the database gives it."""
    values = [instead.get(name, getattr(row, name)) for name in EDITABLE[type(row)]]
    return digest_of(to_json(values).decode())


def label_of(model: type[Model]) -> str:
    return model._meta.label


def has_samples(grant: Grant) -> bool:
    return SampleRecord.of(grant).exists()
