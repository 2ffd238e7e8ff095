"""Routines as reviews see them."""

from collections.abc import Collection, Hashable
from dataclasses import asdict
from typing import Any
from uuid import UUID

from agents.config import AGENT
from agents.kind import tools_in
from agents.providers.aliases import models_of
from connectors.directory import Directory
from routines.automation import lifecycle
from routines.automation.review import staged_for
from routines.definitions import ROUTINE, inventory_of, routine_of
from routines.language import analyse, check_routine, walk
from routines.readiness import blockers, needs_of
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Problem
from sayso.reviews.catalog import Catalog
from sayso.reviews.kinds import Findings, Kind, Staged
from sayso.reviews.memo import Kept, kept
from sayso.reviews.models import Revision, Subject
from sayso.runs.models import Run
from sayso.runs.services import cancel_all

_CHECKED: Kept[Hashable, Findings] = Kept(4096)
_FACTS: Kept[Hashable, dict[str, Any]] = Kept(4096)


class RoutineKind(Kind):
    write_scope = Scope.ROUTINES_WRITE

    def examine(self, catalog: Catalog, subject: Subject, revision: Revision) -> Findings:
        pins = catalog.closure([subject.reference])
        key = _key(catalog, subject, revision)
        checked = _checked(catalog, revision, key)
        return Findings(
            problems=checked.problems,
            blockers=blockers(catalog, subject, pins),
            warnings=[*checked.warnings, *_lost_states(subject, revision)],
            facts=_FACTS.get(key, lambda: _facts(catalog, revision)),
            basis=catalog.once(Directory).basis(needs_of(pins).tools),
        )

    def staged(self, grant: Grant, subject: Subject) -> list[Staged]:
        return staged_for(grant, [subject])

    def approved(self, grant: Grant, subject: Subject, enable: Collection[str]) -> None:
        lifecycle.approve_all(grant, [subject], enable)

    def withdrawn(self, grant: Grant, subject: Subject) -> None:
        if subject.deleted_at:
            lifecycle.remove_all(subject)
        affected = Run.of(grant).filter(pins__has_key=subject.reference)
        cancel_all(affected, f"The {subject} was turned off or deleted.")


def is_valid(catalog: Catalog, subject: Subject, revision: Revision) -> bool:
    return not _checked(catalog, revision, _key(catalog, subject, revision)).problems


def _key(catalog: Catalog, subject: Subject, revision: Revision) -> Hashable:
    """All that checking and analysing can look up, so that what they find can be kept."""
    used = catalog.closure(revision.uses)
    tools = catalog.once(Directory).basis(tools_in({**used, subject.reference: revision}))
    defining = (each.id for ref, each in used.items() if ref.partition(":")[0] in (AGENT, ROUTINE))
    return revision.id, *defining, *catalog.once(models_of), *tools.items()


def _checked(catalog: Catalog, revision: Revision, key: Hashable) -> Findings:
    if (found := _CHECKED.find(key)) is None:
        checked = check_routine(revision.text, inventory_of(catalog))
        found = Findings(problems=checked.problems, warnings=checked.warnings)
        if not checked.problems:  # Their hints name whatever else the account has.
            _CHECKED.put(key, found)
    return found


def _facts(catalog: Catalog, revision: Revision) -> dict[str, Any]:
    facts = asdict(analyse(routine_of(revision.id), inventory_of(catalog)))
    del facts["blockers"]
    return facts


def _lost_states(subject: Subject, revision: Revision) -> list[Problem]:
    if subject.live_id is None or subject.live_id == revision.id:
        return []
    staying = _stateful_steps(revision.id)
    return [_lost_state(step) for step in _stateful_steps(subject.live_id) if step not in staying]


@kept(4096)
def _stateful_steps(revision_id: UUID) -> list[str]:
    return [step.id for step in walk(routine_of(revision_id).steps) if step.keeps_state]


def _lost_state(step: str) -> Problem:
    return Problem(
        "",
        f'The live step "{step}" remembers what it has processed, and this revision drops it.',
        "Items that were done may be done again. Keep that step's id to keep its memory.",
    )
