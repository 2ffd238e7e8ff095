"""Saving drafts, and turning subjects off. Nothing here moves a live pointer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils import timezone

from sayso.accounts.grants import Grant
from sayso.database import Sql
from sayso.errors import Conflict, Forbidden, NotFound
from sayso.prepared import insert_all
from sayso.reviews.access import access_subject, hidden
from sayso.reviews.catalog import live_dependents
from sayso.reviews.kinds import kind_named
from sayso.reviews.models import Revision, Stamp, Subject
from sayso.reviews.services.staleness import retire_stale
from sayso.reviews.signals import subject_deleted

_POINT = Sql("UPDATE reviews_subject SET draft_id = %s WHERE id = %s")


@dataclass(frozen=True)
class Draft:
    text: str
    uses: Iterable[str] = ()
    title: str = ""
    description: str = ""


def lock_configuration(grant: Grant) -> None:
    """Take turns, until the transaction ends, with all else that a review could depend on."""
    grant.account.lock()


def save_first_draft(grant: Grant, kind: str, slug: str, draft: Draft) -> Subject:
    lock_configuration(grant)
    if Subject.of(grant).filter(kind=kind, slug=slug, deleted_at=None).exists():
        raise Conflict(f'The {kind} name "{slug}" is taken. Update that one, or use another name.')
    subject = Subject.objects.create(account=grant.account, kind=kind, slug=slug)
    return _add_revision(grant, subject, 1, draft)


def save_next_draft(
    grant: Grant, kind: str, slug: str, base_revision: int, draft: Draft
) -> Subject:
    lock_configuration(grant)
    subject = access_subject(grant, kind, slug)
    if base_revision != subject.latest.number:
        raise Conflict(
            f"The {subject} is at revision {subject.latest.number}, not {base_revision}, so "
            "nothing was saved. Read it again, merge your change, and save from that revision."
        )
    return _add_revision(grant, subject, base_revision + 1, draft)


def restore_as_draft(grant: Grant, subject: Subject, number: int) -> Subject:
    """Save an earlier revision's text again. The draft that it replaces stays in the history."""
    old = access_revision(grant, subject, number)
    draft = Draft(old.text, old.uses, old.title, old.description)
    return save_next_draft(grant, subject.kind, subject.slug, subject.latest.number, draft)


def access_revision(grant: Grant, subject: Subject, number: int | None) -> Revision:
    """With no number, the draft."""
    if number is None:
        return subject.latest
    revision = subject.revisions.filter(number=number).first()
    if revision is None or hidden(grant).intersection(revision.uses):
        raise NotFound(f"The {subject} has no revision {number}.")
    return revision


def revision_for(grant: Grant, subject: Subject, number: int, draft: Draft) -> Revision:
    """Not yet saved."""
    return Revision(
        account=grant.account,
        subject_id=subject.id,
        number=number,
        title=draft.title,
        description=draft.description,
        uses=sorted(set(draft.uses)),
        author=grant.actor,
        text=draft.text,
    )


def save_drafts(grant: Grant, drafted: Sequence[Subject]) -> None:
    """Many at once, each new or read under the lock, with an unsaved revision as its `draft`."""
    if drafted:
        new = [each for each in drafted if each._state.adding]
        old = [each for each in drafted if not each._state.adding]
        insert_all(new)
        Revision.objects.bulk_create(each.latest for each in drafted)
        _POINT.run_many([(each.latest.id.hex, each.id.hex) for each in old])
        Stamp.renew(grant.account.id)
        retire_stale(grant.account, [each.reference for each in drafted])


def _add_revision(grant: Grant, subject: Subject, number: int, draft: Draft) -> Subject:
    subject.draft = revision_for(grant, subject, number, draft)
    subject.draft.save(force_insert=True)
    subject.save(update_fields=["draft"])
    retire_stale(grant.account, [subject.reference])
    return subject


def set_enabled(grant: Grant, subject: Subject, enabled: bool) -> None:
    subject.enabled = enabled
    subject.save(update_fields=["enabled"])
    if not enabled:
        kind_named(subject.kind).withdrawn(grant, subject)


def delete_subject(grant: Grant, kind: str, slug: str) -> None:
    lock_configuration(grant)
    subject = access_subject(grant, kind, slug)
    if subject.live_id and not grant.is_owner:
        raise Forbidden(f"The {subject} is live, so only an owner who is signed in may delete it.")
    if users := live_dependents(grant, [subject.reference]):
        named = ", ".join(ref.replace(":", " ") for ref in users[:10])
        raise Conflict(f"The {subject} is used by what is live: {named}. Change that first.")
    subject.deleted_at = timezone.now()
    subject.save(update_fields=["deleted_at"])
    retire_stale(grant.account, [subject.reference])
    kind_named(kind).withdrawn(grant, subject)
    subject_deleted.send(Subject, subject=subject)
