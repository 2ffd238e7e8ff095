"""Offering areas of Sales as the connector `sales`."""

from collections.abc import Collection

from connectors.models import Connector
from connectors.services import confirming, links, setup
from sales.connector import offer_of
from sales.services.changes import SOURCE
from sayso.accounts.grants import Grant
from sayso.errors import Conflict


def connect(grant: Grant, areas: Collection[str]) -> Connector:
    """They replace those chosen before, once an owner confirms it."""
    settings = {"areas": sorted(set(areas))}
    row = Connector.of(grant).select_for_update().filter(slug=SOURCE).first()
    row = row or setup.create(grant, SOURCE, SOURCE, settings)
    if row.kind != SOURCE:
        raise Conflict(f"The {row} is of the kind {row.kind}. Delete it to free the name.")
    setup.update(row, settings)
    confirming.keep_probe(row, row, links.as_stored(row.link(settings), offer_of(areas)))
    return row
