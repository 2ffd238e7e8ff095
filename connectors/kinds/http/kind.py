"""HTTP APIs, from an OpenAPI document or from requests that are defined one by one."""

import asyncio
from base64 import b64encode
from typing import Any
from urllib.parse import quote, quote_plus

import httpx2

from connectors.events import Event
from connectors.kind import ConnectorFault, ConnectorKind, Link, Offer, Secret, ToolUse
from connectors.kinds.http.answers import Pager, dig, read_answer
from connectors.kinds.http.binding import MEDIA, Binding, Place, defined_tool, fill_path
from connectors.kinds.http.exchange import NOBODY, Credentials, exchange
from connectors.kinds.http.openapi import offer_of
from connectors.kinds.http.settings import PLACEHOLDER, HttpSettings, Subscribing, Webhooks
from connectors.tools import Effect, arguments_schema

MAX_DOCUMENT_BYTES = 32 * 2**20
MAX_WEBHOOK_PAGES = 20
# Hiding anything shorter would garble ordinary text.
MIN_HIDDEN_LENGTH = 8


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
        return Offer(tools, _events(settings.webhooks) if settings.webhooks else [])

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
        value, response = await _send(link, request, acts=acts)
        try:
            return pager.page(value, response, _credentials(link)) if pager else value
        except ConnectorFault as fault:
            fault.maybe_done = acts
            raise

    async def subscribe(
        self, link: Link, event: str, parameters: dict[str, Any], url: str, secret: str
    ) -> dict[str, Any] | None:
        settings: HttpSettings = link.settings
        if not (how := settings.webhooks and settings.webhooks.subscribe):
            return None
        path = fill_path(how.path, parameters)
        body = _filled(how.body, {"{url}": url, "{secret}": secret, "{event}": event})
        place = Place(part="whole body", name="body", lists=settings.lists)
        binding = Binding(
            method="POST", path=path, arguments={"body": place}, media=MEDIA[how.encoding]
        )
        try:
            made, _ = await _send(link, binding.request(settings.url, {"body": body}), acts=True)
        except ConnectorFault as fault:
            fault.detail = Credentials(spellings=(url, secret)).hide(fault.detail)
            raise
        subscription = _subscription(path, made, how)
        if how.signing_field:
            subscription["secret"] = _found(made, how.signing_field)
        return subscription

    async def subscriptions_to(
        self, link: Link, parameters: dict[str, Any], url: str
    ) -> list[dict[str, Any]]:
        settings: HttpSettings = link.settings
        if not (how := settings.webhooks and settings.webhooks.subscribe):
            return []
        path = fill_path(how.path, parameters)
        request, found = httpx2.Request("GET", settings.url + path), []
        for _ in range(MAX_WEBHOOK_PAGES):
            listed, response = await _send(link, request, acts=False)
            found += [hook for hook in _list_in(listed) if _mentions(hook, url)]
            if not (following := response.links.get("next", {}).get("url")):
                break
            request.url = request.url.copy_with(raw_path=response.url.join(following).raw_path)
        return [_subscription(path, hook, how) for hook in found]

    async def unsubscribe(self, link: Link, subscription: dict[str, Any]) -> None:
        request = httpx2.Request("DELETE", link.settings.url + subscription["path"])
        try:
            await _send(link, request, acts=True)
        except ConnectorFault as fault:
            if fault.code != "not_found":
                raise


async def _try_secret(link: Link) -> None:
    try:
        await _send(
            link, httpx2.Request("GET", link.settings.url + link.settings.check), acts=False
        )
    except ConnectorFault as fault:
        # Whoever probes may have written a `refusal` that takes a good answer for an error.
        if link.settings.refusal or fault.code == "bad_answer":
            fault.detail = ""
        raise


async def _send(link: Link, request: httpx2.Request, *, acts: bool) -> tuple[Any, httpx2.Response]:
    settings: HttpSettings = link.settings
    credentials = _credentials(link)
    request.headers.setdefault("Accept", "application/json, */*;q=0.5")
    request.headers.update(settings.headers)
    response = await exchange(request, credentials, seconds=settings.timeout, acts=acts)
    return read_answer(response, credentials, settings.refusal, acts), response


def _credentials(link: Link) -> Credentials:
    auth = link.settings.auth
    if auth.type == "none":
        return NOBODY
    if auth.type == "basic":
        user, password = link.secrets.get("username", ""), link.secrets.get("password", "")
        secret = b64encode(f"{user}:{password}".encode()).decode() if user else ""
        spellings = [secret, password or user]
    else:
        secret = link.secrets.get("token", "").strip()
        spellings = [secret, quote(secret, safe=""), quote_plus(secret)]
    if not secret or not (secret.isascii() and secret.isprintable()):
        message = "The connector's secret is missing, or is not one line of ASCII. Enter it again."
        raise ConnectorFault("lapsed", message, lapsed=True)
    hidden = tuple(text for text in dict.fromkeys(spellings) if len(text) >= MIN_HIDDEN_LENGTH)
    if auth.type == "query":
        return Credentials(query={auth.name: secret}, spellings=hidden)
    if auth.type == "header":
        return Credentials({auth.name: auth.prefix + secret}, spellings=hidden)
    return Credentials({"Authorization": f"{auth.type.title()} {secret}"}, spellings=hidden)


def _events(webhooks: Webhooks) -> list[Event]:
    names = PLACEHOLDER.findall(webhooks.subscribe.path) if webhooks.subscribe else []
    parameters = arguments_schema({name: {"type": "string"} for name in names}, names)
    return [
        Event(name, description, "webhook", webhooks.signature, parameters)
        for name, description in webhooks.events.items()
    ]


def _filled(template: Any, values: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(part, values) for key, part in template.items()}
    if isinstance(template, list):
        return [_filled(part, values) for part in template]
    return values.get(template, template)


def _subscription(path: str, hook: Any, how: Subscribing) -> dict[str, Any]:
    return {"path": path + fill_path("/{id}", {"id": _found(hook, how.id_field)})}


def _list_in(answer: Any) -> list[Any]:
    parts = answer.values() if isinstance(answer, dict) else [answer]
    if not (lists := [part for part in parts if isinstance(part, list)]):
        raise ConnectorFault("bad_answer", "The API does not list its webhooks.")
    return [item for each in lists for item in each]


def _mentions(value: Any, url: str) -> bool:
    if isinstance(value, dict):
        return any(_mentions(part, url) for part in value.values())
    return bool(value == url)


def _found(answer: Any, path: str) -> Any:
    if (value := dig(answer, path)) in (None, ""):
        message = f'The answer to the subscription has no "{path}". Remove the webhook by hand.'
        raise ConnectorFault("bad_answer", message, maybe_done=True)
    return value
