"""The connectors that a template uses: finding one by its address, or staging a new one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from connectors import catalog
from connectors.kind import connector_kind
from connectors.models import Connector
from connectors.secret_arguments import refuse_secrets
from connectors.services import confirming, links, setup
from onboarding.gallery.template import LinkSpec
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Conflict, Invalid

_ADDRESS_SETTINGS = {"email": "address", "feed": "url"}
_NEW_MAILBOX = "gmail"


@dataclass(frozen=True)
class NewLink:
    """A connector that is not saved yet, with what it offers."""

    row: Connector
    offer: dict[str, Any]
    was_probed: bool


def candidates(grant: Grant, spec: LinkSpec) -> list[Connector]:
    """The account's connectors that could serve, confirmed ones first."""
    which = {"kind": spec.kind} if spec.kind else {"catalog_id": spec.catalog_id}
    rows = Connector.of(grant).filter(**which).order_by("slug")
    return sorted(filter(address_of, rows), key=lambda row: not row.is_confirmed)


def address_of(row: Connector) -> str:
    """What a person knows it by."""
    setting = _ADDRESS_SETTINGS.get(row.kind)
    return str(row.settings.get(setting) or "") if setting else row.slug


def free_name(wanted: str, taken: set[str]) -> str:
    names = (f"{wanted}-{number}" for number in range(2, len(taken) + 3))
    return wanted if wanted not in taken else next(name for name in names if name not in taken)


async def resolve(
    grant: Grant, name: str, spec: LinkSpec, answers: Mapping[str, Any]
) -> Connector | NewLink:
    """Only a feed or a page is contacted: the others need a secret, which an owner enters later."""
    row = await in_thread(_find_or_plan, grant, name, spec, answers)
    if row.offer is not None:
        return row
    grant.require(Scope.AGENTS_WRITE, "Adding the connector that this template needs")
    link, kind = row.link(row.settings), row.implementation
    if spec.tries:
        try:
            return NewLink(row, await confirming.probe(row, link, spec.tries), was_probed=True)
        except Conflict as refusal:
            raise Invalid.at(f"answers.{name}", refusal.message) from None
    offer = links.as_stored(link, kind.known_offer(row.slug, link.settings))
    return NewLink(row, offer, was_probed=False)


def stage(grant: Grant, new: NewLink) -> Connector:
    """Save it as pending. It may exist already, if nobody had probed it."""
    planned = new.row
    if planned._state.adding:
        planned = setup.create(
            grant, planned.slug, planned.kind, planned.settings, planned.catalog_id
        )
    row = setup.access_connector(grant, planned.slug, lock=True)
    confirming.keep_probe(row, planned, new.offer)
    if not new.was_probed:
        row.probed_at = None  # So confirming it tries the secret first.
        row.save(update_fields=["probed_at"])
    return row


def _find_or_plan(grant: Grant, name: str, spec: LinkSpec, answers: Mapping[str, Any]) -> Connector:
    answer = answers[name].strip()
    for row in candidates(grant, spec):
        address = address_of(row)
        if answer in (row.slug, address) or (row.kind == "email" and answer.lower() == address):
            return row
    servers = _mail_servers(name, answers) if spec.kind == "email" else {}
    catalog_id = _NEW_MAILBOX if spec.kind == "email" and not servers else spec.catalog_id
    kind, settings = catalog.preset(catalog_id) if catalog_id else (str(spec.kind), servers)
    if spec.kind == "feed" and "://" not in answer:
        answer = f"https://{answer}"
    if spec.kind:
        settings[_ADDRESS_SETTINGS[spec.kind]] = answer
    slug = free_name(name, set(Connector.of(grant).values_list("slug", flat=True)))
    try:
        if spec.kind == "feed":
            refuse_secrets(slug, settings)
        checked = connector_kind(kind).Settings(**settings).model_dump(mode="json", by_alias=True)
    except (ValueError, Invalid):
        example = "owner@example.com" if kind == "email" else "https://example.com/news"
        message = f"Give one address, such as {example}, with no password or key in it."
        raise Invalid.at(f"answers.{name}", message) from None
    return Connector(
        account=grant.account, slug=slug, kind=kind, catalog_id=catalog_id, settings=checked
    )


def _mail_servers(name: str, answers: Mapping[str, Any]) -> dict[str, Any]:
    """One that is left out is taken to be the same as the other."""
    imap, smtp = answers[f"{name}_imap"], answers[f"{name}_smtp"]
    return {"imap": {"host": imap or smtp}, "smtp": {"host": smtp or imap}} if imap or smtp else {}
