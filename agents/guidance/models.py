from django.db import models

from agents.conversations.models import Conversation, Message
from sayso.accounts.models import AccountRow
from sayso.database import JsonText
from sayso.reviews.models import Subject


class Artifact(AccountRow):
    """One thing that an agent is given. It is no `Subject`, since an agent may have thousands."""

    agent = models.ForeignKey(Subject, models.CASCADE, related_name="artifacts", db_index=False)
    key = models.CharField(max_length=255)
    # Null only inside the transaction that saves the first version.
    draft = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    live = models.ForeignKey("Version", models.SET_NULL, null=True, related_name="+")
    enabled = models.BooleanField(default=False, help_text="Whether chats use what is live.")
    tool = models.CharField(max_length=300, blank=True, help_text="Bound to a tool requirement.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_artifact_key")]

    @property
    def latest(self) -> "Version":
        assert self.draft is not None
        return self.draft

    @property
    def in_force(self) -> "Version | None":
        return self.live if self.live and not self.live.removed else None

    @property
    def is_pending(self) -> bool:
        """Whether approving its draft would change anything."""
        return self.draft_id != self.live_id and bool(self.in_force or not self.latest.removed)


class Version(models.Model):
    """One revision of an artifact. What it says never changes."""

    artifact = models.ForeignKey(Artifact, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=32)
    removed = models.BooleanField(default=False, help_text="It withdraws what it holds.")
    author = models.CharField(max_length=500)
    created_at = models.DateTimeField(auto_now_add=True)
    approved_at = models.DateTimeField(null=True)
    label = models.TextField()
    content = models.TextField(help_text="Its shape, as JSON.")
    switches = JsonText(
        null=True, help_text="Its artifact's `enabled` and `tool`, for a rollback to bring back."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["artifact", "number"], name="one_version")]


class Embedding(models.Model):
    version = models.OneToOneField(Version, models.CASCADE, primary_key=True)
    model = models.CharField(max_length=300)
    numbers = models.BinaryField(help_text="For each phrasing, a unit vector of 16-bit floats.")


class Change(AccountRow):
    """Some drafts of one agent's artifacts, as the subject of a review."""

    subject = models.OneToOneField(Subject, models.CASCADE, related_name="change")
    agent = models.ForeignKey(Subject, models.CASCADE, related_name="changes")
    digest = models.CharField(max_length=64, db_index=True, help_text="Of `moves`.")
    moves = JsonText(help_text="For each artifact, the ids of its live version and of its draft.")


class Progress(models.Model):
    """How far a conversation is through a workflow."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="+"
    )
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    position = JsonText()
    asked_at = models.DateTimeField()


class Submission(AccountRow):
    """The answers to a workflow that was completed."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="submissions")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    answers = JsonText()

    class Meta:
        indexes = [models.Index(fields=["account", "created_at"])]


class Miss(models.Model):
    """A customer's message to which the agent found no answer."""

    message = models.OneToOneField(Message, models.CASCADE, primary_key=True, related_name="+")
    agent = models.ForeignKey(Subject, models.CASCADE, related_name="misses")

    class Meta:
        indexes = [models.Index(fields=["agent", "message"])]


class TranscriptAccess(models.Model):
    """An owner lets keys and connections read this agent's transcripts."""

    agent = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="+")
