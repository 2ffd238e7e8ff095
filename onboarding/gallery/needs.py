"""What must be set up before a template's routine can do its work. It contacts nobody."""

from collections.abc import Iterable
from functools import cached_property

from django.conf import settings
from pydantic import Field

from agents.config import DEFAULT_ALIAS
from agents.providers.aliases import alias_blockers
from connectors import catalog
from connectors.models import Connector
from onboarding.gallery.links import address_of, candidates
from onboarding.gallery.template import LinkSpec, Template
from sales.messaging.services.channels import live_rows
from sayso.accounts.grants import Grant
from sayso.registry.shapes import Result


class Need(Result):
    name: str
    detail: str
    ready: bool
    url: str = Field(description="Where an owner sets it up.")

    @property
    def path(self) -> str:
        return self.url.removeprefix(settings.PUBLIC_URL)


class Needs:
    def __init__(self, grant: Grant) -> None:
        self._grant = grant

    def before_use(self, template: Template) -> list[Need]:
        """A feed and Sales are left out, since using the template is all that they take."""
        specs = [spec for spec in template.links.values() if spec.kind != "feed"]
        return [*self._of_account(template), *map(self._of_link, specs)]

    def after_use(self, template: Template, connectors: Iterable[Connector]) -> list[Need]:
        return [*self._of_account(template), *map(_of_connector, connectors)]

    def _of_account(self, template: Template) -> list[Need]:
        found = []
        if template.uses_a_model:
            detail = "A key from OpenAI or Anthropic, or a model server of your own"
            found.append(_need("a model", detail, self._has_model, "/models/"))
        if template.channel:
            found.append(_need("a channel", template.channel, self._has_channel, "/channels/"))
        return found

    def _of_link(self, spec: LinkSpec) -> Need:
        ready = any(row.blocker() is None for row in candidates(self._grant, spec))
        if spec.catalog_id:
            name, detail = catalog.entry(spec.catalog_id).title, "A key for your account there"
            return _need(name, detail, ready, f"/connectors/new/?catalog={spec.catalog_id}")
        return _need("a mailbox", "Its address and password", ready, "/connectors/new/?kind=email")

    @cached_property
    def _has_model(self) -> bool:
        return not alias_blockers(self._grant.account.id, [DEFAULT_ALIAS])

    @cached_property
    def _has_channel(self) -> bool:
        return live_rows().filter(account=self._grant.account).exists()


def _of_connector(row: Connector) -> Need:
    name = address_of(row)
    if name == row.slug:
        name = catalog.entry(row.catalog_id).title if row.catalog_id else row.implementation.title
    secrets = row.implementation.secrets(row.implementation.Settings(**row.settings))
    labels = " and ".join(each.label[0].lower() + each.label[1:] for each in secrets)
    detail = f"Enter its {labels}, and confirm it" if labels else "Confirm that routines may use it"
    return _need(name, detail, row.state == "connected" and not row.has_pending_change, row.path)


def _need(name: str, detail: str, ready: bool, path: str) -> Need:
    return Need(name=name, detail=f"{detail}.", ready=ready, url=settings.PUBLIC_URL + path)
