"""HTTP APIs, from an OpenAPI document or from requests that are defined one by one."""

import asyncio
from typing import Any

import httpx2

from connectors.kind import ConnectorFault, ConnectorKind, Link, Offer, Secret, ToolUse
from connectors.kinds.http import webhooks
from connectors.kinds.http.answers import Pager
from connectors.kinds.http.binding import Binding, defined_tool
from connectors.kinds.http.exchange import exchange
from connectors.kinds.http.openapi import offer_of
from connectors.kinds.http.sending import credentials_of, send
from connectors.kinds.http.settings import HttpSettings
from connectors.tools import Effect

MAX_DOCUMENT_BYTES = 32 * 2**20


class HttpKind(ConnectorKind):
    title = "HTTP API"
    Settings = HttpSettings

    def addresses(self, settings: HttpSettings) -> list[str]:
        # A probe needs no owner, so what it requests with the secret must be confirmed too.
        return [settings.url, *([settings.url + settings.check] if settings.check else [])]

    def secrets(self, settings: HttpSettings) -> list[Secret]:
        if settings.auth.type == "basic":
            return [Secret("username", "User name"), Secret("password", "Password", required=False)]
        return [] if settings.auth.type == "none" else [Secret("token", settings.auth.label)]

    async def describe(self, link: Link) -> Offer:
        settings: HttpSettings = link.settings
        if settings.check and link.secrets:
            await _try_secret(link)
        source = settings.openapi
        if settings.openapi_url:
            request = httpx2.Request("GET", settings.openapi_url)
            fetched = await exchange(
                request, seconds=settings.timeout, max_bytes=MAX_DOCUMENT_BYTES
            )
            source = fetched.text
        documented = Offer([])
        if source is not None:
            documented = await asyncio.to_thread(offer_of, link.connector_id, source, settings)
        defined = self.known_offer(link.connector_id, settings)
        tools = {tool.name: tool for tool in (*documented.tools, *defined.tools)}
        return Offer(list(tools.values()), defined.events, documented.notes)

    def known_offer(self, connector_id: str, settings: HttpSettings) -> Offer:
        requests = settings.requests.items()
        tools = [defined_tool(connector_id, name, spec, settings) for name, spec in requests]
        return Offer(tools, webhooks.events_of(settings.webhooks) if settings.webhooks else [])

    def is_still(self, confirmed: dict[str, Any], offered: dict[str, Any]) -> bool:
        """A tool that only begins to describe its answer makes the same request as before."""
        return confirmed in (offered, offered | {"output_schema": None})

    async def call(self, link: Link, use: ToolUse) -> Any:
        base = link.settings.url
        binding = Binding.model_validate(use.tool.binding)
        arguments, pager, address = dict(use.arguments), None, None
        if binding.paging:
            pager = Pager(binding.paging, base, f"{link.account_id} {use.tool.full_name}")
            if cursor := arguments.pop("cursor", None):
                if binding.paging.cursor:
                    arguments["cursor"] = pager.open(cursor)
                else:
                    address = pager.open(cursor)
        try:
            request = binding.request(base, arguments)
        except (httpx2.InvalidURL, TypeError, UnicodeError) as error:
            message = "The arguments do not fit in a request."
            raise ConnectorFault("bad_arguments", message, str(error)) from None
        if address:
            request.url = request.url.copy_with(raw_path=address.encode())
        if binding.idempotency_header:
            request.headers[binding.idempotency_header] = use.idempotency_key
        acts = use.tool.effect != Effect.READ
        value, response = await send(link, request, acts=acts)
        try:
            return pager.page(value, response, credentials_of(link)) if pager else value
        except ConnectorFault as fault:
            fault.maybe_done = acts
            raise

    async def subscribe(
        self, link: Link, event: str, parameters: dict[str, Any], url: str, secret: str
    ) -> dict[str, Any] | None:
        return await webhooks.subscribe(link, event, parameters, url, secret)

    async def subscriptions_to(
        self, link: Link, parameters: dict[str, Any], url: str
    ) -> list[dict[str, Any]]:
        return await webhooks.subscriptions_to(link, parameters, url)

    async def unsubscribe(self, link: Link, subscription: dict[str, Any]) -> None:
        await webhooks.unsubscribe(link, subscription)


async def _try_secret(link: Link) -> None:
    try:
        await send(link, httpx2.Request("GET", link.settings.url + link.settings.check), acts=False)
    except ConnectorFault as fault:
        # Whoever probes may have written a `refusal` that takes a good answer for an error.
        if link.settings.refusal or fault.code == "bad_answer":
            fault.detail = ""
        raise
