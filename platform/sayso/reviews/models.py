from typing import Any
from uuid import UUID, uuid4

from django.db import models

from sayso.accounts.models import Account, AccountRow
from sayso.database import JsonText, Sql


def reference(kind: str, slug: str) -> str:
    """How one subject names another."""
    return f"{kind}:{slug}"


class Stamp(models.Model):
    """Changes whenever one of the account's subjects does. `Usage` is kept until then."""

    _RENEW = Sql(
        """INSERT INTO reviews_stamp (account_id, value) VALUES (%s, %s)
        ON CONFLICT (account_id) DO UPDATE SET value = excluded.value"""
    )

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    value = models.UUIDField()

    @classmethod
    def renew(cls, account_id: UUID) -> None:
        """Saving a subject does this by itself. Writing many at once does not."""
        cls._RENEW.run(account_id.hex, uuid4().hex)


class Subject(AccountRow):
    """Anything with revisions: a routine, an agent, a skill or a knowledge source."""

    kind = models.CharField(max_length=32)
    slug = models.CharField(max_length=64)
    # Null only inside the transaction that saves the first revision.
    draft = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    live = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    enabled = models.BooleanField(default=True, help_text="What is off cannot run at all.")
    deleted_at = models.DateTimeField(null=True, help_text="Its runs keep their revisions.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account", "kind", "slug"],
                condition=models.Q(deleted_at=None),
                name="one_subject_per_slug",
            )
        ]

    def __str__(self) -> str:
        return f'{self.kind} "{self.slug}"'

    def save(self, **options: Any) -> None:
        super().save(**options)
        if options.get("update_fields") != ["enabled"]:
            Stamp.renew(self.account_id)

    @property
    def reference(self) -> str:
        return reference(self.kind, self.slug)

    @property
    def path(self) -> str:
        return f"/{self.kind}s/{self.slug}/"

    @property
    def latest(self) -> "Revision":
        assert self.draft is not None
        return self.draft


class Revision(AccountRow):
    """One saved version. What it says never changes."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    uses = models.JSONField(help_text="References to what it names directly.")
    author = models.CharField(max_length=500)
    approved_at = models.DateTimeField(null=True)
    text = models.TextField(help_text="The whole canonical text, as a review shows it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "number"], name="one_number")]


class Review(AccountRow):
    class Status(models.TextChoices):
        PENDING = "pending"
        APPROVED = "approved"
        REJECTED = "rejected"
        STALE = "stale"
        """Something that it pinned has moved, so it can no longer be approved."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="reviews")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    alone = models.BooleanField(default=False, help_text="Leaves out its dependencies' drafts.")
    note = models.TextField(blank=True)
    requested_by = models.CharField(max_length=500)
    basis = models.JSONField(help_text="Everything that must not move before approval.")
    report = JsonText(help_text="What the owner is shown.")
    comment = models.TextField(blank=True)
    decided_by = models.CharField(max_length=500, blank=True)
    decided_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["account", "created_at"]),
            models.Index(fields=["account", "status", "created_at"]),
            models.Index(fields=["subject", "status", "created_at"]),
        ]

    def __str__(self) -> str:
        return f"Review of the {self.subject}"

    @property
    def about(self) -> str:
        """Its matter in the inbox. A subject has one review there at a time."""
        return f"review:{self.subject_id}"

    @property
    def path(self) -> str:
        return f"/reviews/{self.id}/"
