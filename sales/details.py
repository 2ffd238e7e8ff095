"""What can be said about a client, by a caller or by a row of a file."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, AliasChoices, Field, StringConstraints
from pydantic_core import to_json

from sales.contacts import folded, is_email
from sayso.registry.shapes import Request

MAX_FIELDS, MAX_FIELD_BYTES, MAX_TAGS = 200, 64_000, 50
LONGEST = {
    "name": 200,
    "email": 254,
    "phone": 64,
    "external_id": 200,
    "stage": 200,
    "notes": 50_000,
}
LONGEST_TAG = 100


def _text(longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, max_length=longest)


def checked_email(email: str) -> str:
    if email and not is_email(email):
        raise ValueError("This is not one email address")
    return email


def checked_tags(tags: list[str]) -> list[str]:
    distinct = list({folded(tag): tag for tag in tags if tag}.values())
    if len(distinct) > MAX_TAGS or any(len(tag) > LONGEST_TAG for tag in distinct):
        raise ValueError(f"A client has at most {MAX_TAGS} tags of {LONGEST_TAG} characters each")
    if any("," in tag or ";" in tag for tag in distinct):
        raise ValueError("A tag holds no comma or semicolon, since those separate tags in a file")
    return distinct


def checked_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if len(fields) > MAX_FIELDS or len(to_json(fields)) > MAX_FIELD_BYTES:
        raise ValueError(
            f"There are at most {MAX_FIELDS} fields, of {MAX_FIELD_BYTES:,} bytes in all"
        )
    if any(not name or name != name.strip() for name in fields):
        raise ValueError("A field needs a name, with no space around it")
    return fields


def merged_fields(fields: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Only the keys given change, and null removes one."""
    return {name: value for name, value in (fields | given).items() if value is not None}


def checked_time(when: datetime) -> datetime:
    if not 1900 <= when.year < 3000:
        raise ValueError("The year must be from 1900 to 2999")
    return when


Fields = Annotated[dict[str, Any], AfterValidator(checked_fields)]
Moment = Annotated[datetime, AfterValidator(checked_time)]
"""With no offset, it is in the account's zone."""
StageName = Annotated[str, _text(LONGEST["stage"])]
ExternalId = Annotated[str, _text(LONGEST["external_id"])]


class ClientDetails(Request):
    model_config = {"coerce_numbers_to_str": True}

    id: UUID | None = Field(
        None,
        validation_alias=AliasChoices("id", "client_id", "clientId"),
        description="Without it, the client is found by external_id, email or phone, or added.",
    )
    name: Annotated[str, _text(LONGEST["name"])] | None = None
    email: Annotated[str, _text(LONGEST["email"]), AfterValidator(checked_email)] | None = None
    phone: Annotated[str, _text(LONGEST["phone"])] | None = None
    external_id: ExternalId | None = Field(None, description="Another system's id for them.")
    stage: StageName | None = Field(None, description="A name. A new one is added to the pipeline.")
    tags: Annotated[list[Annotated[str, _text(LONGEST_TAG)]], AfterValidator(checked_tags)] = []
    fields: Fields = Field({}, description="Only the keys given change, and null removes one.")
    notes: Annotated[str, _text(LONGEST["notes"])] | None = None
    last_activity_at: Moment | None = None
    opted_out: bool = Field(False, description="Only a signed-in person can take an opt-out back.")

    def given(self) -> dict[str, Any]:
        """Null or empty text clears a detail."""
        details = {
            name: getattr(self, name)
            for name in type(self).model_fields
            if name in self.model_fields_set
        }
        for name in details.keys() & {"name", "email", "phone", "notes"}:
            details[name] = details[name] or ""
        for name in details.keys() & {"external_id", "stage"}:
            details[name] = details[name] or None
        return details
