"""What a review pins and shows. All of it is computed here, and none comes from the requester."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sayso.accounts.grants import Grant, system_grant
from sayso.errors import Conflict, Problem
from sayso.registry.shapes import Result
from sayso.reviews.catalog import Catalog, live_dependents, revision_by_id
from sayso.reviews.kinds import Findings, Staged, kind_named
from sayso.reviews.memo import Memo
from sayso.reviews.models import Subject


class Part(Result):
    """One subject, as it will be once the review is approved."""

    kind: str
    slug: str
    title: str
    revision: int
    revision_id: UUID
    live_revision: int | None
    live_revision_id: UUID | None
    facts: dict[str, Any]
    live_facts: dict[str, Any] | None
    problems: list[Problem]
    blockers: list[Problem]
    warnings: list[Problem]


class Report(Result):
    changes: list[Part]
    """The subject, then the drafts that go live with it."""
    dependents: list[Part]
    """What is live already and will behave differently."""
    automation: list[Staged]

    @property
    def is_empty(self) -> bool:
        return all(p.revision_id == p.live_revision_id for p in self.changes) and all(
            staged.approved for staged in self.automation
        )


@dataclass(frozen=True)
class Plan:
    report: Report
    basis: dict[str, Any]
    changed: list[Subject]


def plan_review(
    grant: Grant, subject: Subject, *, alone: bool, unsaved: Iterable[Subject] = ()
) -> Plan:
    """`unsaved` is for planning ahead: subjects as they are about to be."""
    with Memo().in_use():
        # The owner must see every dependent, also those outside the requester's grant.
        return _plan(
            Catalog(system_grant(grant.account), drafts=False, known=unsaved), subject, alone
        )


def _plan(live: Catalog, subject: Subject, alone: bool) -> Plan:
    grant, root = live.grant, subject.reference
    drafts = live.with_drafts({root} if alone else True)
    members = kind_named(subject.kind).members(subject)
    drafts.load(members)
    roots = [root, *filter(drafts.subject, members)]
    changed = {
        ref: found
        for ref, revision in drafts.closure(roots).items()
        if (found := drafts.subject(ref)) and found.live_id != revision.id
    }
    after = live.with_drafts({root, *changed})
    shown = list(dict.fromkeys([*roots, *changed]))
    dependents = sorted(set(live_dependents(grant, changed)).difference(shown))

    basis: dict[str, Any] = {}
    for ref, revision in after.closure(shown + dependents).items():
        before = live.revision(ref)
        basis[ref] = [revision.number, before and before.number, revision.subject_id.hex]

    def part(ref: str) -> Part:
        examined, revision = after.subject(ref), after.revision(ref)
        if examined is None or revision is None:  # A plan that is made ahead holds no lock.
            raise Conflict("Something that this review covers was deleted just now. Try again.")
        kind = kind_named(examined.kind)
        findings = kind.examine(after, examined, revision)
        basis.update(findings.basis, **{f"facts:{ref}": findings.facts})
        before = revision_by_id(examined.live_id) if examined.live_id else None
        was: Findings | None = kind.examine(live, examined, before) if before else None
        return Part.from_row(
            findings,
            kind=examined.kind,
            slug=examined.slug,
            title=revision.title,
            revision=revision.number,
            revision_id=revision.id,
            live_revision=before and before.number,
            live_revision_id=examined.live_id,
            live_facts=was and was.facts,
        )

    automation = kind_named(subject.kind).staged(grant, subject)
    basis.update({f"{staged.kind}:{staged.id}": staged.definition for staged in automation})
    report = Report(
        changes=list(map(part, shown)),
        dependents=list(map(part, dependents)),
        automation=automation,
    )
    return Plan(report, basis, list(changed.values()))
