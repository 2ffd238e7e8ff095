"""After a restore, what was waiting in the backup may have been done since. So it is held."""

import time
from collections import Counter
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone
from django_q.models import OrmQ

from routines.automation.firings import fire_due
from routines.models import Schedule, Trigger, TriggerEvent
from sales.messaging.models import FollowUp, Outgoing
from sayso.accounts.grants import system_grant
from sayso.accounts.models import Account
from sayso.accounts.services.audit import audit
from sayso.bell import Bell
from sayso.errors import Conflict
from sayso.inbox.models import Delivery, InboxEntry, NotificationChannel
from sayso.inbox.services import entries as inbox
from sayso.installation.models import HeldRun, Hold
from sayso.runs.models import Run, Worker
from sayso.runs.services import cancel
from sayso.spend.till import charge_orphans

ABOUT = "restore:hold"
WARNING = (
    "This run is held, because it was restored from a backup and may have gone on after that was "
    "taken. An owner can release or cancel it under Data."
)
_MAYBE_DONE = "It was waiting when a backup was taken, and may have been handled after that."
_COUNTED = {
    "runs": "Held runs ({:,}) may have gone on after the backup. One that is resumed does again "
    "whatever it did since, effects included.",
    "messages": "Messages that were queued ({:,}) may have been sent. They are now `unknown` in "
    "the outbox, and are sent only if you say so.",
    "events": "Events that were waiting ({:,}) may have started runs. They are now `ignored` in "
    "their triggers' logs, where each can be tried again.",
    "follow_ups": "Follow-ups that fell due before the restore ({:,}) may have been sent, and are "
    "dropped.",
    "notifications": "Notifications that were unsent ({:,}) may have gone out, and are now only in "
    "the inbox.",
}
_ALWAYS = (
    "Polls, triggers, customer channels, `{run.since}` and steps with `once` go on from where they "
    "were in the backup, so they may handle again what came after it.",
    "Spending after the backup is not in the ledger. Opt-outs, erasures, revoked keys and changed "
    "passwords from after it are lost: make those changes again.",
)


def hold_everything(backup_taken_at: datetime) -> None:
    Worker.objects.all().delete()
    OrmQ.objects.all().delete()  # Its tasks send mail.
    for account in Account.objects.all():
        # A backup of an account that was still held keeps the earlier time.
        hold, _ = Hold.objects.get_or_create(
            account=account, defaults={"backup_taken_at": backup_taken_at}
        )
        hold.set_aside = dict(Counter(hold.set_aside) + Counter(_set_aside(account)))
        hold.restored_at = timezone.now()
        hold.save()
        _hold_runs(account)
        inbox.post(
            account.id,
            inbox.Kind.AUTOMATION,
            "This account was restored from a backup, and is held",
            "Automation, unfinished runs, notifications and the outbox wait until an owner "
            "releases them, so that nothing is done twice.",
            about=ABOUT,
            url="/data/",
        )
        InboxEntry.objects.filter(account=account, announced=False).update(announced=True)
        audit(system_grant(account, "The host's administrator"), "restore_backup")
    _skip_missed_firings()


def _skip_missed_firings() -> None:
    """Now, since a worker that first started after the release would catch up on them."""
    missed = Schedule.objects.filter(next_at__lte=timezone.now())
    while missed.exists():
        fire_due()


def _set_aside(account: Account) -> dict[str, int]:
    queued = Outgoing.objects.filter(account=account, status__in=Outgoing.UNDER_WAY)
    unknown = Outgoing.Status.UNKNOWN
    events = TriggerEvent.objects.filter(
        trigger__account=account, outcome=TriggerEvent.Outcome.WAITING
    )
    Trigger.objects.filter(account=account).update(waiting=0, held="", wake_at=None)
    NotificationChannel.objects.filter(account=account).update(due_at=None, claim=None)
    return {
        "messages": queued.update(status=unknown, reason=unknown, detail=_MAYBE_DONE, due_at=None),
        "events": events.update(outcome=TriggerEvent.Outcome.IGNORED, reason=_MAYBE_DONE),
        "follow_ups": FollowUp.objects.filter(account=account, due_at__lte=time.time()).delete()[0],
        "notifications": Delivery.objects.filter(channel__account=account).delete()[0],
    }


def _hold_runs(account: Account) -> None:
    for run in list(Run.objects.filter(account=account, status__in=Run.UNFINISHED, hold=None)):
        if run.worker_id:
            charge_orphans([run.id])
        run.status, run.worker_id, run.wake_at = Run.Status.WAITING, None, None
        run.warnings = [*run.warnings, WARNING]
        run.save(update_fields=["status", "worker_id", "wake_at", "warnings"])
        HeldRun.objects.create(run=run)


def held_runs(account: Account) -> QuerySet[Run]:
    held = HeldRun.objects.values("run_id")
    return Run.objects.filter(account=account, status=Run.Status.WAITING, id__in=held)


def may_have_happened(hold: Hold, runs: int) -> list[str]:
    counts = {"runs": runs, **hold.set_aside}
    return [*(_COUNTED[what].format(count) for what, count in counts.items() if count), *_ALWAYS]


def release(account: Account, *, resume: bool) -> tuple[int, list[str]]:
    """Returns how many runs were held, and what may have happened."""
    if (hold := Hold.objects.select_for_update().filter(account=account).first()) is None:
        raise Conflict("Nothing is held in this account.")
    runs = list(held_runs(account).select_for_update())
    for run in runs:
        run.warnings = [each for each in run.warnings if each != WARNING]
        # A run that was waiting finds that out again from its journal.
        run.status, run.wake_at = Run.Status.QUEUED, run.created_at.timestamp()
        run.save(update_fields=["status", "wake_at", "warnings"])
        if not resume:
            cancel(run, "It was restored from a backup, and an owner chose not to resume it.")
    HeldRun.objects.filter(run__account=account).delete()
    said = may_have_happened(hold, len(runs))
    hold.delete()
    inbox.resolve(account.id, ABOUT)
    Bell.WORK.ring()
    return len(runs), said
