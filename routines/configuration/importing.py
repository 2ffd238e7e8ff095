"""Saving a folder's contents as drafts under one review.

Everything is saved before anything is checked against the account, so the order of the files does
not matter. A refusal rolls back the caller's transaction. Nothing else can be written while
that lasts, so the slow part, which is reading and checking routines, is planned before it.
"""

from contextlib import suppress
from dataclasses import dataclass, field
from uuid import uuid4

from agents.checks import check_agent
from agents.config import AGENT
from agents.skills import bundles
from routines.configuration.kind import plan_import_review, request_import_review
from routines.configuration.reading import Contents, noting
from routines.configuration.staging import stage_automation
from routines.configuration.tally import Tally
from routines.definitions import ROUTINE, as_draft
from routines.kind import is_valid
from routines.language import load_routine
from routines.language.limits import MAX_PROBLEMS
from routines.language.yaml_writer import write_yaml
from routines.services.routines import checked_draft
from sayso.accounts.grants import Grant
from sayso.errors import Forbidden, Invalid
from sayso.reviews.catalog import REVISIONS, Catalog
from sayso.reviews.kinds import kind_named
from sayso.reviews.memo import Memo
from sayso.reviews.models import Review, Revision, Subject, reference
from sayso.reviews.services import drafts
from sayso.reviews.services.drafts import Draft

_SUFFIXES = {AGENT: ".md", ROUTINE: ".yaml"}


@dataclass
class Plan:
    contents: Contents
    memo: Memo = field(default_factory=Memo)
    drafts: dict[str, Draft] = field(default_factory=dict)
    """Of its agents and routines, by reference. A routine that cannot be read has none."""
    revisions: dict[str, Revision] = field(default_factory=dict)
    """Those that the memo knows, though they are not saved yet."""


def plan_import(grant: Grant, contents: Contents) -> Plan:
    if grant.agent_ids is not None:
        raise Forbidden("This grant is for some agents only, so it cannot import a folder.")
    plan = Plan(contents)
    for slug, config in contents.agents.items():
        plan.drafts[reference(AGENT, slug)] = config.as_draft()
    for slug, text in contents.routines.items():
        with suppress(Invalid):  # The full check reports it, with the file's other problems.
            if (routine := load_routine(text)).name == slug:
                draft = as_draft(routine, write_yaml(routine.canonical()))
                plan.drafts[reference(ROUTINE, slug)] = draft
    with plan.memo.in_use():
        Import(grant, plan).check_ahead()
    return plan


class Import:
    def __init__(self, grant: Grant, plan: Plan) -> None:
        contents = plan.contents
        self._grant = grant
        self._contents = contents
        self.tally = Tally(problems=list(contents.problems))
        self._plan = plan
        self._catalog = Catalog(grant, drafts=True)
        self._drafted: list[Subject] = []

    def check_ahead(self) -> None:
        """It writes nothing."""
        self._draft(self._plan.drafts)
        self._catalog = Catalog(self._grant, drafts=True, known=self._drafted)
        routines = [each for each in self._drafted if each.kind == ROUTINE]
        invalid = [each for each in routines if not is_valid(self._catalog, each, each.latest)]
        if not invalid:
            plan_import_review(self._grant, self._drafted)

    def save(self, note: str) -> Review | None:
        """Gives no review if all of it is live already."""
        drafts.lock_configuration(self._grant)
        skills = {
            reference(bundles.SKILL, slug): bundles.store(self._grant, files)
            for slug, files in self._contents.skills.items()
        }
        with self._plan.memo.in_use():
            self._draft(skills | self._plan.drafts)
            drafts.save_drafts(self._grant, self._drafted)
            self._catalog = Catalog(self._grant, drafts=True, known=self._drafted)
            self._catalog.load(self._plan.drafts)
            self._check_subjects()
            stage_automation(self._grant, self._catalog, self._contents, self.tally)
            if problems := self.tally.problems:
                count = f"There are {len(problems):,} problems. " * (len(problems) > 1)
                message = f"Nothing was imported. {count}{problems[0]}"
                raise Invalid(message, problems[:MAX_PROBLEMS])
            waiting = self.tally.waiting
            return request_import_review(self._grant, waiting, note) if waiting else None

    def _draft(self, wanted: dict[str, Draft]) -> None:
        self._catalog.load(wanted)
        for ref, draft in wanted.items():
            subject, latest = self._catalog.subject(ref), self._catalog.revision(ref)
            if subject and latest and latest.text == draft.text:
                self.tally.unchanged += 1
            else:
                kind, _, slug = ref.partition(":")
                path = f"{kind}s/{slug}{_SUFFIXES.get(kind, '')}"
                self._grant.require(kind_named(kind).write_scope, f"Importing {path}")
                (self.tally.updated if subject else self.tally.created).append(path)
                if subject is None:
                    known = self._plan.revisions.get(ref)
                    id = known.subject_id if known and known.number == 1 else uuid4()
                    subject = Subject(id=id, account=self._grant.account, kind=kind, slug=slug)
                subject.draft = self._revision(subject, latest.number + 1 if latest else 1, draft)
                self._drafted.append(subject)
            if subject.live_id != subject.draft_id:
                self.tally.waiting.add(ref)

    def _revision(self, subject: Subject, number: int, draft: Draft) -> Revision:
        """The planned one, unless somebody has saved the subject since."""
        known = self._plan.revisions.get(subject.reference)
        if known and (known.subject_id, known.number) == (subject.id, number):
            return known
        revision = drafts.revision_for(self._grant, subject, number, draft)
        self._plan.revisions[subject.reference] = revision
        return REVISIONS.put(revision.id, revision)

    def _check_subjects(self) -> None:
        """What is live just as the folder has it is not checked again."""
        catalog = self._catalog
        for slug, config in self._contents.agents.items():
            with noting(self.tally.problems, f"agents/{slug}.md"):
                is_waiting = reference(AGENT, slug) in self.tally.waiting
                if is_waiting and (problems := check_agent(catalog, config)):
                    raise Invalid("The agent is not valid.", problems)
        for slug, text in self._contents.routines.items():
            with noting(self.tally.problems, f"routines/{slug}.yaml"):
                # The file itself is checked only to give its own lines in the problems.
                is_fine = self._is_fine(reference(ROUTINE, slug))
                if not is_fine and checked_draft(self._grant, text)[0] != slug:
                    raise Invalid.at("name", f'It must be the file\'s name, "{slug}".')

    def _is_fine(self, ref: str) -> bool:
        subject, revision = self._catalog.subject(ref), self._catalog.revision(ref)
        if ref not in self._plan.drafts or subject is None or revision is None:
            return False
        return ref not in self.tally.waiting or is_valid(self._catalog, subject, revision)
