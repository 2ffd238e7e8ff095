"""Working on one artifact."""

from agents.config import live_config
from agents.guidance.artifacts import access_version, by_key, shape_of
from agents.guidance.models import Artifact
from agents.guidance.quotes import fallen
from agents.guidance.services.drafts import save_drafts
from agents.guidance.shapes import Evidence, Shape, ToolRequirement
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Invalid, Problem
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import lock_configuration


def save_one(grant: Grant, agent: Subject, shape: Shape, base_revision: int | None) -> Artifact:
    lock_configuration(grant)
    key = shape.artifact_key
    known = by_key(agent, [key]).get(key)
    if known and base_revision is None and (known.in_force or not known.latest.removed):
        raise Conflict(f'The key "{key}" is taken. Edit that artifact, or use another key.')
    if base_revision not in (None, number := known.latest.number if known else 0):
        raise Conflict(
            f'"{key}" is at revision {number}, not {base_revision}, so nothing was saved. Read it '
            "again, merge your change, and save from that revision."
        )
    before = shape_of(known.latest) if known else None
    # Whoever read it was not shown its quotes from customers, which are put back here.
    seen = (
        zip(before.without_transcripts().evidence, before.evidence, strict=True) if before else ()
    )
    kept = dict(seen)
    if problems := [*shape.problems(), *_unproven(grant, shape.evidence, kept)]:
        raise Invalid(f"Nothing was saved. {problems[0]}", problems)
    whole = shape.model_copy(update={"evidence": [kept.get(e, e) for e in shape.evidence]})
    return save_drafts(grant, agent, [whole])[key]


def _unproven(grant: Grant, given: list[Evidence], kept: dict[Evidence, Evidence]) -> list[Problem]:
    gone = fallen(grant, (each for each in given if each not in kept))
    problems = []
    for index, each in enumerate(given):
        if each in gone:
            message = f'This quote does not stand in a live source "{each.ref}".'
            problems.append(Problem(f"evidence[{index}].quote", message, "Copy it word for word."))
        elif not (
            each in kept or each.kind == "source" or (each.kind == "owner" and grant.is_owner)
        ):
            message = f'Evidence of the kind "{each.kind}" cannot be checked here.'
            problems.append(Problem(f"evidence[{index}]", message, "Use a design session."))
    return problems


def restore(grant: Grant, artifact: Artifact, number: int) -> Artifact:
    old = access_version(artifact, number)
    shapes, remove = ([], [artifact.key]) if old.removed else ([shape_of(old)], [])
    return save_drafts(grant, artifact.agent, shapes, remove)[artifact.key]


def bind(artifact: Artifact, tool: str | None) -> None:
    """It gives the agent no tool: only a review of the agent does that."""
    if not artifact.in_force or artifact.in_force.kind != ToolRequirement.kind:
        raise Conflict(f'"{artifact.key}" is not a tool requirement that is live.')
    config = live_config(artifact.agent)
    if tool and not (config and tool in config.tools):
        hint = "Add it to the agent's tools, and approve that first."
        raise Invalid.at("tool", f'The live agent has no tool "{tool}".', hint)
    artifact.tool = tool or ""
    artifact.save(update_fields=["tool"])
