"""Checks of what is in the database."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.models import ModelAlias, ModelProvider
from connectors.models import Connector
from sayso.accounts.models import Account
from sayso.installation import keys, tables
from sayso.installation.doctor import Finding, fault, ok, warning
from sayso.outbound.guard import BlockedAddress, resolve
from sayso.runs.leases import any_worker_is_live


def migrations() -> Finding:
    executor = MigrationExecutor(connection)
    if tables.unknown_among(tables.applied_migrations(), executor.loader):
        return fault("The database is from a newer release of Sayso.", tables.UPGRADE_OR_RESTORE)
    if pending := executor.migration_plan(executor.loader.graph.leaf_nodes()):
        fix = "Restart Sayso, which applies them. The other checks of the database need that."
        return fault(f"Migrations are pending: {len(pending)}.", fix)
    return ok(f"The database, {connection.display_name}, is up to date.")


def secrets() -> Iterator[Finding]:
    if mismatch := keys.mismatch():
        yield fault("This host has the wrong secret key.", mismatch)
    if lines := keys.unreadable():
        yield fault(f"Some secrets cannot be read: {'; '.join(lines)}.", keys.SUPPLY_THE_KEY)
    else:
        yield ok("Every stored secret can be read.")


def workers() -> Iterator[Finding]:
    fix = "Start `sayso serve` or `sayso worker`. If one is running, read its log."
    yield ok("A worker is live.") if any_worker_is_live() else fault("No worker is live.", fix)


def accounts() -> Iterator[Finding]:
    if not Account.objects.exists():
        fix = "Open the link that `sayso serve` prints, or run `sayso admin add-account`."
        yield warning("There is no account.", fix)
    for account in Account.objects.select_related("hold").order_by("name"):
        for applies, state, fix in (
            (account.suspended, "is suspended", "Staff can lift that in the staff console."),
            (account.stopped, "is stopped", "An owner can resume it under Spend."),
            (account.held, "is held after a restore", "An owner can release it under Data."),
        ):
            if applies:
                yield warning(f'The account "{account}" {state}.', fix)


def model_aliases() -> Iterator[Finding]:
    served = ModelAlias.objects.filter(alias="default").values("account_id")
    for account in Account.objects.exclude(id__in=served).order_by("name"):
        fix = 'An owner can add a model provider, and the alias "default", under Models.'
        yield warning(f'The account "{account}" has no model for its agents.', fix)
    for alias in ModelAlias.objects.select_related("account"):
        if alias.prices is None:
            fix = "An owner can enter its prices under Models; they are 0 for a free model."
            yield fault(f'The alias "{alias}" of "{alias.account}" has no price.', fix)


def private_addresses() -> Iterator[Finding]:
    used = [
        (f'The model provider "{row.slug}" of "{row.account}"', row.base_url)
        for row in ModelProvider.objects.select_related("account")
    ] + [
        (f'The connector "{row.slug}" of "{row.account}"', url)
        for row in Connector.objects.select_related("account")
        for url in (row.live_settings or {}).values()
        if isinstance(url, str) and url.startswith(("http://", "https://"))
    ]
    for user, url in used:
        if blocked := _refusal_of(url):
            yield fault(f"{user} is at a blocked address.", blocked.message)


def _refusal_of(url: str) -> BlockedAddress | None:
    """Names are not looked up, since that would contact a name server."""
    with suppress(ValueError, OSError):
        parts = urlsplit(url)
        if (host := parts.hostname or "") != "localhost":
            ip_address(host)
        try:
            asyncio.run(resolve(host, parts.port or (443 if parts.scheme == "https" else 80)))
        except BlockedAddress as blocked:
            return blocked
    return None
