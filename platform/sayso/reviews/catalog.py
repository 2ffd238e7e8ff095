"""An account's subjects as one consistent set of revisions: the drafts, the live ones, or a mix."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any, TypeVar
from uuid import UUID

from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.errors import Problem
from sayso.reviews.access import find_subject, reached, subjects
from sayso.reviews.kinds import KINDS
from sayso.reviews.memo import Kept
from sayso.reviews.models import Revision, Subject
from sayso.reviews.usage import Usage

T = TypeVar("T")
REVISIONS: Kept[UUID, Revision] = Kept(512)


def revision_by_id(revision_id: UUID) -> Revision:
    """For an id that came from a subject or a run. A revision never changes, so it is kept."""
    return REVISIONS.get(revision_id, lambda: Revision.objects.get(id=revision_id))


def load_revisions(ids: Iterable[UUID | None]) -> None:
    """Read at once those that `revision_by_id` would read one by one."""
    if missing := {id for id in ids if id and REVISIONS.find(id) is None}:
        for revision in Revision.objects.filter(id__in=listed(missing, "uuid")):
            REVISIONS.put(revision.id, revision)


class Catalog:
    def __init__(
        self, grant: Grant, *, drafts: bool | Collection[str], known: Iterable[Subject] = ()
    ) -> None:
        """`drafts` is all, none, or the references of those whose draft stands in for the live."""
        self.grant = grant
        self._drafts = drafts
        self._subjects: dict[str, Subject | None] = {each.reference: each for each in known}
        self._once: dict[Callable[[Grant], Any], Any] = {}

    def with_drafts(self, drafts: bool | Collection[str]) -> "Catalog":
        """Another choice of revisions. What either has read, the other need not."""
        other = Catalog(self.grant, drafts=drafts)
        other._subjects, other._once = self._subjects, self._once
        return other

    def once(self, read: Callable[[Grant], T]) -> T:
        """Something else of the account's that many of its subjects rest on."""
        if read not in self._once:
            self._once[read] = read(self.grant)
        found: T = self._once[read]
        return found

    def load(self, refs: Iterable[str]) -> None:
        """Read at once what would be read one by one."""
        unknown = {ref for ref in refs if ref not in self._subjects}
        if len(unknown) > 1:
            kinds, _, slugs = zip(*(ref.partition(":") for ref in unknown), strict=True)
            named = subjects(self.grant).filter(kind__in=set(kinds), slug__in=listed(slugs))
            found = {each.reference: each for each in named}
            self._subjects.update({ref: found.get(ref) for ref in unknown})
            load_revisions(id for each in found.values() for id in (each.draft_id, each.live_id))

    def subject(self, ref: str) -> Subject | None:
        if ref not in self._subjects:
            kind, _, slug = ref.partition(":")
            self._subjects[ref] = find_subject(self.grant, kind, slug)
        return self._subjects[ref]

    def revision(self, ref: str) -> Revision | None:
        if (subject := self.subject(ref)) is None:
            return None
        as_draft = self._drafts if isinstance(self._drafts, bool) else ref in self._drafts
        chosen = subject.draft_id if as_draft else subject.live_id
        return revision_by_id(chosen) if chosen else None

    def slugs(self, kind: str) -> Iterator[str]:
        return iter(subjects(self.grant, kind).values_list("slug", flat=True))

    def closure(self, roots: Iterable[str]) -> dict[str, Revision]:
        """These subjects and all that they use, directly or not. What is missing is left out."""
        found: dict[str, Revision] = {}
        frontier = list(roots)
        while frontier := [ref for ref in frontier if ref.partition(":")[0] in KINDS]:
            self.load(frontier)
            level, frontier = frontier, []
            for ref in level:
                if ref not in found and (revision := self.revision(ref)):
                    found[ref] = revision
                    frontier += revision.uses
        return found

    def turned_on(self, pins: Mapping[str, Revision]) -> dict[str, Revision]:
        """Without what is off, or calls one of its own kind that is, and so could not finish."""
        off = {ref for ref in pins if not ((subject := self.subject(ref)) and subject.enabled)}
        callers: defaultdict[str, list[str]] = defaultdict(list)
        for ref, revision in pins.items():
            for used in revision.uses:
                if used.partition(":")[0] == ref.partition(":")[0]:
                    callers[used].append(ref)
        off |= reached(off, callers)
        return {ref: revision for ref, revision in pins.items() if ref not in off}

    def missing_or_off(self, pins: Mapping[str, Revision]) -> list[Problem]:
        problems = []
        for ref in sorted({*pins, *(used for revision in pins.values() for used in revision.uses)}):
            kind, _, slug = ref.partition(":")
            if ref not in pins and kind in KINDS:
                problems.append(
                    Problem(ref, f'The {kind} "{slug}" does not exist, or is not live.')
                )
            elif ref in pins and (subject := self.subject(ref)) and not subject.enabled:
                hint = "An owner can turn it on from its page."
                problems.append(Problem(ref, f"The {subject} is turned off.", hint))
        return problems


def live_dependents(grant: Grant, refs: Iterable[str]) -> list[str]:
    """The live subjects that use any of these, directly or not, whether or not the grant may."""
    return sorted(reached(refs, Usage.of(grant.account.id).live_users))
