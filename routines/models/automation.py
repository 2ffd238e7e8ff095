from typing import Any, ClassVar

from django.db import models
from django.db.models import Q
from django.utils import timezone
from pydantic_core import to_json

from sayso.accounts.models import AccountRow
from sayso.database import JsonText
from sayso.reviews.models import Subject
from sayso.runs.models import Run

WEBHOOK = "webhook"
"""The source of a trigger that has no connector."""


def _index_where_set(field: str, name: str) -> models.Index:
    return models.Index(fields=[field], condition=Q(**{f"{field}__isnull": False}), name=name)


class Automation(AccountRow):
    """A schedule or a trigger. Only its `live` definition ever starts a run."""

    kind: ClassVar[str]

    routine = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField(default=1, help_text="The draft's.")
    draft = JsonText(help_text="Its latest definition.")
    live = JsonText(null=True, help_text="The definition that an owner approved.")
    enabled = models.BooleanField(default=False)
    trouble = models.TextField(blank=True, help_text="Why it is not starting runs. Holds no data.")

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                condition=Q(enabled=False) | Q(live__isnull=False), name="%(class)s_was_approved"
            )
        ]

    def __str__(self) -> str:
        return f'{self.kind} of "{self.routine.slug}"'

    @property
    def approved(self) -> bool:
        """Whether no change waits for an owner. As JSON, because Python takes true for 1."""
        return to_json(self.live) == to_json(self.draft)

    @property
    def path(self) -> str:
        return f"/automation/{self.kind}s/{self.id}/"


class Schedule(Automation):
    kind = "schedule"

    next_at = models.DateTimeField(null=True, help_text="Null unless it is enabled.")

    class Meta(Automation.Meta):
        indexes = [
            _index_where_set("next_at", "due_schedules"),
            models.Index(fields=["account", "created_at"]),
        ]


class Firing(models.Model):
    """What became of one instant of a schedule."""

    class Outcome(models.TextChoices):
        STARTED = "started"
        SKIPPED = "skipped"
        FAILED = "failed"

    schedule = models.ForeignKey(Schedule, models.CASCADE, related_name="firings", db_index=False)
    due_at = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=16, choices=Outcome)
    late = models.BooleanField(default=False)
    reason = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["schedule", "due_at"], name="fired_once")]
        indexes = [
            models.Index(
                fields=["schedule", "due_at"], condition=Q(run__isnull=False), name="fired_runs"
            ),
            models.Index(fields=["created_at"], condition=Q(run=None), name="fired_nothing"),
        ]


class Trigger(Automation):
    kind = "trigger"

    source = models.CharField(max_length=64, blank=True, help_text="The live definition's.")
    event = models.CharField(max_length=200, blank=True, help_text="The live definition's.")
    deleted = models.BooleanField(default=False, help_text="It goes once it has unsubscribed.")

    digest = models.CharField(max_length=64, unique=True, help_text="Of the token in its URL.")
    token = models.TextField(help_text="Encrypted.")
    secret = models.TextField(help_text="Encrypted. For a sender that lets Sayso choose it.")
    senders_secret = models.TextField(blank=True, help_text="Encrypted. It takes that one's place.")

    waiting = models.PositiveIntegerField(default=0, help_text="How many events wait.")
    held = models.TextField(blank=True, help_text="Why they wait.")
    wake_at = models.FloatField(null=True, help_text="Unix time at which to look at them.")

    contact_at = models.FloatField(null=True, help_text="Unix time to poll or to (un)subscribe.")
    leased_until = models.FloatField(default=0, help_text="A worker is contacting its source.")
    listening = JsonText(null=True, help_text="What its poll state or subscription is for.")
    poll_state = JsonText(null=True)
    subscription = models.TextField(blank=True, help_text="Encrypted.")
    parting = models.TextField(
        blank=True, help_text="Encrypted. Its connector's old link, until it has unsubscribed."
    )
    failures = models.PositiveIntegerField(default=0, help_text="Of its source, in a row.")

    class Meta(Automation.Meta):
        indexes = [
            _index_where_set("wake_at", "due_triggers"),
            _index_where_set("contact_at", "due_sources"),
            models.Index(fields=["account", "source", "event"]),
            models.Index(fields=["account", "created_at"]),
        ]

    @property
    def wanted(self) -> dict[str, Any] | None:
        """What it should be `listening` for at its connector."""
        if not self.enabled or self.source == WEBHOOK:
            return None
        what = {name: self.live[name] for name in ("source", "event", "parameters")}
        return what | {"address": self.digest}


class TriggerEvent(models.Model):
    """A line of a trigger's log. Those that wait are also its queue, in the order of their ids."""

    class Outcome(models.TextChoices):
        WAITING = "waiting"
        STARTED = "started"
        FILTERED = "filtered"
        DUPLICATE = "duplicate"
        IGNORED = "ignored"
        REFUSED = "refused"
        """It was not accepted, and its sender was told."""
        FAILED = "failed"

    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="events", db_index=False)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    key = models.CharField(max_length=64, null=True, help_text="Its id's digest.")
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.TextField(blank=True, help_text="Holds no data.")
    depth = models.PositiveSmallIntegerField(default=0, help_text="How many runs led to it.")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    started_at = models.FloatField(null=True, help_text="Unix time, for the rate limit.")
    detail = models.TextField(blank=True, help_text="The rest of the reason: customer data.")
    payload = JsonText(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trigger", "key"], name="delivered_once")]
        indexes = [
            models.Index(fields=["trigger", "id"]),
            models.Index(fields=["trigger", "outcome", "id"]),
            models.Index(fields=["trigger", "started_at"]),
        ]

    @property
    def can_retry(self) -> bool:
        unused = (self.Outcome.FAILED, self.Outcome.FILTERED, self.Outcome.IGNORED)
        return self.outcome in unused and self.payload is not None
