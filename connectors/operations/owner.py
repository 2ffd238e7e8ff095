"""What only a signed-in owner may do with a connector."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any

from django.utils import timezone
from pydantic import Field, SecretStr

from connectors.kind import AUTHORIZED
from connectors.models import Connector
from connectors.operations.shapes import ConnectorChoice, ConnectorDetail
from connectors.services import confirming, links, setup
from connectors.tools import Effect
from sayso.accounts.grants import Grant
from sayso.database import in_thread
from sayso.outbound.secrets import UnreadableSecret
from sayso.registry.operation import Does, SignedIn, operation

_REVOKE_S = 10


class ConnectorSecrets(ConnectorChoice):
    secrets: dict[str, Annotated[SecretStr, Field(max_length=16_000)]] = Field(
        {}, max_length=50, description="Those left out are kept. An empty one is removed."
    )
    fingerprint: str | None = Field(None, description="From get_connector: refuse if it has moved.")

    @property
    def revealed(self) -> dict[str, str]:
        return {name: value.get_secret_value().strip() for name, value in self.secrets.items()}


class Confirmation(ConnectorSecrets):
    effects: dict[str, Effect] = Field({}, description="By tool, in place of the suggested effect.")


async def _probe_if_needed(
    grant: Grant, request: Confirmation
) -> tuple[Connector, dict[str, Any] | None]:
    row = await in_thread(setup.access_connector, grant, request.connector_id)
    confirming.require_unmoved(row, request.fingerprint)
    link = setup.with_secrets(row, request.revealed)
    confirming.require_secrets(row, link)
    needed = row.offer is None or row.lapse or not (row.probed_at or row.is_confirmed)
    return row, await confirming.probe(row, link) if needed else None


@operation(SignedIn.OWNER, "connectors confirm", Does.SET, before=_probe_if_needed)
def confirm_connector(
    grant: Grant, request: Confirmation, probed: tuple[Connector, dict[str, Any] | None]
) -> ConnectorDetail:
    """Let runs use a connector's address and the tools that its last probe showed.

    One that was never probed is probed first.
    """
    seen, offer = probed
    row = setup.access_connector(grant, request.connector_id, lock=True)
    confirming.require_unmoved(row, seen.fingerprint)
    setup.store_secrets(row, request.revealed)
    if offer and row.offer is None:
        confirming.keep_probe(row, seen, offer)
    elif offer:
        row.probed_at = timezone.now()
    confirming.confirm(row, request.effects)
    return ConnectorDetail.of(row)


@operation(SignedIn.OWNER, "connectors secrets", Does.SET)
def set_connector_secrets(grant: Grant, request: ConnectorSecrets) -> ConnectorDetail:
    """Store secrets for a connector's present address. They are never shown or sent elsewhere."""
    row = setup.access_connector(grant, request.connector_id, lock=True)
    confirming.require_unmoved(row, request.fingerprint)
    setup.store_secrets(row, request.revealed)
    links.save(row)
    return ConnectorDetail.of(row)


async def _revoke(grant: Grant, request: ConnectorChoice) -> None:
    """A system that is down, or an unreadable secret, must not keep a connector connected."""
    row = await in_thread(setup.access_connector, grant, request.connector_id)
    with suppress(TimeoutError, UnreadableSecret):
        link = row.link(row.live_settings or row.settings)
        if AUTHORIZED in link.secrets:
            await asyncio.wait_for(row.implementation.revoke_authorization(link), _REVOKE_S)


@operation(SignedIn.OWNER, "connectors disconnect", Does.REMOVE, before=_revoke)
def disconnect_connector(grant: Grant, request: ConnectorChoice, _: None) -> ConnectorDetail:
    """Forget a connector's secrets and its confirmation. Nothing that uses it can run."""
    row = setup.access_connector(grant, request.connector_id, lock=True)
    setup.disconnect(row)
    return ConnectorDetail.of(row)
