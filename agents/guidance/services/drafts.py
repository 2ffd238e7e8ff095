"""Saving drafts of artifacts, any number in a few queries. Nothing here changes what is live."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from django.db.models import OuterRef, Subquery

from agents.guidance.artifacts import by_key, shape_of
from agents.guidance.models import Artifact, Version
from agents.guidance.shapes import Shape
from sayso.accounts.grants import Grant
from sayso.errors import Invalid, NotFound, TooLarge
from sayso.reviews.models import Review, Subject
from sayso.reviews.services.drafts import lock_configuration
from sayso.reviews.services.staleness import retire_stale

MAX_ARTIFACTS = 5000


def save_drafts(
    grant: Grant, agent: Subject, shapes: Sequence[Shape] = (), remove: Collection[str] = ()
) -> dict[str, Artifact]:
    """Draft these, and the removal of those keys. A draft that says the same already is kept."""
    lock_configuration(grant)
    keys = [*(shape.artifact_key for shape in shapes), *remove]
    if len(set(keys)) < len(keys):
        raise Invalid("An artifact_key is given twice. Give each once.")
    if problems := [
        replace(problem, path=f"{shape.artifact_key}.{problem.path}")
        for shape in shapes
        for problem in shape.problems()
    ]:
        raise Invalid(f"Nothing was saved. {problems[0]}", problems)
    known = by_key(agent, keys)
    if unknown := set(remove) - known.keys():
        raise NotFound(f'The {agent} has no artifact "{min(unknown)}" to remove.')
    new = [Artifact(account=grant.account, agent=agent, key=k) for k in keys if k not in known]
    if new and len(new) + agent.artifacts.exclude(draft__removed=True).count() > MAX_ARTIFACTS:
        raise TooLarge(f"An agent can have {MAX_ARTIFACTS:,} artifacts. Remove some first.")
    known |= {artifact.key: artifact for artifact in Artifact.objects.bulk_create(new)}

    withdrawn = [shape_of(known[key].latest) for key in remove]
    versions = []
    for shape, removed in [*((s, False) for s in shapes), *((s, True) for s in withdrawn)]:
        artifact, content = known[shape.artifact_key], shape.model_dump_json(exclude_defaults=True)
        last = artifact.draft
        if not last or (last.kind, last.content, last.removed) != (shape.kind, content, removed):
            version = Version(
                artifact=artifact,
                number=last.number + 1 if last else 1,
                kind=shape.kind,
                removed=removed,
                author=grant.actor,
                label=shape.label,
                content=content,
            )
            versions.append(version)
    for version in Version.objects.bulk_create(versions):
        version.artifact.draft = version
    newest = Version.objects.filter(artifact=OuterRef("id")).order_by("-number").values("id")[:1]
    agent.artifacts.filter(key__in=keys).update(draft=Subquery(newest))
    retire_reviews(agent)
    return known


def draft_again(
    grant: Grant, agent: Subject, earlier: Sequence[Version], remove: Collection[str] = ()
) -> dict[str, Artifact]:
    """For an owner's rollback: what was withdrawn comes back enabled and bound as it last was."""
    saved = save_drafts(grant, agent, list(map(shape_of, earlier)), remove)
    drafts = {artifact.id: artifact.latest for artifact in saved.values()}
    for version in earlier:
        drafts[version.artifact_id].switches = version.switches
    Version.objects.bulk_update(drafts.values(), ["switches"], batch_size=200)
    return saved


def retire_reviews(agent: Subject, but: Subject | None = None) -> None:
    """Take the reviews of its artifacts that can no longer be approved out of the inbox."""
    waiting = Subject.objects.filter(change__agent=agent, reviews__status=Review.Status.PENDING)
    if moved := [change.reference for change in waiting if change != but]:
        retire_stale(agent.account, moved)
