"""What a coding agent may do with connectors. All of it is pending until an owner confirms it."""

import re
from contextlib import suppress
from typing import Any

from pydantic import Field, model_validator

from connectors import catalog
from connectors.models import Connector
from connectors.operations.shapes import ConnectorChoice, ConnectorDetail, ConnectorSummary
from connectors.secret_arguments import refuse_secrets
from connectors.services import authorizing, confirming, setup
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.bounded import read_json
from sayso.database import in_thread
from sayso.errors import Invalid
from sayso.registry.operation import Does, operation
from sayso.registry.paging import Page, SearchedPage, having_words, paginate
from sayso.registry.shapes import Result, Slug


class ConnectorSettings(ConnectorChoice):
    kind: Slug | None = Field(None, description="mcp, http, email or feed.")
    url: str | None = Field(None, max_length=2000, description="With no key or password in it.")
    settings: dict[str, Any] = Field(
        {}, description="Such as `openapi_url` and `auth`: see get_connector_docs. Never a secret."
    )

    @model_validator(mode="before")
    @classmethod
    def _holds_no_secret(cls, data: Any) -> Any:
        """Before unknown fields are refused, so that a `token` is told where it belongs."""
        if isinstance(data, dict):
            fields = dict(data)
            slug = str(fields.pop("connector_id", None) or fields.pop("connectorId", None))
            if isinstance(fields.get("settings"), str):
                with suppress(Invalid):
                    text = fields["settings"].encode(errors="replace")
                    fields["settings"] = read_json(text, "`settings`")
            refuse_secrets(slug if re.fullmatch(r"[\w-]{1,64}", slug) else "new", fields)
        return data

    @property
    def all_settings(self) -> dict[str, Any]:
        return self.settings | ({"url": self.url} if self.url else {})


class NewConnector(ConnectorSettings):
    catalog_id: Slug | None = Field(None, description="An entry of the catalog, in place of kind.")


class OwnerLink(Result):
    url: str


class ConnectorDeleted(Result):
    deleted: bool = True


@operation(
    Scope.AGENTS_WRITE,
    "connectors create",
    Does.ADD,
    examples=["wiki --kind mcp --url https://wiki.example.com/mcp"],
)
def create_connector(grant: Grant, request: NewConnector) -> ConnectorDetail:
    """Add a connector, contacting nobody. Never pass a secret: an owner enters those at `page_url`.

    Then call probe_connector to see its tools. No run can use it until an owner confirms it.
    """
    kind, settings = request.kind, request.all_settings
    if request.catalog_id:
        kind, preset = catalog.preset(request.catalog_id)
        settings = preset | settings
    if kind is None:
        raise Invalid.at("kind", "Give a `kind`, such as mcp, or a `catalog_id`.")
    row = setup.create(grant, request.connector_id, kind, settings, request.catalog_id or "")
    return ConnectorDetail.of(row)


@operation(Scope.AGENTS_WRITE, "connectors update", Does.REMOVE)
def update_connector(grant: Grant, request: ConnectorSettings) -> ConnectorDetail:
    """Replace a connector's settings. Runs keep to the confirmed ones until an owner confirms.

    Secrets do not follow it to another address.
    """
    row = setup.access_connector(grant, request.connector_id, lock=True)
    if request.kind not in (None, row.kind):
        raise Invalid.at("kind", "A connector's kind cannot change.", "Create another connector.")
    preset = catalog.preset(row.catalog_id)[1] if row.catalog_id else {}
    setup.update(row, preset | request.all_settings)
    return ConnectorDetail.of(row)


@operation(Scope.READ, "connectors list")
def list_connectors(grant: Grant, request: SearchedPage) -> Page[ConnectorSummary]:
    """List the account's connectors and the state of each."""
    found = Connector.of(grant).filter(having_words(request.query, Connector.SEARCHED))
    return paginate(found, request, ConnectorSummary.of, order=["slug"])


@operation(Scope.READ, "connectors get")
def get_connector(grant: Grant, request: ConnectorChoice) -> ConnectorDetail:
    """Read a connector's settings, and its tools and events with their schemas."""
    return ConnectorDetail.of(setup.access_connector(grant, request.connector_id))


@operation(Scope.AGENTS_WRITE, "connectors delete", Does.REMOVE)
def delete_connector(grant: Grant, request: ConnectorChoice) -> ConnectorDeleted:
    """Delete a connector. Once an owner has set it up, only an owner can."""
    setup.delete(grant, setup.access_connector(grant, request.connector_id, lock=True))
    return ConnectorDeleted()


@operation(Scope.AGENTS_WRITE, "connectors authorize", Does.SET)
def start_connector_authorization(grant: Grant, request: ConnectorChoice) -> OwnerLink:
    """Get a link for the owner to open, to sign in at the other system or to enter its secrets.

    When they have done so, call probe_connector.
    """
    row = setup.access_connector(grant, request.connector_id)
    return OwnerLink(url=authorizing.url_for_owner(row))


async def _probe(grant: Grant, request: ConnectorChoice) -> tuple[Connector, dict[str, Any]]:
    row = await in_thread(setup.access_connector, grant, request.connector_id)
    return row, await confirming.probe(row, row.link(row.settings))


@operation(Scope.AGENTS_WRITE, "connectors probe", Does.SET, before=_probe)
def probe_connector(
    grant: Grant, request: ConnectorChoice, probed: tuple[Connector, dict[str, Any]]
) -> ConnectorDetail:
    """Ask a connector which tools it has. It is a handshake, and no tool is called.

    Drafts can then name those tools. They run once an owner has confirmed them.
    """
    row = setup.access_connector(grant, request.connector_id, lock=True)
    confirming.keep_probe(row, *probed)
    return ConnectorDetail.of(row)
