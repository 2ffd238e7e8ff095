"""Which subjects a grant reaches."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from uuid import UUID

from django.db.models import QuerySet

from sayso.accounts.grants import Grant
from sayso.database import listed
from sayso.errors import NotFound, did_you_mean
from sayso.prepared import Prepared
from sayso.reviews.models import Review, Revision, Subject, reference
from sayso.reviews.usage import Usage

ABOUT = "about"
"""In `uses`: an agent that a subject belongs to but does not depend on. It is hidden with it."""
ABOUT_ALL = reference(ABOUT, "*")
"""In `uses`: it bears on every agent, so a grant for some of them does not reach it."""
_BY_SLUG = Prepared(
    lambda account, kind, slug: Subject.objects.filter(
        account_id=account, kind=kind, slug=slug, deleted_at=None
    )
)


def subjects(grant: Grant, kind: str | None = None) -> QuerySet[Subject]:
    found = Subject.of(grant).filter(deleted_at=None, **({"kind": kind} if kind else {}))
    return found if grant.agent_ids is None else found.filter(id__in=Reach.of(grant).subject_ids)


def without_texts(found: QuerySet[Subject]) -> QuerySet[Subject]:
    """For a list: each with its draft and its live revision, less their texts."""
    return found.select_related("draft", "live").defer("draft__text", "live__text")


def titles_of(found: QuerySet[Subject]) -> dict[str, str]:
    """By slug: the title that is live, or else the draft's, or else the slug itself."""
    rows = found.order_by("slug").values_list("slug", "live__title", "draft__title")
    return {slug: live or draft or slug for slug, live, draft in rows}


def find_subject(grant: Grant, kind: str, slug: str) -> Subject | None:
    return (
        None
        if reference(kind, slug) in hidden(grant)
        else _BY_SLUG.first(grant.account.id, kind, slug)
    )


def access_subject(grant: Grant, kind: str, slug: str) -> Subject:
    if (found := find_subject(grant, kind, slug)) is None:
        hint = did_you_mean(slug, subjects(grant, kind).values_list("slug", flat=True)[:1000])
        raise NotFound(f'There is no {kind} "{slug}". {hint or ""}'.strip())
    return found


def reviews(grant: Grant) -> QuerySet[Review]:
    found = Review.of(grant).select_related("subject")
    if grant.agent_ids is None:
        return found
    reach = Reach.of(grant)
    return found.filter(subject__in=reach.subject_ids).exclude(id__in=reach.reviews_of_others())


class Reach:
    """What a grant for some agents does not reach: the other agents, and all that uses one, as a
    draft or live. Also the skills, sources and connectors that nothing else uses.
    """

    def __init__(self, usage: Usage, agent_ids: frozenset[str]) -> None:
        users: defaultdict[str, list[str]] = defaultdict(list)
        outside = [ABOUT_ALL]
        for each in usage.subjects:
            kind, _, slug = each.reference.partition(":")
            if kind == "agent" and slug not in agent_ids:
                outside += [each.reference, reference(ABOUT, slug)]
            for used in () if each.is_deleted else {*each.draft_uses, *each.live_uses}:
                users[used].append(each.reference)
        others = {*outside, *reached(outside, users)}
        self.hidden = frozenset(others) | {
            used
            for used, by in users.items()
            if used.startswith(("skill:", "source:", "connector:")) and others.issuperset(by)
        }
        self.hidden_subjects = listed(ref for ref in self.hidden if not ref.startswith(ABOUT))
        within = [e for e in usage.subjects if not (e.is_deleted or e.reference in self.hidden)]
        self.subject_ids = listed((each.id for each in within), "uuid")
        self.agents = [each.id for each in within if each.reference.startswith("agent:")]
        """As plain values, from which PostgreSQL can tell how many chats they have."""

    @classmethod
    def of(cls, grant: Grant) -> "Reach":
        usage, agent_ids = Usage.of(grant.account.id), frozenset(grant.agent_ids or ())
        return usage.derive(agent_ids, lambda: cls(usage, agent_ids))

    def reviews_of_others(self) -> list[UUID]:
        """A subject within the grant may once have used an agent outside it."""
        past = self._revisions_of_others
        affected = Review.objects.filter(subject_id__in={subject_id for subject_id, _ in past})
        return [
            review.id
            for review in affected.select_related("subject").defer("report")
            if (review.subject_id, review.basis[review.subject.reference][0]) in past
        ]

    @cached_property
    def _revisions_of_others(self) -> set[tuple[UUID, int]]:
        history = Revision.objects.filter(subject__in=self.subject_ids)
        return {
            (subject_id, number)
            for subject_id, number, uses in history.values_list("subject_id", "number", "uses")
            if self.hidden.intersection(uses)
        }


def hidden(grant: Grant) -> frozenset[str]:
    """References to what is outside the grant."""
    return frozenset() if grant.agent_ids is None else Reach.of(grant).hidden


def hidden_slugs(grant: Grant, kind: str) -> list[str]:
    prefix = reference(kind, "")
    return [ref.removeprefix(prefix) for ref in hidden(grant) if ref.startswith(prefix)]


def reached(start: Iterable[str], links: dict[str, list[str]]) -> set[str]:
    """Everything that the links lead to, in one step or more."""
    found: set[str] = set()
    frontier = list(start)
    while frontier:
        new = set(links.get(frontier.pop(), ())) - found
        found |= new
        frontier += new
    return found
