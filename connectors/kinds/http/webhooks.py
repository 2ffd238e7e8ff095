"""An API's webhooks: their events, and subscribing to them."""

from typing import Any

import httpx2

from connectors.events import Event
from connectors.kind import ConnectorFault, Link
from connectors.kinds.http.answers import dig
from connectors.kinds.http.binding import MEDIA, Binding, Place, fill_path
from connectors.kinds.http.exchange import Credentials
from connectors.kinds.http.sending import send
from connectors.kinds.http.settings import PLACEHOLDER, HttpSettings, Subscribing, Webhooks
from connectors.tools import arguments_schema

MAX_WEBHOOK_PAGES = 20


def events_of(webhooks: Webhooks) -> list[Event]:
    names = PLACEHOLDER.findall(webhooks.subscribe.path) if webhooks.subscribe else []
    parameters = arguments_schema({name: {"type": "string"} for name in names}, names)
    return [
        Event(name, description, "webhook", webhooks.signature, parameters)
        for name, description in webhooks.events.items()
    ]


async def subscribe(
    link: Link, event: str, parameters: dict[str, Any], url: str, secret: str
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
        made, _ = await send(link, binding.request(settings.url, {"body": body}), acts=True)
    except ConnectorFault as fault:
        fault.detail = Credentials(spellings=(url, secret)).hide(fault.detail)
        raise
    subscription = _subscription(path, made, how)
    if how.signing_field:
        subscription["secret"] = _found(made, how.signing_field)
    return subscription


async def subscriptions_to(
    link: Link, parameters: dict[str, Any], url: str
) -> list[dict[str, Any]]:
    settings: HttpSettings = link.settings
    if not (how := settings.webhooks and settings.webhooks.subscribe):
        return []
    path = fill_path(how.path, parameters)
    request, found = httpx2.Request("GET", settings.url + path), []
    for _ in range(MAX_WEBHOOK_PAGES):
        listed, response = await send(link, request, acts=False)
        found += [hook for hook in _list_in(listed) if _mentions(hook, url)]
        if not (following := response.links.get("next", {}).get("url")):
            break
        request.url = request.url.copy_with(raw_path=response.url.join(following).raw_path)
    return [_subscription(path, hook, how) for hook in found]


async def unsubscribe(link: Link, subscription: dict[str, Any]) -> None:
    request = httpx2.Request("DELETE", link.settings.url + subscription["path"])
    try:
        await send(link, request, acts=True)
    except ConnectorFault as fault:
        if fault.code != "not_found":
            raise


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
