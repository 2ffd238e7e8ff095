"""Reading JSON and YAML that someone sent, refusing what would take far more memory than text."""

import math
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails, from_json

from sayso.errors import Invalid, TooLarge

MAX_JSON_VALUES = 3_000_000
MAX_JSON_DEPTH = 200  # The parser's own.
MAX_YAML_LENGTH = 1_000_000
MAX_YAML_DEPTH = 100
_YAML_TOO_DEEP = f"This nests past the limit of {MAX_YAML_DEPTH} levels."
_MOST_MISTAKES_READ = 20_000
_LONG_EXPONENT = re.compile(rb"[eE]\+?[0-9]{3}")
_NUMBER_WITH_EXPONENT = re.compile(rb"(?<![0-9.])[0-9]++(?:\.[0-9]++)?[eE]\+?[0-9]++")


def read_json(content: bytes, what: str) -> Any:
    """`what` begins a refusal's sentence, as in "The event"."""
    if has_too_many_values(content):
        raise TooLarge(f"{what} holds more than the limit of {MAX_JSON_VALUES:,} values. Split it.")
    try:
        value = from_json(content, allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise Invalid(f"{what} nests past the limit of {MAX_JSON_DEPTH} levels.") from None
        raise Invalid(f"{what} is not JSON: {error}.") from None
    # The parser would make Infinity of these, which cannot be written as JSON again.
    if _LONG_EXPONENT.search(content):
        for number in _NUMBER_WITH_EXPONENT.finditer(_without_strings(content)):
            if math.isinf(float(number[0])):
                raise Invalid(f"{what} has a number past the limit of 1.79e308.")
    return value


def has_too_many_values(content: bytes) -> bool:
    """Without parsing it, since the three bytes of `{},` become seventy in memory."""

    def count(text: bytes) -> int:
        return text.count(b",") + text.count(b"[") + text.count(b"{")

    if len(content) <= MAX_JSON_VALUES or count(content) <= MAX_JSON_VALUES:
        return False
    return count(_without_strings(content)) > MAX_JSON_VALUES


def _without_strings(content: bytes) -> bytes:
    content = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    kept, quotes = [], 0
    for start in range(0, len(content), 2**16):
        parts = content[start : start + 2**16].split(b'"')
        kept.append(b"".join(parts[quotes % 2 :: 2]))
        quotes += len(parts) - 1
    return b"".join(kept)


def read_yaml_field(text: str, *, as_text: bool = False) -> Any:
    """What someone typed in a form. With `as_text`, `yes` and `1` stay words."""
    import yaml

    if len(text) > MAX_YAML_LENGTH:
        raise Invalid(f"This is longer than the limit of {MAX_YAML_LENGTH:,} characters.")
    depth = 0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            if isinstance(event, yaml.AliasEvent):
                raise Invalid("Write it out, without YAML aliases.")
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise Invalid(_YAML_TOO_DEEP)
        return yaml.load(text, yaml.CBaseLoader if as_text else yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError) as error:
        if "nesting depth" in str(error):  # The scanner reads ahead, and has a limit of its own.
            raise Invalid(_YAML_TOO_DEEP) from None
        raise Invalid(f"This is not valid YAML or JSON: {error}") from None


def first_mistakes(error: ValidationError, most: int) -> list[ErrorDetails]:
    """pydantic describes all of them or none, and each takes a kilobyte."""
    if (count := error.error_count()) > _MOST_MISTAKES_READ:
        hint = "Send a few items, to see what is wrong."
        raise Invalid(f"This has {count:,} mistakes, too many to list. {hint}") from None
    return error.errors(include_input=False)[:most]
