from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.inbox.models import InboxEntry

Kind = InboxEntry.Kind
PROBLEMS = (Kind.RUN, Kind.LIMIT, Kind.CONNECTOR, Kind.AUTOMATION, Kind.CHANNEL)
"""Only an owner can put these right."""
PASSABLE = (*PROBLEMS, Kind.NOTICE)


def post(
    account_id: UUID,
    kind: str,
    title: str,
    body: str = "",
    *,
    about: str = "",
    url: str = "",
    run_id: UUID | None = None,
) -> None:
    """Add an entry, unless an open one is already about the same thing."""
    short_title = Truncator(" ".join(title[:1000].split())).chars(300)
    entry = InboxEntry(
        account_id=account_id,
        kind=kind,
        about=about or f"{kind}:{uuid4()}",
        title=short_title,
        body=body if len(title) <= 300 else f"{title}\n\n{body}",
        url=url,
        run_id=run_id,
    )
    InboxEntry.objects.bulk_create([entry], ignore_conflicts=True)


def is_open(account_id: UUID, title: str, body: str) -> bool:
    same = InboxEntry.objects.filter(account_id=account_id, title=title, body=body)
    return same.filter(resolved_at=None).exists()


def resolve(account_id: UUID, *about: str) -> None:
    InboxEntry.objects.filter(account_id=account_id, about__in=about, resolved_at=None).update(
        resolved_at=timezone.now()
    )


def entries(grant: Grant) -> QuerySet[InboxEntry]:
    """Entries can hold customer data, which builders may not see."""
    if grant.role == Role.BUILDER:
        return InboxEntry.of(grant).filter(kind=Kind.REVIEW)
    if grant.role == Role.OPERATOR:
        return InboxEntry.of(grant).filter(passed_by="")
    return InboxEntry.of(grant)
