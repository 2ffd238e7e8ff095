import uuid
from typing import TYPE_CHECKING, ClassVar, Self
from zoneinfo import ZoneInfo

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from sayso.accounts.scopes import Role

if TYPE_CHECKING:
    from sayso.accounts.grants import Grant


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email=(username or "").strip().lower())


class User(AbstractBaseUser):
    """A person. They sign in by email address, which is kept in lower case."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    email_confirmed = models.BooleanField(
        default=True, help_text="False if only an invitation's link vouches for the address."
    )
    totp_secret = models.TextField(blank=True, help_text="Encrypted. Empty with no second step.")
    totp_step = models.BigIntegerField(default=0, help_text="That of the last code used.")
    recovery_codes = models.JSONField(default=list, help_text="Digests of the unused ones.")

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        verbose_name, verbose_name_plural = "person", "people"


class Account(models.Model):
    """One business."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=200)
    timezone = models.CharField(max_length=64, default="UTC")
    suspended = models.BooleanField(default=False, help_text="By staff: nobody can use it.")
    stopped = models.BooleanField(default=False, help_text="By an owner: nothing runs.")
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    def lock(self) -> None:
        """Take turns with all others who lock it, until the transaction ends."""
        Account.objects.select_for_update(no_key=True).filter(id=self.id).exists()

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def held(self) -> bool:
        """It was restored from a backup, and no owner has released it yet."""
        return hasattr(self, "hold")


class AccountRow(models.Model):
    """A row that belongs to an account. Callers reach such rows through `of`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True

    @classmethod
    def of(cls, grant: "Grant") -> models.QuerySet[Self]:
        return cls._default_manager.filter(account_id=grant.account.id)


class Member(AccountRow):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "user"], name="one_membership")]

    def __str__(self) -> str:
        return f"{self.user} in {self.account}"


class Invitation(AccountRow):
    """A one-time link into an account. It works only while its sender is still an owner."""

    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    sender = models.ForeignKey(Member, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    mail = models.CharField(max_length=500, blank=True, help_text="What became of its mail.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "email"], name="one_invitation")]


class Attempt(models.Model):
    """A recent try at a password, a code or a reset, counted against one limit."""

    counter = models.CharField(max_length=64, db_index=True)
    expires_at = models.DateTimeField(db_index=True)


class Credential(AccountRow):
    """The stored side of a grant: a key, or an OAuth connection. It ends with its membership."""

    class Kind(models.TextChoices):
        KEY = "key"
        CONNECTION = "connection"

    kind = models.CharField(max_length=16, choices=Kind, default=Kind.KEY)
    member = models.ForeignKey(Member, models.CASCADE, related_name="credentials")
    name = models.CharField(max_length=200)
    scopes = models.JSONField()
    agent_ids = models.JSONField(null=True, help_text="Null allows every agent.")
    digest = models.CharField(max_length=64, unique=True, null=True)
    prefix = models.CharField(max_length=16, blank=True)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "grant"

    def __str__(self) -> str:
        return f'the {self.kind} "{self.name}" of {self.account}'


class AuditEvent(models.Model):
    """Who did what. It names things, and never holds their content."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    actor = models.CharField(max_length=500)
    credential_id = models.UUIDField(null=True)
    action = models.CharField(max_length=64)
    targets = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["account", "created_at", "id"])]
