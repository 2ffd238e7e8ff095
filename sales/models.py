from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.utils import timezone

from sales.contacts import searchable
from sales.trigrams import TrigramText
from sayso.accounts.grants import Grant
from sayso.accounts.models import Account, AccountRow
from sayso.database import JsonText


class Stage(AccountRow):
    name = models.CharField(max_length=200)
    key = models.TextField(help_text="The name, folded.")
    position = models.PositiveIntegerField()
    client_count = models.IntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "key"], name="one_stage_name")]


def title_of(client: Any) -> str:
    return str(client.name or client.email or client.phone or client.external_id or "Unnamed")


def _unique_if_set(column: str) -> models.UniqueConstraint:
    return models.UniqueConstraint(
        fields=["account", column],
        condition=Q(**{f"{column}__isnull": False}),
        name=f"one_client_{column}",
    )


class Client(AccountRow):
    """Saved only through `sales.services.saving`, which keeps its keys and its search text."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200, blank=True)
    email = models.CharField(max_length=254, blank=True)
    phone = models.CharField(max_length=64, blank=True)
    external_id = models.CharField(max_length=200, null=True)
    tags = JsonText(default=list)
    fields = JsonText(default=dict)
    notes = models.TextField(blank=True)
    stage = models.ForeignKey(Stage, models.SET_NULL, null=True, related_name="clients")
    last_activity_at = models.DateTimeField(null=True, help_text="The last message or order.")
    opted_out = models.BooleanField(default=False)
    opted_out_at = models.DateTimeField(null=True)
    is_sample = models.BooleanField(default=False, help_text="Fictional, so it gets no outreach.")

    email_key = models.TextField(null=True)
    phone_key = models.CharField(max_length=64, null=True, help_text="A household may share it.")
    quiet_since = models.DateTimeField(default=timezone.now, help_text="Activity, else creation.")

    class Meta:
        constraints = [_unique_if_set("email_key"), _unique_if_set("external_id")]
        indexes = [
            models.Index(fields=["account", "phone_key"]),
            models.Index(fields=["account", "created_at", "id"]),
            models.Index(fields=["account", "quiet_since", "id"]),
            models.Index(fields=["account", "stage", "quiet_since", "id"]),
        ]

    def __str__(self) -> str:
        return title_of(self)

    @classmethod
    def of(cls, grant: Grant) -> models.QuerySet[Self]:
        found = super().of(grant)
        return found.filter(id=grant.client_id) if grant.client_id else found

    @property
    def path(self) -> str:
        return f"/clients/{self.id}/"


class ClientRow(AccountRow):
    """A row about one client: it is erased with them, and only their own chat reaches it."""

    client = models.ForeignKey(Client, models.CASCADE, related_name="+")

    class Meta:
        abstract = True

    @classmethod
    def of(cls, grant: Grant) -> models.QuerySet[Self]:
        found = super().of(grant)
        return found.filter(client=grant.client_id) if grant.client_id else found


class SearchText(models.Model):
    """What a client is found by. The database indexes its trigrams, which needs a numbered row."""

    client = models.OneToOneField(Client, models.CASCADE, related_name="search")
    text = models.TextField()


class SearchIndex(models.Model):
    """`SearchText` through its index: a full-text table on SQLite, and a view on PostgreSQL."""

    rowid = models.BigIntegerField(primary_key=True)
    client = models.ForeignKey(Client, models.DO_NOTHING, related_name="+")
    text = TrigramText()

    class Meta:
        managed = False


class Tagging(models.Model):
    """A copy of one of a client's tags, by which to list them."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    client = models.ForeignKey(Client, models.CASCADE, related_name="taggings")
    key = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["account", "key", "id"])]


class Note(ClientRow):
    text = models.TextField()
    author = models.CharField(max_length=500)


class Order(ClientRow):
    class Status(models.TextChoices):
        PLACED = "placed"
        PAID = "paid"
        FULFILLED = "fulfilled"
        CANCELLED = "cancelled"
        REFUNDED = "refunded"

    external_id = models.CharField(max_length=200, null=True)
    title = models.CharField(max_length=200, blank=True)
    total = models.DecimalField(max_digits=15, decimal_places=3, null=True)
    currency = models.CharField(max_length=3, blank=True)
    status = models.CharField(max_length=16, choices=Status, default=Status.PLACED)
    fields = JsonText(default=dict)
    placed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["account", "external_id"],
                condition=Q(external_id__isnull=False),
                name="one_order_external_id",
            )
        ]
        indexes = [
            models.Index(fields=["account", "placed_at", "id"]),
            models.Index(fields=["account", "status", "placed_at", "id"]),
            models.Index(fields=["client", "placed_at", "id"]),
        ]

    def save(self, *arguments: Any, **options: Any) -> None:
        super().save(*arguments, **options)
        found_by = OrderText(order=self, text=searchable(f"{self.title} {self.external_id or ''}"))
        OrderText.objects.bulk_create(
            [found_by], update_conflicts=True, update_fields=["text"], unique_fields=["order"]
        )


class OrderText(models.Model):
    """As `SearchText`, of an order's title and external id."""

    order = models.OneToOneField(Order, models.CASCADE, related_name="+")
    text = models.TextField()


class OrderIndex(models.Model):
    """As `SearchIndex`, of `OrderText`."""

    rowid = models.BigIntegerField(primary_key=True)
    order = models.ForeignKey(Order, models.DO_NOTHING, related_name="+")
    text = TrigramText()

    class Meta:
        managed = False


class Feed(models.Model):
    """Numbers an account's changes. Its row is locked until the commit, so they commit in order."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    last_number = models.BigIntegerField(default=0)


class Change(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    number = models.BigIntegerField()
    event = models.CharField(max_length=32)
    client_id = models.UUIDField(null=True)
    payload = JsonText()
    caused_by = models.UUIDField(null=True, help_text="The routine or agent whose run made it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "number"], name="one_change_number")
        ]
        indexes = [
            models.Index(fields=["account", "event", "number"]),
            models.Index(fields=["client_id", "number"]),
        ]


class Import(AccountRow):
    """How far the import of a file has come, for whoever waits for it."""

    rows = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
