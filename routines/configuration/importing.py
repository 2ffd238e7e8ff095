"""Saving a folder's contents as drafts under one review.

Everything is saved before anything is checked against the account, so the order of the files does
not matter. A refusal rolls back the caller's transaction. Nothing else can be written while
that lasts, so the slow part, which is reading and checking routines, is rehearsed before it.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID, uuid4

from pydantic_core import to_json

from agents.checks import check_agent
from agents.config import AGENT
from agents.skills import bundles
from routines.automation import lifecycle
from routines.automation.access import automation_by_routine
from routines.automation.checks import checked_definition
from routines.automation.definitions import ScheduleDefinition
from routines.configuration.kind import rehearse_import_review, request_import_review
from routines.configuration.layout import key_of, new_id
from routines.configuration.reading import AutomationFile, Contents, noting
from routines.definitions import ROUTINE, as_draft
from routines.kind import is_valid
from routines.language import load_routine
from routines.language.limits import MAX_PROBLEMS
from routines.language.yaml_writer import write_yaml
from routines.models import Automation, Schedule, Trigger
from routines.services.routines import checked_draft
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.errors import Forbidden, Invalid
from sayso.prepared import insert_all, update_all
from sayso.reviews.access import access_subject
from sayso.reviews.catalog import REVISIONS, Catalog
from sayso.reviews.kinds import kind_named
from sayso.reviews.memo import Memo
from sayso.reviews.models import Review, Revision, Subject, reference
from sayso.reviews.services import drafts
from sayso.reviews.services.drafts import Draft
from sayso.reviews.services.staleness import retire_stale

_SUFFIXES = {AGENT: ".md", ROUTINE: ".yaml"}


@dataclass
class Rehearsed:
    contents: Contents
    memo: Memo = field(default_factory=Memo)
    drafts: dict[str, Draft] = field(default_factory=dict)
    """Of its agents and routines, by reference. A routine that cannot be read has none."""
    revisions: dict[str, Revision] = field(default_factory=dict)
    """Those that the memo knows, though they are not saved yet."""


def rehearse(grant: Grant, contents: Contents) -> Rehearsed:
    if grant.agent_ids is not None:
        raise Forbidden("This grant is for some agents only, so it cannot import a folder.")
    rehearsed = Rehearsed(contents)
    for slug, config in contents.agents.items():
        rehearsed.drafts[reference(AGENT, slug)] = config.as_draft()
    for slug, text in contents.routines.items():
        with suppress(Invalid):  # The full check reports it, with the file's other problems.
            if (routine := load_routine(text)).name == slug:
                draft = as_draft(routine, write_yaml(routine.canonical()))
                rehearsed.drafts[reference(ROUTINE, slug)] = draft
    with rehearsed.memo.in_use():
        Import(grant, rehearsed).rehearse()
    return rehearsed


class Import:
    def __init__(self, grant: Grant, rehearsed: Rehearsed) -> None:
        contents = rehearsed.contents
        self._grant = grant
        self._contents = contents
        self._problems = list(contents.problems)
        self._rehearsed = rehearsed
        self._catalog = Catalog(grant, drafts=True)
        self._drafted: list[Subject] = []
        self._staged: list[Automation] = []
        self._siblings: Counter[tuple[UUID, str]] = Counter()
        self._waiting: set[str] = set()
        self.created: list[str] = []
        self.updated: list[str] = []
        self.unchanged = 0

    def rehearse(self) -> None:
        """It writes nothing."""
        self._draft(self._rehearsed.drafts)
        self._catalog = Catalog(self._grant, drafts=True, known=self._drafted)
        routines = [each for each in self._drafted if each.kind == ROUTINE]
        invalid = [each for each in routines if not is_valid(self._catalog, each, each.latest)]
        if not invalid:
            rehearse_import_review(self._grant, self._drafted)

    def save(self, note: str) -> Review | None:
        """Gives no review if all of it is live already."""
        drafts.lock_configuration(self._grant)
        skills = {
            reference(bundles.SKILL, slug): bundles.store(self._grant, files)
            for slug, files in self._contents.skills.items()
        }
        with self._rehearsed.memo.in_use():
            self._draft(skills | self._rehearsed.drafts)
            drafts.save_drafts(self._grant, self._drafted)
            self._catalog = Catalog(self._grant, drafts=True, known=self._drafted)
            self._catalog.load(self._rehearsed.drafts)
            self._check_subjects()
            self._stage_automation()
            if problems := self._problems:
                count = f"There are {len(problems):,} problems. " * (len(problems) > 1)
                message = f"Nothing was imported. {count}{problems[0]}"
                raise Invalid(message, problems[:MAX_PROBLEMS])
            return (
                request_import_review(self._grant, self._waiting, note) if self._waiting else None
            )

    def _draft(self, wanted: dict[str, Draft]) -> None:
        self._catalog.load(wanted)
        for ref, draft in wanted.items():
            subject, latest = self._catalog.subject(ref), self._catalog.revision(ref)
            if subject and latest and latest.text == draft.text:
                self.unchanged += 1
            else:
                kind, _, slug = ref.partition(":")
                path = f"{kind}s/{slug}{_SUFFIXES.get(kind, '')}"
                self._grant.require(kind_named(kind).write_scope, f"Importing {path}")
                (self.updated if subject else self.created).append(path)
                if subject is None:
                    known = self._rehearsed.revisions.get(ref)
                    id = known.subject_id if known and known.number == 1 else uuid4()
                    subject = Subject(id=id, account=self._grant.account, kind=kind, slug=slug)
                subject.draft = self._revision(subject, latest.number + 1 if latest else 1, draft)
                self._drafted.append(subject)
            if subject.live_id != subject.draft_id:
                self._waiting.add(ref)

    def _revision(self, subject: Subject, number: int, draft: Draft) -> Revision:
        """The rehearsed one, unless somebody has saved the subject since."""
        known = self._rehearsed.revisions.get(subject.reference)
        if known and (known.subject_id, known.number) == (subject.id, number):
            return known
        revision = drafts.revision_for(self._grant, subject, number, draft)
        self._rehearsed.revisions[subject.reference] = revision
        return REVISIONS.put(revision.id, revision)

    def _check_subjects(self) -> None:
        """What is live just as the folder has it is not checked again."""
        catalog = self._catalog
        for slug, config in self._contents.agents.items():
            with noting(self._problems, f"agents/{slug}.md"):
                is_waiting = reference(AGENT, slug) in self._waiting
                if is_waiting and (problems := check_agent(catalog, config)):
                    raise Invalid("The agent is not valid.", problems)
        for slug, text in self._contents.routines.items():
            with noting(self._problems, f"routines/{slug}.yaml"):
                # The file itself is checked only to give its own lines in the problems.
                is_fine = self._is_fine(reference(ROUTINE, slug))
                if not is_fine and checked_draft(self._grant, text)[0] != slug:
                    raise Invalid.at("name", f'It must be the file\'s name, "{slug}".')

    def _is_fine(self, ref: str) -> bool:
        subject, revision = self._catalog.subject(ref), self._catalog.revision(ref)
        if ref not in self._rehearsed.drafts or subject is None or revision is None:
            return False
        return ref not in self._waiting or is_valid(self._catalog, subject, revision)

    def _stage_automation(self) -> None:
        by_routine = defaultdict(list)
        for file in self._contents.automation:
            by_routine[file.routine].append(file)
        self._catalog.load(reference(ROUTINE, slug) for slug in by_routine)
        routines = {slug: self._catalog.subject(reference(ROUTINE, slug)) for slug in by_routine}
        automation = automation_by_routine(list(filter(None, routines.values())), lock=True)
        for slug, files in by_routine.items():
            routine = routines[slug]
            if routine is None and slug in self._contents.routines:
                continue  # Its own file has a problem, and these cannot be checked without it.
            present = automation[routine.id] if routine else []
            named = {(each.kind, key_of(each)): each for each in present}
            taken = set()
            self._siblings.update((each.routine_id, each.kind) for each in present)
            for file in files:
                with noting(self._problems, file.path):
                    routine = routine or access_subject(self._grant, ROUTINE, slug)
                    if (name := (_model_of(file).kind, file.key)) in taken:
                        raise Invalid("Another file is for the same one. Keep one of the two.")
                    taken.add(name)
                    if not self._stage(routine, file, named.get(name)).approved:
                        self._waiting.add(routine.reference)
        for model in (Schedule, Trigger):
            staged = [each for each in self._staged if isinstance(each, model)]
            update_all([each for each in staged if not each._state.adding])
            insert_all([each for each in staged if each._state.adding])
        retire_stale(self._grant.account, {each.routine.reference for each in self._staged})

    def _stage(self, routine: Subject, file: AutomationFile, old: Automation | None) -> Automation:
        # As it stands first: what was valid when it was saved, such as a time, may not be now.
        definition = file.definition.model_dump(mode="json")
        if not (old and _is_same(old.draft, definition)):
            definition = checked_definition(self._grant, routine, file.definition)
        if old and _is_same(old.draft, definition):
            self.unchanged += 1
            return old
        self._grant.require(Scope.ROUTINES_WRITE, f"Importing {file.path}")
        (self.updated if old else self.created).append(file.path)
        if old is None:
            model = _model_of(file)
            siblings = self._siblings[routine.id, model.kind]
            old = lifecycle.unsaved(
                self._grant, model, routine, definition, new_id(file.key), siblings
            )
            self._siblings[routine.id, model.kind] += 1
        else:
            lifecycle.stage(old, definition)
        self._staged.append(old)
        return old


def _model_of(file: AutomationFile) -> type[Automation]:
    return Schedule if isinstance(file.definition, ScheduleDefinition) else Trigger


def _is_same(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return to_json(one) == to_json(other)
