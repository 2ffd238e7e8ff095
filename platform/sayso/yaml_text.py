"""YAML for people to read, as in the canonical texts that reviews show."""

from typing import Any

import yaml

_RULE = "---\n"


def as_yaml(value: Any) -> str:
    # The C dumper is quicker, but writes an emoji as an escape.
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=100)


def with_front_matter(fields: dict[str, Any], body: str) -> str:
    return f"{_RULE}{as_yaml(fields)}{_RULE}{body}"


def split_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Only for what `with_front_matter` wrote."""
    head, _, body = text.removeprefix(_RULE).partition(f"\n{_RULE}")
    return yaml.safe_load(head), body
