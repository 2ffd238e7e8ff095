"""Adding, changing and removing connectors. Nothing that a key does here reaches a live run."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from pydantic import ValidationError
from pydantic_core import to_json

from connectors.emitting import announce
from connectors.kind import CONNECTOR_KINDS, Link, connector_kind
from connectors.models import Connector, page_url
from connectors.services.links import parting_link, save
from sayso.accounts.grants import Grant
from sayso.bounded import first_mistakes
from sayso.errors import Conflict, Forbidden, Invalid, NotFound, Problem, did_you_mean
from sayso.outbound.secrets import UnreadableSecret, encrypt
from sayso.reviews.catalog import live_dependents
from sayso.reviews.models import reference
from sayso.schemas import format_path

_RESERVED = ("webhook", "new")
"""The source of a trigger that has no connector, and the page that adds one."""


def access_connector(grant: Grant, connector_id: str, *, lock: bool = False) -> Connector:
    rows = Connector.of(grant)
    if row := (rows.select_for_update() if lock else rows).filter(slug=connector_id).first():
        return row
    hint = did_you_mean(connector_id, rows.values_list("slug", flat=True)) or ""
    raise NotFound(f'There is no connector "{connector_id}". {hint}'.strip())


def create(
    grant: Grant, connector_id: str, kind: str, settings: dict[str, Any], catalog_id: str = ""
) -> Connector:
    if connector_id in _RESERVED:
        raise Invalid.at("connector_id", f'"{connector_id}" is reserved.', "Choose another id.")
    if kind not in CONNECTOR_KINDS:
        hint = f"Use one of: {', '.join(CONNECTOR_KINDS)}."
        raise Invalid.at("kind", f'There is no kind of connector "{kind}".', hint)
    row = Connector(account=grant.account, slug=connector_id, kind=kind, catalog_id=catalog_id)
    row.settings = _checked(kind, settings)
    try:
        with transaction.atomic():
            row.save(force_insert=True)
    except IntegrityError:
        raise Conflict(f"The {row} exists already. Change it with update_connector.") from None
    return row


def update(row: Connector, settings: dict[str, Any]) -> None:
    settings = _checked(row.kind, settings)
    if settings != row.settings:
        row.settings, row.probed_at = settings, None
        row.offer = row.live_offer if settings == row.live_settings and not row.withheld else None
        forget_unused_secrets(row)
        save(row)


def with_secrets(row: Connector, given: Mapping[str, str]) -> Link:
    """Its pending link, with these secrets over the stored ones. An empty one is removed."""
    kind = row.implementation
    try:
        link = row.link(row.settings)
    except UnreadableSecret:
        if not given:
            raise
        link = Link(row.account_id, row.slug, kind.Settings(**row.settings), {})
    for name, value in given.items():
        if why := kind.refuse_secret(link.settings, name, value):
            raise Invalid.at(f"secrets.{name}", why)
    secrets = {name: value for name, value in {**link.secrets, **given}.items() if value}
    return Link(link.account_id, link.connector_id, link.settings, secrets)


def store_secrets(row: Connector, given: Mapping[str, str]) -> None:
    """For the addresses in its pending settings. The caller saves the row."""
    if given:
        keep_secrets(row, with_secrets(row, given).secrets)


def keep_secrets(row: Connector, secrets: Mapping[str, str]) -> None:
    destination = row.destination(row.settings)
    row.secrets[destination] = encrypt(to_json(secrets).decode())
    if row.is_confirmed and destination == row.destination(row.live_settings):
        row.lapse = ""


def forget_unused_secrets(row: Connector) -> None:
    used = {row.destination(each) for each in (row.settings, row.live_settings) if each is not None}
    row.secrets = {key: value for key, value in row.secrets.items() if key in used}
    row.oauth_records.exclude(destination__in=used).delete()


def disconnect(row: Connector) -> None:
    if row.is_confirmed:
        announce(row.account_id, row.slug, parting_link(row))
    row.live_settings = row.live_offer = row.confirmed_at = None
    row.secrets, row.effects, row.withheld, row.lapse = {}, {}, [], ""
    row.disconnections += 1
    row.oauth_records.all().delete()
    save(row)


def delete(grant: Grant, row: Connector) -> None:
    if (row.is_confirmed or row.secrets) and not grant.is_owner:
        raise Forbidden(f"An owner has set up the {row}, and can delete it at {page_url(row.slug)}")
    if row.is_confirmed and (users := live_dependents(grant, [reference("connector", row.slug)])):
        raise Conflict(
            f"The {row} is used by {', '.join(users[:5])}. Change those, or disconnect it first."
        )
    disconnect(row)
    row.delete()


def _checked(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    shape = connector_kind(kind).Settings
    try:
        return shape.model_validate(settings).model_dump(mode="json", by_alias=True)
    except ValidationError as error:
        faults = first_mistakes(error, 50)
    fields = f"The settings of this kind are: {', '.join(shape.model_fields)}."
    problems = [
        Problem(
            format_path(fault["loc"], "" if fault["loc"] == ("url",) else "settings"),
            fault["msg"].removeprefix("Value error, ").rstrip(".") + ".",
            fields if fault["type"] == "extra_forbidden" and len(fault["loc"]) == 1 else None,
        )
        for fault in faults
    ]
    raise Invalid(" ".join(map(str, problems[:5])), problems)
