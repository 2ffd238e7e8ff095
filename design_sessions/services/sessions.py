"""Finding, opening and deleting design sessions, and reading their items."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from agents.config import AGENT
from agents.guidance.shapes import Shape
from design_sessions.checking.evidence import Grounds
from design_sessions.models import DesignSession, Item, TranscriptQuote
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Forbidden, NotFound
from sayso.inbox.services import entries as inbox
from sayso.reviews.access import subjects
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import lock_configuration
from sayso.runs.models import Run


def sessions(grant: Grant) -> QuerySet[DesignSession]:
    reached = DesignSession.of(grant).filter(agent__in=subjects(grant, AGENT))
    return reached.select_related("agent")


def access_session(grant: Grant, name: str) -> DesignSession:
    if (session := sessions(grant).filter(name=name).first()) is None:
        raise NotFound(f'There is no design session "{name}".')
    return session


def lock_session(grant: Grant, name: str, revision: int | None = None) -> DesignSession:
    """For a change to it. With `revision`, it must still be as the caller was shown it."""
    lock_configuration(grant)
    session = access_session(grant, name)
    if revision not in (None, session.revision):
        raise Conflict(
            f"The proposal is at revision {session.revision}, not {revision}, so nothing was "
            "changed. Read it again, and go on from that revision."
        )
    return session


def open_session(grant: Grant, agent: Subject, name: str) -> DesignSession:
    lock_configuration(grant)
    same = DesignSession.of(grant).filter(name=name)
    same.filter(agent__deleted_at__isnull=False).delete()
    if same.exists():
        raise Conflict(
            'This design_session_id is taken. Go on with it with the mode "continue", or mint '
            "a new one."
        )
    return DesignSession.objects.create(account=grant.account, agent=agent, name=name)


def items_of(session: DesignSession, revision: int | None = None) -> QuerySet[Item]:
    if revision is None:
        return session.items.filter(until=None).order_by("key")
    then = Q(until=None) | Q(until__gt=revision)
    return session.items.filter(then, since__lte=revision).order_by("key")


def access_item(session: DesignSession, key: str) -> Item:
    if (item := items_of(session).filter(key=key).first()) is None:
        raise NotFound(f'The proposal has no item "{key}".')
    return item


def with_quotes(grounds: Grounds, items: Collection[Item]) -> dict[str, Shape]:
    """By key, with what customers said. Only for a caller who may read the transcripts."""
    said = TranscriptQuote.objects.filter(item__in=items).values_list("item", "position", "text")
    texts = {(item, position): grounds.as_readable(text) for item, position, text in said}
    shapes = {}
    for item in items:
        shape = item.shape
        evidence = [
            each.model_copy(update={"quote": texts.get((item.id, position), each.quote)})
            for position, each in enumerate(shape.evidence)
        ]
        shapes[item.key] = shape.model_copy(update={"evidence": evidence})
    return shapes


def tell_owner(session: DesignSession) -> None:
    """The inbox has an entry for as long as an item is neither applied nor rejected."""
    if items_of(session).filter(rejected=False, application=None, rolled_back=False).exists():
        title = f"Review a proposal for the {session.agent}"
        about, url = session.about, session.path
        inbox.post(
            session.account_id, inbox.Kind.REVIEW, title, session.title, about=about, url=url
        )
    else:
        inbox.resolve(session.account_id, session.about)


def delete_session(grant: Grant, name: str) -> None:
    session = lock_session(grant, name)
    if not grant.is_owner and (session.applications.exists() or session.replays.exists()):
        raise Forbidden(
            "An owner has applied or replayed this proposal, so only one may delete it."
        )
    if session.replays.filter(comparisons__proposed_run__status__in=Run.UNFINISHED).exists():
        raise Conflict("A replay of this proposal is under way. Wait for it, or stop it.")
    inbox.resolve(session.account_id, session.about)
    session.delete()
    if session.stand_in:
        session.stand_in.delete()
