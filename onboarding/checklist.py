"""An owner's first steps, each worked out from what the account really has."""

from dataclasses import dataclass

from agents.builder.services import BUILDER
from agents.config import DEFAULT_ALIAS
from agents.conversations.models import Conversation
from agents.providers.aliases import alias_blockers
from onboarding.models import ChecklistDismissal
from routines.definitions import ROUTINE
from routines.models import Schedule, Trigger
from sales.models import Client
from sayso.accounts.grants import Grant
from sayso.accounts.models import Credential
from sayso.inbox.models import NotificationChannel
from sayso.runs.models import Run


@dataclass(frozen=True)
class Checklist:
    steps: dict[str, bool]

    @property
    def done(self) -> int:
        return sum(self.steps.values())

    @property
    def next(self) -> str | None:
        return next((name for name, is_done in self.steps.items() if not is_done), None)


def checklist_for(grant: Grant) -> Checklist | None:
    """None once it is finished or dismissed, and for anyone but an owner."""
    if not grant.is_owner or is_dismissed(grant):
        return None
    steps = {
        "ran": Run.of(grant).filter(program=ROUTINE, mode=Run.Mode.LIVE).exists(),
        "model": not alias_blockers(grant.account.id, [DEFAULT_ALIAS]),
        "clients": has_own_clients(grant),
        "automated": any(k.of(grant).filter(enabled=True).exists() for k in (Schedule, Trigger)),
        "notified": NotificationChannel.of(grant).exists(),
        "described": Credential.of(grant).filter(revoked_at=None).exists()
        or Conversation.of(grant).filter(source=Conversation.TEST, agent__slug=BUILDER).exists(),
    }
    return None if all(steps.values()) else Checklist(steps)


def has_own_clients(grant: Grant) -> bool:
    return Client.of(grant).filter(is_sample=False).exists()


def is_dismissed(grant: Grant) -> bool:
    return ChecklistDismissal.objects.filter(account=grant.account).exists()


def set_dismissed(grant: Grant, dismissed: bool) -> None:
    if dismissed:
        ChecklistDismissal.objects.get_or_create(account=grant.account)
    else:
        ChecklistDismissal.objects.filter(account=grant.account).delete()
