"""What calls cost, in whole nanodollars."""

from dataclasses import dataclass

from agents.providers.messages import Usage

_MILLION = 10**6


@dataclass(frozen=True, slots=True)
class Tier:
    """Nanodollars per million tokens, for a call with more than `above` tokens of input."""

    input: int
    output: int
    cache_read: int
    cache_write: int
    above: int = 0


@dataclass(frozen=True, slots=True)
class Prices:
    # In rising order of `above`, from 0.
    tiers: tuple[Tier, ...]

    def cost(self, usage: Usage) -> int:
        tier = self._reached(usage.all_input_tokens)[-1]
        return _per_million(
            usage.input_tokens * tier.input
            + usage.cache_read_tokens * tier.cache_read
            + usage.cache_write_tokens * tier.cache_write
            + usage.output_tokens * tier.output
        )

    def ceiling(self, input_tokens: int, output_tokens: int) -> int:
        """The most that a call within these sizes can cost, whatever is cached."""
        return _per_million(
            max(
                input_tokens * max(tier.input, tier.cache_read, tier.cache_write)
                + output_tokens * tier.output
                for tier in self._reached(input_tokens)
            )
        )

    def _reached(self, input_tokens: int) -> tuple[Tier, ...]:
        if len(self.tiers) == 1:
            return self.tiers
        return tuple(tier for tier in self.tiers if tier.above < max(input_tokens, 1))


def _per_million(amount: int) -> int:
    return -(-amount // _MILLION)
