"""Published prices, from the table that ships in genai-prices. It contacts nobody."""

from datetime import UTC, datetime
from decimal import Decimal

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelPrice, TieredPrices

from agents.providers.prices import Prices, Tier
from sayso.spend.money import nanos


def published_prices(model: str, base_url: str) -> Prices | None:
    """The price at that address or, for an unknown address such as a proxy, the maker's own."""
    listed = _find(model, base_url)
    # A name with a tag, such as deepseek-r1:8b, is of a copy that its maker does not serve.
    if listed is None and ":" not in model:
        listed = _find(model, None)
    if listed is None:
        return None
    # The table leaves a price out both where it is zero and where it is not by the token.
    if model.endswith(":free") and listed == ModelPrice():
        return Prices((Tier(0, 0, 0, 0),))
    output = Decimal(0) if "embed" in model.lower() else listed.output_mtok
    if listed.input_mtok is None or output is None:
        return None
    cache_read, cache_write = listed.cache_read_mtok, listed.cache_write_mtok
    columns = (
        listed.input_mtok,
        output,
        listed.input_mtok if cache_read is None else cache_read,
        listed.input_mtok if cache_write is None else cache_write,
    )
    steps = [column.tiers for column in columns if isinstance(column, TieredPrices)]
    starts = sorted({0, *(step.start for tiers in steps for step in tiers)})

    def tier(start: int) -> Tier:
        plain, output, read, written = (_at(column, start) for column in columns)
        return Tier(plain, output, read, written, above=start)

    return Prices(tuple(map(tier, starts)))


def _find(model: str, base_url: str | None) -> ModelPrice | None:
    try:
        _, found = get_snapshot().find_provider_model(model, None, None, base_url)
    except LookupError:
        return None
    # Some prices go by the hour. One is kept for all hours, and a limit must hold in the dearest.
    today = datetime.now(UTC)
    hourly = (found.get_prices(today.replace(hour=hour)) for hour in range(24))
    return max(hourly, key=lambda listed: _at(listed.output_mtok or Decimal(0), 0))


def _at(price: Decimal | TieredPrices, start: int) -> int:
    if isinstance(price, TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if tier.start <= start)][-1]
    return nanos(price)
