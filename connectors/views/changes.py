"""What confirming a connector would change, for the owner to read."""

from dataclasses import dataclass
from typing import Any

from connectors.models import Connector
from sayso.yaml_text import as_yaml


@dataclass(frozen=True)
class Change:
    name: str
    description: str
    state: str
    """new, changed, gone, or empty."""
    before: str
    after: str
    effect: str = ""


def changes(row: Connector, part: str) -> list[Change]:
    """Of its "tools" or its "events". Those that differ come first."""
    live = row.live_offer[part] if row.live_offer else {}
    offered = row.offer[part] if row.offer else live
    found = []
    for name, fields in (live | offered).items():
        before, after = _text(live.get(name)), _text(offered.get(name))
        state = "gone" if not after else "new" if not before else "changed" * (before != after)
        effect = ""
        if part == "tools" and after:
            effect = row.suggested_effect(name) if row.offer else row.effects[name]
        found.append(Change(name, fields["description"], state, before, after, effect))
    return sorted(found, key=lambda change: not change.state)


def _text(fields: dict[str, Any] | None) -> str:
    if fields is None:
        return ""
    names = {"effect": "suggested_effect"}
    return as_yaml({names.get(name, name): value for name, value in fields.items() if value})
