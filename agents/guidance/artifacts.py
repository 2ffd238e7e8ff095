"""Reading an agent's artifacts. Get the agent with `access_subject`, which checks the grant."""

from collections.abc import Collection

from django.db.models import F, Q, QuerySet

from agents.guidance.models import Artifact, Version
from agents.guidance.shapes import SHAPES, Shape
from sayso.errors import NotFound, did_you_mean
from sayso.reviews.models import Subject
from sayso.yaml_text import as_yaml

PENDING = (Q(live=None) | ~Q(live=F("draft"))) & (Q(draft__removed=False) | Q(live__removed=False))
"""`Artifact.is_pending`, for a query."""
LISTED = PENDING | Q(draft__removed=False)
"""All but those whose removal is settled."""


def shape_of(version: Version) -> Shape:
    return SHAPES[version.kind].model_validate_json(version.content)


def artifacts_of(agent: Subject) -> QuerySet[Artifact]:
    """Also those that were removed, whose history is kept."""
    return agent.artifacts.select_related("draft", "live").order_by("key")


def by_key(agent: Subject, keys: Collection[str] | None = None) -> dict[str, Artifact]:
    found = artifacts_of(agent)
    return {each.key: each for each in (found if keys is None else found.filter(key__in=keys))}


def access_artifact(agent: Subject, key: str) -> Artifact:
    if (found := artifacts_of(agent).filter(key=key).first()) is None:
        hint = did_you_mean(key, agent.artifacts.values_list("key", flat=True)) or ""
        raise NotFound(f'The {agent} has no artifact "{key}". {hint}'.strip())
    return found


def access_version(artifact: Artifact, number: int) -> Version:
    if (found := artifact.versions.filter(number=number).first()) is None:
        raise NotFound(f'"{artifact.key}" has no revision {number}.')
    return found


def live_shapes(agent: Subject) -> dict[str, Shape]:
    """Enabled or not."""
    return {a.key: shape_of(a.in_force) for a in artifacts_of(agent) if a.in_force}


def state_of(artifact: Artifact) -> str:
    """`draft` (never live), `disabled`, `live` or `removed`. See `is_pending` for a newer draft."""
    if artifact.in_force:
        return "live" if artifact.enabled else "disabled"
    return "removed" if artifact.latest.removed else "draft"


def text_of(shape: Shape) -> str:
    """The canonical text, which reviews show. It holds nothing that a customer said."""
    fields = shape.without_transcripts().model_dump(mode="json", exclude_defaults=True)
    last = {name: fields.pop(name) for name in ("rationale", "evidence") if name in fields}
    return as_yaml({"artifact_key": shape.artifact_key, "kind": shape.kind, **fields, **last})
