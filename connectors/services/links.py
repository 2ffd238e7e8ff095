"""Confirmed connectors as runs and triggers use them, and what those find out about them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from pydantic_core import from_json, to_json, to_jsonable_python

from connectors.directory import no_such_connector
from connectors.kind import ConnectorFault, ConnectorKind, Link, Offer
from connectors.models import Connector, page_url
from connectors.tools import Tool
from sayso.database import Sql
from sayso.errors import Problem
from sayso.inbox.services import entries as inbox
from sayso.outbound.secrets import UnreadableSecret, decrypt, encrypt
from sayso.reviews.models import reference
from sayso.reviews.services.staleness import retire_stale

_VERSION = Sql("SELECT id, version FROM connectors_connector WHERE account_id = %s AND slug = %s")


class Unusable(ConnectorFault):
    """Nothing was sent, and nothing can be until an owner acts."""

    def __init__(self, problem: Problem) -> None:
        super().__init__("connector_unusable", f"{problem.message} {problem.hint or ''}".strip())


@dataclass(frozen=True)
class Confirmed:
    row: Connector
    link: Link

    def tool(self, name: str) -> Tool:
        if problem := self.row.tool_blocker(name):
            raise Unusable(problem)
        return self.row.tools[name]


_known: dict[tuple[UUID, str], tuple[Any, Confirmed]] = {}


def confirmed(account_id: UUID, connector_id: str) -> Confirmed:
    """As it is now, at the cost of one small query. Raises `Unusable`."""
    key, version = (account_id, connector_id), _VERSION.rows(account_id.hex, connector_id)
    if (known := _known.get(key)) and known[0] == version:
        return known[1]
    _known.pop(key, None)
    row = Connector.objects.filter(account_id=account_id, slug=connector_id).first()
    if row is None:
        raise Unusable(no_such_connector(connector_id))
    if problem := row.blocker():
        raise Unusable(problem)
    with _readable():
        link = row.link(row.live_settings)
    found = Confirmed(row, link)
    _known[key] = version, found
    return found


def parting_link(row: Connector) -> str:
    """Its live link, encrypted, with which triggers can still unsubscribe once it is gone."""
    destination = row.destination(row.live_settings)
    secrets = {destination: row.secrets.get(destination)}
    fields = {"slug": row.slug, "kind": row.kind, "settings": row.live_settings, "secrets": secrets}
    return encrypt(to_json(fields).decode())


def link_for(account_id: UUID, connector_id: str, parting: str) -> tuple[ConnectorKind, Link]:
    """The parting link if there is one, and otherwise the live one. Raises `Unusable`."""
    if not parting:
        found = confirmed(account_id, connector_id)
        return found.row.implementation, found.link
    with _readable():
        gone = Connector(account_id=account_id, **from_json(decrypt(parting)))
        return gone.implementation, gone.link(gone.settings)


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except UnreadableSecret as unreadable:
        raise Unusable(Problem("", unreadable.message)) from None


def save(row: Connector) -> None:
    """For a row that is locked. The inbox is kept in step with it."""
    row.version += 1
    row.save()
    vars(row).pop("tools", None)
    retire_stale(row.account, [reference("connector", row.slug)])
    matters = {
        "lapse": (f"The {row} has to be reconnected", row.blocker() if row.lapse else None),
        "tools": (f"Tools of the {row} have changed", _changed(row) if row.withheld else None),
    }
    for name, (title, problem) in matters.items():
        about = f"{row.about}:{name}"
        if problem:
            body = f"{problem.message} {problem.hint}"
            inbox.post(row.account_id, inbox.Kind.CONNECTOR, title, body, about=about, url=row.path)
        else:
            inbox.resolve(row.account_id, about)


def _changed(row: Connector) -> Problem:
    message = f"These cannot be used until they are confirmed again: {', '.join(row.withheld)}."
    return Problem("", message, f"An owner can see what changed at {page_url(row.slug)}")


@transaction.atomic
def report_lapsed(link: Link, fault: ConnectorFault) -> None:
    """Block readiness and tell the inbox, unless an owner has changed the connector since."""
    if (row := _still_live(link)) and not row.lapse:
        row.lapse = link.scrubber.clean(fault.message)
        save(row)


@transaction.atomic
def report_offer(link: Link, offer: dict[str, Any]) -> None:
    """What the system offers now. Confirmed tools that differ from it are withheld."""
    if row := _still_live(link):
        before = row.withheld, row.offer
        withhold_changed(row, offer)
        if row.settings == row.live_settings:
            row.offer, row.probed_at = offer, timezone.now()
        if before != (row.withheld, row.offer):
            save(row)


def withhold_changed(row: Connector, offer: dict[str, Any]) -> None:
    offered, is_still = offer["tools"], row.implementation.is_still
    row.withheld = [
        name
        for name, tool in row.live_offer["tools"].items()
        if name not in offered or not is_still(tool, offered[name])
    ]


def as_stored(link: Link, offer: Offer) -> dict[str, Any]:
    def by_name(things: list[Any]) -> dict[str, Any]:
        named = {each.name: asdict(each) for each in sorted(things, key=lambda each: each.name)}
        return {
            name: {key: value for key, value in fields.items() if key not in ("name", "connector")}
            for name, fields in named.items()
        }

    stored = to_jsonable_python({"tools": by_name(offer.tools), "events": by_name(offer.events)})
    if offer.notes:
        stored["notes"] = offer.notes
    return dict(link.scrubber.clean(stored))


def _still_live(link: Link) -> Connector | None:
    same = Connector.objects.filter(account_id=link.account_id, slug=link.connector_id)
    row = same.select_for_update().first()
    return row if row and row.is_confirmed and row.link(row.live_settings) == link else None
