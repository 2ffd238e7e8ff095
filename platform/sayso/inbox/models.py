from django.db import models

from sayso.accounts.models import AccountRow

_OPEN, _RESOLVED = models.Q(resolved_at=None), models.Q(resolved_at__isnull=False)


def entry_kinds() -> list[tuple[str, str]]:
    """A function, so that a new kind needs no migration."""
    return list(InboxEntry.Kind.choices)


class InboxEntry(AccountRow):
    """Something that needs a person. Its `url` leads to the action that resolves it."""

    class Kind(models.TextChoices):
        REVIEW = "review", "A review waits"
        QUESTION = "question", "A run asks a question"
        RUN = "run", "A run failed, or some of it did"
        CONNECTOR = "connector", "A connector needs an owner"
        LIMIT = "limit", "A spending limit was reached"
        AUTOMATION = "automation", "A schedule, a trigger or a poll needs attention"
        CONVERSATION = "conversation", "A customer needs a person"
        OUTBOX = "outbox", "Messages to or from customers need attention"
        NOTICE = "notice", "A routine sent a message"
        CHANNEL = "channel", "A notification channel is failing"

    kind = models.CharField(max_length=32, choices=entry_kinds)
    about = models.CharField(max_length=255, help_text="What it is about, as KIND:ID.")
    title = models.CharField(max_length=300)
    body = models.TextField(blank=True)
    url = models.CharField(max_length=500, blank=True)
    run_id = models.UUIDField(null=True)
    resolved_at = models.DateTimeField(null=True)
    announced = models.BooleanField(default=False, help_text="It is queued on every channel.")
    passed_by = models.CharField(
        max_length=500, db_default="", default="", help_text="Who left it to the owners."
    )
    note = models.TextField(db_default="", default="", help_text="What they wrote with it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account", "about"],
                condition=models.Q(resolved_at=None),
                name="one_open_entry_per_matter",
            )
        ]
        indexes = [
            models.Index(fields=["account", "resolved_at", "created_at"]),
            models.Index(fields=["account", "resolved_at", "kind", "created_at"]),
            models.Index(fields=["account", "created_at"], condition=_OPEN, name="open_entries"),
            models.Index(fields=["account", "created_at"], condition=_RESOLVED, name="resolved"),
            models.Index(
                fields=["account", "kind", "created_at"], condition=_RESOLVED, name="resolved_kinds"
            ),
            models.Index(fields=["account", "resolved_at", "about"]),
            models.Index(
                fields=["created_at"], condition=models.Q(announced=False), name="unannounced"
            ),
        ]


class NotificationChannel(AccountRow):
    """Somewhere outside Sayso that inbox entries are also sent to."""

    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=32)
    settings = models.TextField(help_text="JSON, encrypted.")
    muted_kinds = models.JSONField(default=list, help_text="The kinds of entry that it skips.")
    with_text = models.BooleanField(default=True, help_text="If not, only the kind and a link.")
    enabled = models.BooleanField(default=True)

    due_at = models.FloatField(null=True, help_text="Unix time from which a worker may send.")
    claim = models.UUIDField(null=True, help_text="Set from a send's start to its outcome.")
    may_repeat = models.BooleanField(default=False, help_text="An earlier try may have arrived.")
    sent_at = models.FloatField(default=0)
    quiet_for = models.FloatField(default=0, help_text="Seconds after `sent_at`.")
    failures = models.PositiveIntegerField(default=0, help_text="In a row.")
    error = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(
                fields=["due_at"], condition=models.Q(due_at__isnull=False), name="due_channels"
            )
        ]

    @property
    def about(self) -> str:
        return f"channel:{self.id}"

    @property
    def path(self) -> str:
        return f"/notifications/{self.id}/"


class Delivery(models.Model):
    """An entry that a channel has yet to send."""

    channel = models.ForeignKey(NotificationChannel, models.CASCADE, related_name="deliveries")
    entry = models.ForeignKey(InboxEntry, models.CASCADE, related_name="+")
    message_id = models.UUIDField(null=True, help_text="Fixed at the first try.")
