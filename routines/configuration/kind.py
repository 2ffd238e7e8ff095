"""An import as reviews see it: one subject an account, whose text lists what is to go live."""

from collections.abc import Collection

from agents.kind import is_agent
from routines.automation import lifecycle
from routines.automation.review import staged_for
from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import listed
from sayso.reviews.access import ABOUT, find_subject, subjects
from sayso.reviews.catalog import REVISIONS, Catalog
from sayso.reviews.kinds import Findings, Kind, Staged
from sayso.reviews.models import Review, Revision, Subject, reference
from sayso.reviews.report import plan_review
from sayso.reviews.services import decisions, drafts

IMPORT, _SLUG = "import", "configuration"


def request_import_review(grant: Grant, references: Collection[str], note: str) -> Review:
    """It takes the place of an earlier import's review that still waits."""
    agents = filter(is_agent, Catalog(grant, drafts=True).closure(references))
    about = [reference(ABOUT, agent.partition(":")[2]) for agent in agents]
    draft = drafts.Draft("\n".join(sorted(references)), about, "Imported configuration")
    subject = find_subject(grant, IMPORT, _SLUG)
    if subject is None:
        subject = drafts.save_first_draft(grant, IMPORT, _SLUG, draft)
    elif subject.latest.text != draft.text or subject.live_id == subject.draft_id:
        subject = drafts.save_next_draft(grant, IMPORT, _SLUG, subject.latest.number, draft)
    return decisions.request_review(grant, subject, note)


def plan_import_review(grant: Grant, unsaved: Collection[Subject]) -> None:
    subject = Subject(account=grant.account, kind=IMPORT, slug=_SLUG)
    listing = drafts.Draft("\n".join(each.reference for each in unsaved))
    subject.draft = revision = drafts.revision_for(grant, subject, 1, listing)
    REVISIONS.put(revision.id, revision)
    plan_review(grant, subject, alone=False, unsaved=[subject, *unsaved])


class ImportKind(Kind):
    write_scope = Scope.ROUTINES_WRITE

    def examine(self, catalog: Catalog, subject: Subject, revision: Revision) -> Findings:
        return Findings()

    def members(self, subject: Subject) -> list[str]:
        return subject.latest.text.split()

    def staged(self, grant: Grant, subject: Subject) -> list[Staged]:
        return staged_for(grant, self._routines(grant, subject))

    def approved(self, grant: Grant, subject: Subject, enable: Collection[str]) -> None:
        lifecycle.approve_all(grant, self._routines(grant, subject), enable)

    def _routines(self, grant: Grant, subject: Subject) -> list[Subject]:
        members = (ref.partition(":") for ref in self.members(subject))
        slugs = listed(slug for kind, _, slug in members if kind == ROUTINE)
        return list(subjects(grant, ROUTINE).filter(slug__in=slugs).order_by("slug"))
