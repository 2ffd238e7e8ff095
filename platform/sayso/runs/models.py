import uuid

from django.db import models
from django.db.models import Q

from sayso.accounts.models import AccountRow
from sayso.database import JsonText
from sayso.reviews.models import Revision, Subject


class Worker(models.Model):
    """A worker's lease on its runs. The id is the fencing token: no row, no writes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    host = models.CharField(max_length=255)
    pid = models.PositiveIntegerField()
    expires_at = models.DateTimeField()


class Run(AccountRow):
    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting"
        SUCCEEDED = "succeeded"
        PARTIAL = "partial"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Mode(models.TextChoices):
        LIVE = "live"
        PREVIEW = "preview"
        REHEARSAL = "rehearsal"

    BUSY = (Status.QUEUED, Status.RUNNING)
    UNFINISHED = (*BUSY, Status.WAITING)
    RETRIABLE = (Status.PARTIAL, Status.FAILED, Status.CANCELLED)

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="runs", db_index=False)
    slug = models.CharField(max_length=64, help_text="Its subject's.")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+", db_index=False)
    program = models.CharField(max_length=32)
    mode = models.CharField(max_length=16, choices=Mode)
    pins = models.JSONField(help_text="Reference to revision id, for all that it uses.")
    options = JsonText(help_text="What its program needs besides the input.")
    started_by = models.CharField(max_length=500)
    by_key = models.BooleanField(help_text="It counts toward the limit on what keys spend.")
    predecessor = models.OneToOneField("self", models.SET_NULL, null=True, related_name="successor")
    lineage = models.JSONField(default=list, help_text="The runs that it retries, oldest first.")

    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED)
    error = JsonText(null=True)
    warnings = JsonText(default=list)
    agent_calls = models.PositiveIntegerField(default=0)
    failed_items = models.PositiveIntegerField(default=0)
    cost = models.BigIntegerField(default=0)
    worked = models.FloatField(default=0, help_text="Seconds on a worker, so not of waiting.")
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    worker_id = models.UUIDField(null=True)
    wake_at = models.FloatField(null=True, help_text="Unix time from which a worker may take it.")
    signalled = models.BooleanField(default=False, help_text="Its worker has news to read.")
    stop = JsonText(null=True, help_text="Why it was asked to stop.")
    crashes = models.PositiveSmallIntegerField(default=0, help_text="In a row, with no progress.")
    crash_mark = models.IntegerField(default=-1, help_text="Its last entry at the last crash.")

    class Meta:
        indexes = [
            # With the columns that lists filter by, so that a run that does not match is not read.
            models.Index(fields=["account", "created_at", "program", "mode", "slug"]),
            models.Index(fields=["account", "status", "created_at", "program", "mode", "slug"]),
            models.Index(fields=["subject", "created_at"]),
            models.Index(fields=["subject", "status", "created_at"]),
            models.Index(fields=["revision", "mode", "created_at"]),
            models.Index(
                fields=["account", "mode", "created_at"],
                condition=Q(mode="preview") | Q(mode="rehearsal"),
                name="trial_runs",
            ),
            models.Index(fields=["wake_at"], condition=Q(wake_at__isnull=False), name="due_runs"),
            models.Index(
                fields=["worker_id", "signalled"],
                condition=Q(worker_id__isnull=False),
                name="held_runs",
            ),
        ]

    @property
    def path(self) -> str:
        return f"/runs/{self.id}/"

    @property
    def has_ended(self) -> bool:
        return self.status not in self.UNFINISHED

    @property
    def has_output(self) -> bool:
        return self.status in (self.Status.SUCCEEDED, self.Status.PARTIAL)

    @property
    def origin(self) -> str:
        """The id of the first run of its line, which retries share."""
        return str(self.lineage[0] if self.lineage else self.id)


class Entry(models.Model):
    """One row of a run's journal. Rows are only added; the last one of a key is its state."""

    class Status(models.TextChoices):
        RUNNING = "running"
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"
        CONTINUED = "continued"
        """Failed, and the run went on without it."""
        RETRIED = "retried"
        """Had failed, inside something that is being tried again."""

    INPUT, OUTPUT = "$input", "$output"

    pk = models.CompositePrimaryKey("run_id", "number")
    run = models.ForeignKey(Run, models.CASCADE, related_name="entries", db_index=False)
    number = models.IntegerField()
    key = models.TextField(help_text="Stable across replays and retries.")
    step = models.TextField(help_text="Its place, for people: step ids and item positions.")
    kind = models.CharField(max_length=32)
    status = models.CharField(max_length=16, choices=Status)
    digest = models.CharField(max_length=32, help_text="Of its arguments, if it may be reused.")
    effect = models.BooleanField(help_text="It acted on the world, beyond reading.")
    calls = models.PositiveSmallIntegerField()
    cost = models.BigIntegerField()
    at = models.FloatField()
    value = JsonText(null=True)
    detail = JsonText(null=True)


class Question(AccountRow):
    """What a run asks a person."""

    class State(models.TextChoices):
        OPEN = "open"
        ANSWERED = "answered"
        EXPIRED = "expired"
        WITHDRAWN = "withdrawn"

    run = models.ForeignKey(Run, models.CASCADE, related_name="questions", db_index=False)
    key = models.CharField(max_length=32)
    step = models.TextField()
    text = models.TextField()
    choices = JsonText(null=True)
    schema = JsonText(null=True)
    expires_at = models.DateTimeField(null=True)
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    answer = JsonText(null=True)
    answered_by = models.CharField(max_length=500, blank=True)
    unheard = models.BooleanField(default=False, help_text="Its worker has yet to read the answer.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="asked_once")]
        indexes = [
            models.Index(fields=["run", "state", "created_at"]),
            models.Index(fields=["run"], condition=Q(unheard=True), name="unheard_answers"),
        ]

    @property
    def about(self) -> str:
        return f"question:{self.id}"
