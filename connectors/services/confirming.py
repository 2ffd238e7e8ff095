"""Finding out what a connector offers, and an owner's confirming it."""

import asyncio
from collections.abc import Mapping
from typing import Any

from django.utils import timezone

from connectors.emitting import announce
from connectors.kind import ConnectorFault, Link
from connectors.models import Connector, page_url
from connectors.services import links, setup
from connectors.tools import Effect
from sayso.database import in_thread
from sayso.errors import Conflict, Invalid, did_you_mean

PROBE_TIMEOUT_S = 30


async def probe(row: Connector, link: Link, polled_event: str = "") -> dict[str, Any]:
    """The offer, as it is stored. With `polled_event`, the address must also serve that."""
    enter = f"An owner can connect it at {page_url(row.slug)}"
    try:
        async with asyncio.timeout(PROBE_TIMEOUT_S):
            if polled_event:
                await row.implementation.poll(link, polled_event, {}, None)
            return links.as_stored(link, await row.implementation.describe(link))
    except TimeoutError:
        raise Conflict(f"The {row} did not answer within {PROBE_TIMEOUT_S} seconds.") from None
    except ConnectorFault as fault:
        link.scrubber.clean_failure(fault)
        if fault.lapsed:
            await in_thread(links.report_lapsed, link, fault)
        parts = fault.message, fault.detail[:300], enter if fault.lapsed else ""
        raise Conflict(" ".join(filter(None, parts))) from None


def keep_probe(row: Connector, probed: Connector, offer: dict[str, Any]) -> None:
    """`probed` is the row as it was read before the probe."""
    if (row.id, row.settings) != (probed.id, probed.settings):
        raise Conflict(f"The {row} was changed while it was being probed. Probe it again.")
    row.offer, row.probed_at = offer, timezone.now()
    if row.settings == row.live_settings:
        links.withhold_changed(row, offer)
    links.save(row)


def require_unmoved(row: Connector, fingerprint: str | None) -> None:
    if fingerprint and fingerprint != row.fingerprint:
        raise Conflict(f"The {row} has changed since you saw it. Look at it again.")


def require_secrets(row: Connector, link: Link) -> None:
    if missing := row.missing_secrets(link):
        names = ", ".join(f"{each.label} ({each.name})" for each in missing)
        hint = f"Enter it at {page_url(row.slug)}"
        raise Invalid.at("secrets", f"The {row} needs a secret for this address: {names}.", hint)


def confirm(row: Connector, effects: Mapping[str, Effect]) -> None:
    """Make its pending settings and their offer live."""
    offered = row.offer["tools"]
    chosen = {}
    for given, effect in effects.items():
        name = given if given in offered else given.removeprefix(f"{row.slug}.")
        if name not in offered:
            message = f'The {row} has no tool "{given}".'
            hint = did_you_mean(name, offered) or "If it is new, probe the connector first."
            raise Invalid.at(f"effects.{given}", message, hint)
        chosen[name] = effect
    row.effects = {name: chosen.get(name) or row.suggested_effect(name) for name in offered}
    moves = row.is_confirmed and row.addresses(row.live_settings) != row.addresses(row.settings)
    announce(row.account_id, row.slug, links.parting_link(row) if moves else "")
    row.live_settings, row.live_offer = row.settings, row.offer
    row.withheld, row.lapse, row.confirmed_at = [], "", timezone.now()
    setup.forget_unused_secrets(row)
    links.save(row)
