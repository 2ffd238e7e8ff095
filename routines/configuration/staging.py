"""Staging the schedules and triggers of a folder, whose routines are saved already."""

from collections import Counter, defaultdict
from typing import Any

from pydantic_core import to_json

from routines.automation import lifecycle
from routines.automation.access import KINDS, automation_by_routine
from routines.automation.checks import checked_definition
from routines.configuration.layout import key_of, new_id
from routines.configuration.reading import AutomationFile, Contents, noting
from routines.configuration.tally import Tally
from routines.definitions import ROUTINE
from routines.models import Automation
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Invalid
from sayso.prepared import insert_all, update_all
from sayso.reviews.access import access_subject
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Subject, reference
from sayso.reviews.services.staleness import retire_stale


def stage_automation(grant: Grant, catalog: Catalog, contents: Contents, tally: Tally) -> None:
    by_routine = defaultdict(list)
    for file in contents.automation:
        by_routine[file.routine].append(file)
    catalog.load(reference(ROUTINE, slug) for slug in by_routine)
    routines = {slug: catalog.subject(reference(ROUTINE, slug)) for slug in by_routine}
    automation = automation_by_routine(list(filter(None, routines.values())), lock=True)
    changed: list[Automation] = []
    for slug, files in by_routine.items():
        routine = routines[slug]
        if routine is None and slug in contents.routines:
            continue  # Its own file has a problem, and these cannot be checked without it.
        staging = _Staging(grant, tally, automation[routine.id] if routine else [])
        for file in files:
            with noting(tally.problems, file.path):
                routine = routine or access_subject(grant, ROUTINE, slug)
                if not staging.stage(routine, file).approved:
                    tally.waiting.add(routine.reference)
        changed += staging.changed
    for kind in KINDS:
        of_kind = [each for each in changed if isinstance(each, kind)]
        update_all([each for each in of_kind if not each._state.adding])
        insert_all([each for each in of_kind if each._state.adding])
    retire_stale(grant.account, {each.routine.reference for each in changed})


class _Staging:
    """One routine's, in memory."""

    def __init__(self, grant: Grant, tally: Tally, present: list[Automation]) -> None:
        self._grant, self._tally = grant, tally
        self._present = {(type(each), key_of(each)): each for each in present}
        self._counts = Counter(map(type, present))
        self._taken: set[tuple[type[Automation], str]] = set()
        self.changed: list[Automation] = []

    def stage(self, routine: Subject, file: AutomationFile) -> Automation:
        if (name := (file.kind, file.key)) in self._taken:
            raise Invalid("Another file is for the same one. Keep one of the two.")
        self._taken.add(name)
        automation = self._present.get(name)
        # As it stands first: what was valid when it was saved, such as a time, may not be now.
        definition = file.definition.model_dump(mode="json")
        if not (automation and _is_same(automation.draft, definition)):
            definition = checked_definition(self._grant, routine, file.definition)
        if automation and _is_same(automation.draft, definition):
            self._tally.unchanged += 1
            return automation
        self._grant.require(Scope.ROUTINES_WRITE, f"Importing {file.path}")
        if automation:
            self._tally.updated.append(file.path)
            lifecycle.stage(automation, definition)
        else:
            self._tally.created.append(file.path)
            id, siblings = new_id(file.key), self._counts[file.kind]
            automation = lifecycle.unsaved(
                self._grant, file.kind, routine, definition, id, siblings
            )
            self._counts[file.kind] += 1
        self.changed.append(automation)
        return automation


def _is_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return to_json(one) == to_json(other)
