from django.db import models
from django.utils import timezone

from agents.conversations.models import Conversation, Message
from agents.guidance.models import Version
from agents.guidance.shapes import SHAPES, Shape
from sayso.accounts.models import AccountRow
from sayso.database import JsonText
from sayso.reviews.models import Review, Subject
from sayso.runs.models import Run


class DesignSession(AccountRow):
    name = models.CharField(max_length=64, help_text="The id that the client minted.")
    agent = models.ForeignKey(Subject, models.CASCADE, related_name="design_sessions")
    title = models.CharField(max_length=200, blank=True)
    revision = models.PositiveIntegerField(default=0)
    updated_at = models.DateTimeField(default=timezone.now)
    stand_in = models.OneToOneField(
        Subject,
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="Holds the proposed artifacts in replays, so that the agent's drafts stay as is.",
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "name"], name="one_design_id")]

    def __str__(self) -> str:
        return self.title or f"Proposal for the {self.agent}"

    @property
    def path(self) -> str:
        return f"/designs/{self.name}/"

    @property
    def about(self) -> str:
        """What its entry in the inbox is known by."""
        return f"design:{self.id}"


class DesignRevision(models.Model):
    session = models.ForeignKey(
        DesignSession, models.CASCADE, related_name="revisions", db_index=False
    )
    number = models.PositiveIntegerField()
    author = models.CharField(max_length=500)
    summary = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "number"], name="one_design_revision")
        ]


class Application(AccountRow):
    """One materialization, which can be rolled back as a whole."""

    session = models.ForeignKey(DesignSession, models.CASCADE, related_name="applications")
    revision = models.PositiveIntegerField()
    applied_by = models.CharField(max_length=500)
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="+")
    rolled_back_at = models.DateTimeField(null=True)


class Item(models.Model):
    """One proposed artifact, from revision `since` to just before `until`. Its words are fixed."""

    session = models.ForeignKey(DesignSession, models.CASCADE, related_name="items", db_index=False)
    key = models.CharField(max_length=255)
    kind = models.CharField(max_length=32)
    since = models.PositiveIntegerField()
    until = models.PositiveIntegerField(null=True)
    is_removal = models.BooleanField(default=False, help_text="Of what the agent has now.")
    by_owner = models.BooleanField(default=False, help_text="An owner edited it in review.")
    sources = JsonText(default=dict, help_text="By source: the revision that held its quotes.")
    warnings = JsonText(default=list)
    replaces = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")

    rejected = models.BooleanField(default=False)
    comment = models.TextField(blank=True)
    application = models.ForeignKey(Application, models.SET_NULL, null=True, related_name="items")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    rolled_back = models.BooleanField(default=False)
    content = models.TextField(help_text="Its shape as JSON, without what customers said.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "key", "since"], name="one_design_item")
        ]

    @property
    def shape(self) -> Shape:
        return SHAPES[self.kind].model_validate_json(self.content)


class TranscriptQuote(models.Model):
    """Kept apart from its item, so that it is read only on purpose and goes with its source."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="quotes")
    position = models.PositiveSmallIntegerField(help_text="In the item's evidence.")
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")
    text = models.TextField()


class KeptCheck(AccountRow):
    """A customer's question that is replayed for each later proposal."""

    agent = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    message = models.OneToOneField(Message, models.CASCADE, related_name="+")


class Replay(AccountRow):
    session = models.ForeignKey(DesignSession, models.CASCADE, related_name="replays")
    revision = models.PositiveIntegerField()
    max_cost = models.BigIntegerField()


class Comparison(models.Model):
    """One question of a replay. The answers are the outputs of its runs."""

    replay = models.ForeignKey(Replay, models.CASCADE, related_name="comparisons")
    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    live_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    proposed_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
