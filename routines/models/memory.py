"""What `once` and `poll` steps remember between runs. It belongs to a routine and a step's id."""

from django.db import models
from django.utils import timezone

from sayso.database import JsonText
from sayso.reviews.models import Subject


class Claim(models.Model):
    """One item's key, which no other run may process."""

    class State(models.TextChoices):
        HELD = "held", "Held by its run"
        DONE = "done", "Done"
        EXISTED = "existed", "There before the poll began"
        ACTED = "acted", "Failed after it had acted"
        PENDING = "pending", "To be resumed"
        GIVEN_UP = "given_up", "Failed too often"

    routine = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    step = models.CharField(max_length=64)
    digest = models.CharField(max_length=32)
    key = models.TextField(help_text="The start of the key, for people: customer data.")
    state = models.CharField(max_length=16, choices=State)
    claimed_at = models.DateTimeField(default=timezone.now)
    run_id = models.UUIDField(help_text="The last run that held it.")
    origin = models.CharField(max_length=36, help_text="The first run of that run's line.")
    place = models.TextField(help_text="The item's key in that run's journal.")

    cursor = models.ForeignKey("Cursor", models.SET_NULL, null=True, related_name="+")
    item = JsonText(null=True, help_text="A poll's item, until it is done.")
    attempts = models.PositiveSmallIntegerField(default=0, help_text="Those that failed.")
    trail = JsonText(default=list, help_text="Each earlier run and place that worked on it.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["routine", "step", "digest"], name="claimed_once")
        ]
        indexes = [
            models.Index(fields=["routine", "step", "state", "claimed_at"]),
            models.Index(fields=["routine", "step", "claimed_at"]),
        ]


class Cursor(models.Model):
    """How far a `poll` step has read."""

    routine = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    step = models.CharField(max_length=64)
    tool = models.CharField(max_length=255)
    scope = models.CharField(max_length=32, help_text="Inside a foreach, its arguments' digest.")
    position = JsonText(null=True)
    begun = models.BooleanField(default=False, help_text="It has passed what `start` leaves out.")
    moved_at = models.DateTimeField(null=True)
    run_id = models.UUIDField(null=True, help_text="The run that holds it, unless that has ended.")
    place = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["routine", "step", "tool", "scope"], name="one_cursor")
        ]
