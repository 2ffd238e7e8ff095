"""Changing an account's providers and aliases. Nothing here contacts a provider."""

import re
from decimal import Decimal

import httpx2

from agents.models import ModelAlias, ModelProvider
from agents.providers.claude_code import MAX_PROGRAMS
from agents.providers.endpoint import CLAUDE_CODE, DEFAULT_URLS
from agents.providers.prices import Prices, Tier
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Forbidden, Invalid, NotFound, did_you_mean
from sayso.outbound.secrets import encrypt
from sayso.spend.money import nanos

DEFAULT_MAX_IN_FLIGHT = 256
# What Anthropic and OpenAI charge for writing to their caches, as a multiple of the input price.
_CACHE_WRITE_SURCHARGE = Decimal("1.25")
# People copy the address from an example request, path and all.
_CALL_PATH = re.compile(r"/(chat/completions|responses|messages)$")


def access_provider(grant: Grant, slug: str) -> ModelProvider:
    providers = ModelProvider.of(grant)
    if provider := providers.filter(slug=slug).first():
        return provider
    hint = did_you_mean(slug, providers.values_list("slug", flat=True)) or "Add it first."
    raise NotFound(f'There is no model provider "{slug}". {hint}')


def save_provider(
    grant: Grant,
    slug: str,
    *,
    kind: str,
    base_url: str = "",
    api_key: str | None = None,
    max_in_flight: int | None = None,
) -> ModelProvider:
    """None keeps what is stored, but a key is never sent to an address it was not entered for."""
    if kind == CLAUDE_CODE and not grant.is_staff:
        raise Forbidden("Only staff may save this kind of provider: it runs a program on the host.")
    base_url = _clean_url(kind, base_url.strip())
    provider = ModelProvider.of(grant).select_for_update().filter(slug=slug).first()
    old_url = provider.endpoint.base_url if provider else None
    if provider is None:
        provider = ModelProvider(account=grant.account, slug=slug)
    if kind == CLAUDE_CODE:
        max_in_flight = min(max_in_flight or provider.max_in_flight or MAX_PROGRAMS, MAX_PROGRAMS)
    provider.kind, provider.base_url = kind, base_url
    provider.max_in_flight = max_in_flight or provider.max_in_flight or DEFAULT_MAX_IN_FLIGHT
    moved = provider.endpoint.base_url != old_url
    if api_key is not None or moved:
        provider.encrypted_key = _encrypted(api_key or "")
    provider.save()
    if moved:
        for alias in provider.aliases.filter(priced_by_owner=False):
            alias.prices = _published(alias)
            alias.save()
    return provider


def delete_provider(grant: Grant, slug: str) -> None:
    provider = access_provider(grant, slug)
    if names := sorted(provider.aliases.values_list("alias", flat=True)):
        raise Conflict(
            f'The model provider "{slug}" is used by these aliases: {", ".join(names)}. '
            "Point them at another provider, or delete them, first."
        )
    provider.delete()


def save_alias(
    grant: Grant,
    name: str,
    *,
    provider_id: str,
    model: str,
    max_output_tokens: int,
    input_price: Decimal | None = None,
    output_price: Decimal | None = None,
    text_only: bool = False,
) -> ModelAlias:
    """Prices are dollars per million tokens. Without them, the published ones are used."""
    if (input_price is None) != (output_price is None):
        absent = "input_price" if input_price is None else "output_price"
        hint = "Give both prices, or neither to use the published ones."
        raise Invalid.at(absent, f"{absent} is missing.", hint)
    provider = access_provider(grant, provider_id)
    alias = ModelAlias.of(grant).select_for_update().filter(alias=name).first()
    alias = alias or ModelAlias(account=grant.account, alias=name)
    alias.provider, alias.model, alias.max_output_tokens = provider, model, max_output_tokens
    alias.text_only = text_only
    alias.priced_by_owner = input_price is not None
    if input_price is None or output_price is None:
        alias.prices = _published(alias)
    else:
        surcharge = 1 if provider.kind == "openai_compatible" else _CACHE_WRITE_SURCHARGE
        plain, written = nanos(input_price), nanos(input_price * surcharge)
        alias.prices = Prices((Tier(plain, nanos(output_price), plain, written),))
    alias.save()
    return alias


def delete_alias(grant: Grant, name: str) -> None:
    deleted, _ = ModelAlias.of(grant).filter(alias=name).delete()
    if not deleted:
        raise NotFound(f'There is no model alias "{name}".')


def _published(alias: ModelAlias) -> Prices | None:
    from agents.providers.catalog import published_prices

    return published_prices(alias.model, alias.provider.endpoint.base_url)


def _encrypted(key: str) -> str:
    key = key.strip()
    if not re.fullmatch(r"[!-~]*", key):
        message = "The key has a space, a line break or a character that is not ASCII."
        raise Invalid.at("api_key", message, "Copy it again, with nothing around it.")
    return encrypt(key) if key else ""


def _clean_url(kind: str, text: str) -> str:
    hint = "Write the server's address, such as http://localhost:11434/v1."
    if not text:
        if kind not in (*DEFAULT_URLS, CLAUDE_CODE):
            raise Invalid.at("base_url", f"A provider of the kind {kind} needs an address.", hint)
        return ""
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    is_web = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 2**16
    if not is_web or re.search(r"\s", text):
        raise Invalid.at("base_url", "This is not an http:// or https:// address.", hint)
    if url.userinfo or "?" in text or "#" in text:
        message = "The address may not hold a password, a query or a fragment."
        raise Invalid.at("base_url", message, "Put the key in api_key, where it is encrypted.")
    cleaned = _CALL_PATH.sub("", str(url).rstrip("/"))
    # Anthropic's paths bring their own /v1.
    return cleaned.removesuffix("/v1") if kind in ("anthropic", CLAUDE_CODE) else cleaned
