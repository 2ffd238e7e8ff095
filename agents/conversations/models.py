from django.db import models
from django.db.models import Q
from django.utils import timezone

from sayso.accounts.models import AccountRow
from sayso.reviews.models import Subject

_NOBODY_YET = "nobody yet"
WAITING = Q(taken_by=_NOBODY_YET)
HELD = Q(taken_by__gt="") & ~WAITING
WENT_BADLY = Q(handed_over=True) | Q(alerted=True) | Q(unanswered=True)


class Conversation(AccountRow):
    TEST = "test"
    """The `source` of a chat that a member or a key holds. Any other is a customer's."""
    NOBODY_YET = _NOBODY_YET
    """The `taken_by` of a conversation that waits for a person."""

    agent = models.ForeignKey(Subject, models.CASCADE, related_name="conversations")
    source = models.CharField(max_length=32)
    listener = models.CharField(max_length=16, help_text="An `agents.audience.Listener`.")
    title = models.CharField(max_length=200, blank=True)
    actor = models.CharField(max_length=500, help_text="Who its turns are started by.")
    caller_id = models.UUIDField(null=True, help_text="The user or credential whose chat it is.")
    by_key = models.BooleanField(default=False)
    client_id = models.UUIDField(null=True, db_index=True)
    about_run_id = models.UUIDField(null=True)
    uses_drafts = models.BooleanField(default=False, help_text="Its turns are previews.")
    may_activate = models.BooleanField(default=False, help_text="A builder may turn things on.")

    last_number = models.PositiveIntegerField(default=0)
    last_message_at = models.DateTimeField(default=timezone.now)
    asked_through = models.PositiveIntegerField(default=0, help_text="The last that wants a reply.")
    answered_through = models.PositiveIntegerField(default=0)
    unproven_through = models.PositiveIntegerField(default=0, help_text="The last in doubt.")
    run_id = models.UUIDField(null=True, help_text="The turn in progress.")
    summary = models.TextField(blank=True)
    summarized_through = models.PositiveIntegerField(default=0)

    taken_by = models.CharField(max_length=500, blank=True, help_text="The agent is silent if set.")
    handed_over = models.BooleanField(default=False, help_text="A person took it at some point.")
    alerted = models.BooleanField(default=False)
    unanswered = models.BooleanField(default=False, help_text="The agent failed the customer.")

    class Meta:
        indexes = [
            models.Index(fields=["account", "last_message_at"]),
            models.Index(fields=["agent", "last_message_at"]),
            models.Index(fields=["account", "source", "caller_id", "last_message_at"]),
            models.Index(
                fields=["account", "last_message_at", "id"], condition=WAITING, name="waiting_chats"
            ),
            models.Index(
                fields=["account", "last_message_at", "id"], condition=HELD, name="held_chats"
            ),
            *(
                models.Index(fields=["account", "last_message_at", "id"], condition=met, name=name)
                for name, met in {
                    "alerted_chats": Q(alerted=True),
                    "unanswered_chats": Q(unanswered=True),
                    "handed_over_chats": Q(handed_over=True),
                }.items()
            ),
            models.Index(fields=["account", "source", "last_message_at"]),
        ]

    @property
    def path(self) -> str:
        return f"/{'chats' if self.source == self.TEST else 'conversations'}/{self.id}/"


class Message(models.Model):
    class Role(models.TextChoices):
        CUSTOMER = "customer"
        """Whoever talks to the agent, also in a test."""
        AGENT = "agent"
        OPERATOR = "operator"

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="messages", db_index=False
    )
    number = models.PositiveIntegerField()
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)
    author = models.CharField(max_length=500, blank=True)
    run_id = models.UUIDField(null=True, help_text="The turn that wrote it.")
    answers = models.PositiveIntegerField(default=0, help_text="The last message that it answers.")
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "number"], name="one_message_number")
        ]
