"""Model providers and aliases. Only a signed-in owner handles them, because they hold keys."""

import asyncio
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr

from agents.models import ModelAlias, ModelProvider
from agents.providers import services
from agents.providers.endpoint import CLAUDE_CODE, Kind
from sayso.accounts.grants import Grant
from sayso.database import in_thread
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Name, Request, Result, Slug
from sayso.spend.money import dollars

Price = Annotated[float, Field(ge=0, le=10**6, description="Dollars per million tokens.")]


class ProviderChoice(Request):
    provider_id: Slug


class ProviderSettings(ProviderChoice):
    kind: Kind
    base_url: str = Field("", max_length=400, description="Needed for openai_compatible.")
    api_key: SecretStr | None = Field(
        None, max_length=4000, description="If left out, it is kept unless the address changes."
    )
    max_in_flight: int | None = Field(
        None, ge=1, le=10_000, description="Calls at once; 256 for a new provider."
    )


class Provider(Result):
    provider_id: str
    kind: str
    base_url: str
    has_key: bool
    max_in_flight: int

    @classmethod
    def of(cls, row: ModelProvider) -> Self:
        return cls.from_row(row, provider_id=row.slug, has_key=bool(row.encrypted_key))


class ProviderModels(Result):
    models: list[str] = []
    problem: str | None = Field(default=None, description="Why the provider gave no list.")
    blocked_address: str | None = Field(
        default=None, description="What staff can pass to allow_address to solve the problem."
    )


class AliasChoice(Request):
    alias: Slug


class AliasSettings(AliasChoice):
    provider_id: Slug
    model: Name
    max_output_tokens: int = Field(4096, ge=1, le=1_000_000)
    input_price: Price | None = None
    output_price: Price | None = None
    text_only: bool = Field(False, description="For a model that has no tool calling.")


class Alias(Result):
    alias: str
    provider_id: str
    model: str
    max_output_tokens: int
    input_price: float | None
    output_price: float | None
    text_only: bool
    price_source: Literal["owner", "published", "unknown"]

    @classmethod
    def of(cls, row: ModelAlias) -> Self:
        tier = row.prices.tiers[0] if row.prices else None
        return cls.from_row(
            row,
            provider_id=row.provider.slug,
            input_price=dollars(tier.input) if tier else None,
            output_price=dollars(tier.output) if tier else None,
            price_source="owner" if row.priced_by_owner else "published" if tier else "unknown",
        )


class Deleted(Result):
    deleted: bool = True


@operation(SignedIn.OWNER, "providers save", Does.SET)
def save_model_provider(grant: Grant, request: ProviderSettings) -> Provider:
    """Add or change a model provider. It contacts nobody, and the key is never shown again."""
    provider = services.save_provider(
        grant,
        request.provider_id,
        kind=request.kind,
        base_url=request.base_url,
        api_key=None if request.api_key is None else request.api_key.get_secret_value(),
        max_in_flight=request.max_in_flight,
    )
    return Provider.of(provider)


@operation(SignedIn.OWNER, "providers list")
def list_model_providers(grant: Grant, request: PageRequest) -> Page[Provider]:
    """List the model providers, without their keys."""
    return paginate(ModelProvider.of(grant), request, Provider.of, order=["slug"])


@operation(SignedIn.OWNER, "providers delete", Does.REMOVE)
def delete_model_provider(grant: Grant, request: ProviderChoice) -> Deleted:
    """Delete a model provider and its key. It is refused while an alias uses the provider."""
    services.delete_provider(grant, request.provider_id)
    return Deleted()


async def _ask_provider(grant: Grant, request: ProviderChoice) -> ProviderModels:
    from agents.providers.connection import list_models, preload
    from agents.providers.faults import ProviderFault

    provider = await in_thread(services.access_provider, grant, request.provider_id)
    if provider.kind != CLAUDE_CODE:
        await asyncio.to_thread(preload, provider.kind)
    try:
        return ProviderModels(models=await list_models(provider.endpoint))
    except ProviderFault as fault:
        return ProviderModels(problem=fault.message, blocked_address=fault.blocked_address)


@operation(SignedIn.OWNER, "providers models", before=_ask_provider)
def list_provider_models(
    grant: Grant, request: ProviderChoice, answer: ProviderModels
) -> ProviderModels:
    """Ask a provider which models it has. This also tests its address and key, at no cost."""
    return answer


@operation(SignedIn.OWNER, "aliases save", Does.SET)
def save_model_alias(grant: Grant, request: AliasSettings) -> Alias:
    """Add or replace the alias by which agents name a model. Known models need no prices."""
    alias = services.save_alias(
        grant,
        request.alias,
        provider_id=request.provider_id,
        model=request.model,
        max_output_tokens=request.max_output_tokens,
        input_price=_exact(request.input_price),
        output_price=_exact(request.output_price),
        text_only=request.text_only,
    )
    return Alias.of(alias)


@operation(SignedIn.OWNER, "aliases list")
def list_model_aliases(grant: Grant, request: PageRequest) -> Page[Alias]:
    """List the model aliases, with their prices in dollars per million tokens."""
    rows = ModelAlias.of(grant).select_related("provider")
    return paginate(rows, request, Alias.of, order=["alias"])


@operation(SignedIn.OWNER, "aliases delete", Does.REMOVE)
def delete_model_alias(grant: Grant, request: AliasChoice) -> Deleted:
    """Delete a model alias. Agents that use it cannot run until it is added again."""
    services.delete_alias(grant, request.alias)
    return Deleted()


def _exact(price: float | None) -> Decimal | None:
    return None if price is None else Decimal(str(price))
