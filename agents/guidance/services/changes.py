"""Making drafts of artifacts live. A change holds only the drafts named, and has its own review."""

import json
from collections import defaultdict
from collections.abc import Collection
from hashlib import sha256

from django.db.models import F
from django.utils import timezone

from agents.guidance.artifacts import by_key, shape_of, text_of
from agents.guidance.embedding import start_embedding
from agents.guidance.models import Artifact, Change, Version
from agents.guidance.services.drafts import draft_again, retire_reviews
from agents.guidance.shapes import QA, SHAPES
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Forbidden, NotFound
from sayso.reviews.access import ABOUT
from sayso.reviews.models import Review, Subject, reference
from sayso.reviews.services import decisions
from sayso.reviews.services.drafts import Draft, lock_configuration, save_first_draft

CHANGE = "change"
Move = tuple[Version | None, Version]


def request_change(
    grant: Grant, agent: Subject, keys: Collection[str] | None, note: str = ""
) -> Review | None:
    """A review of these artifacts' drafts, or of all. None if none differs from what is live."""
    lock_configuration(grant)
    found = by_key(agent, keys)
    if unknown := set(keys or ()) - found.keys():
        raise NotFound(f'The {agent} has no artifact "{min(unknown)}".')
    if not (pending := [each for each in found.values() if each.is_pending]):
        return None
    moves = [[each.live_id, each.draft_id] for each in pending]
    digest = sha256(json.dumps(moves).encode()).hexdigest()
    if (change := agent.changes.filter(digest=digest).first()) is None:
        title = pending[0].latest.label[:200] if len(pending) == 1 else f"{len(pending)} artifacts"
        draft = Draft(
            "\n".join(_in_review(each) for each in pending),
            [reference(ABOUT, agent.slug)],
            title,
        )
        number = Subject.of(grant).filter(kind=CHANGE).count() + 1
        subject = save_first_draft(grant, CHANGE, f"{agent.slug[:54]}-{number}", draft)
        change = agent.changes.create(
            account=grant.account, subject=subject, digest=digest, moves=moves
        )
    return decisions.request_review(grant, change.subject, note, alone=True)


def approve_now(
    grant: Grant, agent: Subject, keys: Collection[str], note: str = ""
) -> Review | None:
    """For an owner who has just been shown these very drafts."""
    review = request_change(grant, agent, keys, note)
    return review and decisions.approve(grant, review.id, (), "")


def request_undo(grant: Grant, change: Change) -> Review | None:
    """A review that puts back what an approved change replaced, and removes what it added."""
    lock_configuration(grant)
    if change.subject.live_id is None:
        raise Conflict("This change never went live, so there is nothing to roll back.")
    moves = moves_of(change)
    if moved := [to.artifact.key for _, to in moves if to.artifact.live_id != to.id]:
        raise Conflict(
            f'"{moved[0]}" has changed again since. Roll back the later change first, or roll '
            "back each artifact from its own history."
        )
    back = [was for was, _ in moves if was and not was.removed]
    added = [to.artifact.key for was, to in moves if not was or was.removed]
    saved = draft_again(grant, change.agent, back, added)
    return request_change(grant, change.agent, saved, f"Roll back the {change.subject}.")


def moves_of(change: Change) -> list[Move]:
    """For each artifact: what was live, and what the change makes live."""
    ids = [id for move in change.moves for id in move if id]
    versions = Version.objects.select_related("artifact").in_bulk(ids)
    return [(versions.get(was), versions[to]) for was, to in change.moves]


def switches_after(move: Move) -> tuple[bool, str]:
    """Whether the artifact will be enabled, and the tool that will be bound to it."""
    was, to = move
    if to.removed:
        return False, ""
    if was and not was.removed and was.kind == to.kind:
        return to.artifact.enabled, to.artifact.tool
    enabled, tool = to.switches or (not SHAPES[to.kind].starts_disabled, "")
    return enabled, tool


def apply_change(change: Change) -> None:
    """Only the approval of its review calls this, after checking that nothing has moved."""
    left: list[Version] = []
    by_switches: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for was, to in moves_of(change):
        by_switches[switches_after((was, to))].append(to.id)
        if was and not was.removed:
            was.switches = [to.artifact.enabled, to.artifact.tool]
            left.append(was)
    for (enabled, tool), drafts in by_switches.items():
        moving = change.agent.artifacts.filter(draft__in=drafts)
        moving.update(live=F("draft"), enabled=enabled, tool=tool)
    ids = [to for _, to in change.moves]
    Version.objects.filter(id__in=ids).update(approved_at=timezone.now())
    Version.objects.bulk_update(left, ["switches"], batch_size=200)
    retire_reviews(change.agent, but=change.subject)
    entries = Version.objects.filter(id__in=ids, kind=QA.kind, removed=False)
    start_embedding(change.agent, list(entries.values_list("id", flat=True)))


def set_enabled(grant: Grant, artifact: Artifact, enabled: bool) -> None:
    if not grant.is_owner:
        raise Forbidden("Only an owner who is signed in can enable or disable an artifact.")
    if artifact.in_force is None:
        raise Conflict(f'"{artifact.key}" is not live. Approve it first.')
    artifact.enabled = enabled
    artifact.save(update_fields=["enabled"])


def _in_review(artifact: Artifact) -> str:
    if artifact.latest.removed:
        return f"# Removed: {artifact.key}\n"
    return text_of(shape_of(artifact.latest))
