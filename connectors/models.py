from functools import cached_property
from typing import Any, Self

from django.conf import settings as site
from django.db import models
from pydantic_core import from_json

from connectors.events import Event
from connectors.kind import ConnectorKind, Link, Secret, connector_kind
from connectors.tools import Effect, Tool
from sayso.accounts.grants import Grant
from sayso.accounts.models import AccountRow
from sayso.database import JsonText
from sayso.errors import Problem
from sayso.outbound.secrets import decrypt
from sayso.reviews.access import hidden_slugs
from sayso.runs.journal import digest_of


def page_url(connector_id: str) -> str:
    return f"{site.PUBLIC_URL}/connectors/{connector_id}/"


def destination_of(addresses: list[str]) -> str:
    return digest_of(sorted(addresses))


class Connector(AccountRow):
    """A link to another system. Runs use only the `live_` fields, which an owner confirmed.

    An offer is stored as {"tools": {name: fields}, "events": {name: fields}}.
    """

    SEARCHED = ("slug", "kind", "catalog_id")

    slug = models.CharField(max_length=64)
    kind = models.CharField(max_length=32)
    catalog_id = models.CharField(max_length=64, blank=True)
    settings = JsonText()
    offer = JsonText(null=True, help_text="What the last probe of `settings` showed.")
    probed_at = models.DateTimeField(null=True)

    live_settings = JsonText(null=True)
    live_offer = JsonText(null=True)
    effects = JsonText(default=dict, help_text="Of each live tool, as the owner decided.")
    withheld = JsonText(default=list, help_text="Live tools that have since changed or gone.")
    confirmed_at = models.DateTimeField(null=True)
    disconnections = models.PositiveIntegerField(default=0)
    lapse = models.TextField(blank=True, help_text="Why it has to be connected again.")

    secrets = JsonText(default=dict, help_text="Encrypted, by the destination they are for.")
    version = models.PositiveIntegerField(default=0, help_text="Tells workers to read it again.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "slug"], name="one_connector_slug")
        ]

    def __str__(self) -> str:
        return f'connector "{self.slug}"'

    @classmethod
    def of(cls, grant: Grant) -> models.QuerySet[Self]:
        found, outside = super().of(grant), hidden_slugs(grant, "connector")
        return found.exclude(slug__in=outside) if outside else found

    @property
    def path(self) -> str:
        return f"/connectors/{self.slug}/"

    @property
    def about(self) -> str:
        return f"connector:{self.id}"

    @property
    def implementation(self) -> ConnectorKind:
        return connector_kind(self.kind)

    @property
    def can_authorize(self) -> bool:
        return self.implementation.can_authorize(self.implementation.Settings(**self.settings))

    @property
    def is_confirmed(self) -> bool:
        return self.live_settings is not None

    @property
    def has_pending_change(self) -> bool:
        differs = self.settings != self.live_settings or self.offer != self.live_offer
        return self.is_confirmed and differs

    @property
    def state(self) -> str:
        if not self.is_confirmed:
            return "unconfirmed"
        return "lapsed" if self.lapse else "changed" if self.withheld else "connected"

    @property
    def fingerprint(self) -> str:
        """Of all that confirming it would make live."""
        return digest_of(self.kind, self.settings, self.offer)

    def addresses(self, settings: dict[str, Any]) -> list[str]:
        return self.implementation.addresses(self.implementation.Settings(**settings))

    def destination(self, settings: dict[str, Any]) -> str:
        return destination_of(self.addresses(settings))

    def link(self, settings: dict[str, Any]) -> Link:
        """It holds only the secrets that were entered for the addresses in these settings."""
        stored = self.secrets.get(self.destination(settings))
        secrets = from_json(decrypt(stored)) if stored else {}
        return Link(self.account_id, self.slug, self.implementation.Settings(**settings), secrets)

    def missing_secrets(self, link: Link) -> list[Secret]:
        wanted = self.implementation.secrets(link.settings)
        return [each for each in wanted if each.required and each.name not in link.secrets]

    def is_usable(self, tool: str) -> bool:
        return tool in self.effects and tool not in self.withheld

    def suggested_effect(self, tool: str) -> Effect:
        """The owner's earlier choice, except that a changed tool is not taken to be a read."""
        offered, earlier = self.offer["tools"][tool], self.effects.get(tool)
        if earlier and (earlier != Effect.READ or self._is_as_confirmed(tool)):
            return Effect(earlier)
        return Effect(offered["effect"])

    def _is_as_confirmed(self, tool: str) -> bool:
        same_tool = self.offer["tools"][tool] == self.live_offer["tools"][tool]
        return same_tool and self.addresses(self.settings) == self.addresses(self.live_settings)

    @cached_property
    def tools(self) -> dict[str, Tool]:
        """As confirmed where they are usable, and otherwise as last seen."""
        probed = self.offer["tools"] if self.offer else {}
        live = self.live_offer["tools"] if self.live_offer else {}
        found = {}
        for name in live | probed:
            if self.is_usable(name) or name not in probed:
                fields = live[name] | {"effect": Effect(self.effects[name])}
            else:
                fields = probed[name] | {"effect": self.suggested_effect(name)}
            found[name] = Tool(self.slug, name, **fields)
        return found

    @cached_property
    def events(self) -> dict[str, Event]:
        offered = [offer["events"] for offer in (self.offer, self.live_offer) if offer]
        return {name: Event(name, **fields) for each in offered for name, fields in each.items()}

    def blocker(self) -> Problem | None:
        """Why nothing can be done with it now."""
        path, page = f"connectors.{self.slug}", page_url(self.slug)
        if not self.is_confirmed:
            return Problem(path, f"The {self} is not confirmed.", f"An owner can do so at {page}")
        if self.lapse:
            message = f"The connection of the {self} has lapsed. {self.lapse}"
            return Problem(path, message, f"An owner can reconnect it at {page}")
        return None

    def tool_blocker(self, tool: str) -> Problem | None:
        if (whole := self.blocker()) or self.is_usable(tool):
            return whole
        name = f"{self.slug}.{tool}"
        why = "has changed or gone since it was" if tool in self.withheld else "is not"
        hint = f"An owner can confirm the connector's tools at {page_url(self.slug)}"
        return Problem(f"tools.{name}", f'The tool "{name}" {why} confirmed.', hint)


class OAuthRecord(models.Model):
    """Tokens, or an authorization under way, for a connector at one destination."""

    connector = models.ForeignKey(Connector, models.CASCADE, related_name="oauth_records")
    destination = models.CharField(max_length=32)
    key = models.CharField(max_length=128)
    encrypted = models.TextField()
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["connector", "destination", "key"], name="one_oauth_record"
            )
        ]
