"""What outreach may not do. Replies to a customer are not outreach."""

from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from sales.messaging.models import Outgoing, OutreachLimits
from sales.models import Client
from sayso.accounts.models import Account

Status = Outgoing.Status


def limits_of(account_id: UUID) -> OutreachLimits:
    saved = OutreachLimits.objects.filter(account_id=account_id).first()
    return saved or OutreachLimits(account_id=account_id)


def forbids(client: Client, but: UUID | None = None, *, count_queued: bool = True) -> str:
    """The reason that no outreach may go to the client, if there is one."""
    if client.opted_out:
        return "opted_out"
    if client.is_sample:
        return "sample"
    limits = limits_of(client.account_id)
    counted = Q(
        status__in=(Status.SENDING, Status.SENT, Status.UNKNOWN),
        sent_at__gt=timezone.now() - timedelta(days=limits.per_days),
    )
    if count_queued:
        counted |= Q(status=Status.QUEUED)
    others = Outgoing.objects.filter(counted, client=client, is_outreach=True)
    reached = others.exclude(id=but or UUID(int=0)).count() >= limits.max_messages
    return "cap_reached" if reached else ""


def quiet_until(account: Account, now: datetime) -> datetime | None:
    """When the quiet hours end, if it is within them."""
    limits, local = limits_of(account.id), now.astimezone(account.zone)
    start, end, clock = limits.quiet_from, limits.quiet_until, local.time()
    if not (start <= clock < end if start <= end else clock >= start or clock < end):
        return None
    day = local.date() + timedelta(days=clock >= end)
    return datetime.combine(day, end, account.zone).replace(fold=local.fold)
