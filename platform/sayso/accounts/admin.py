from django.contrib import admin

from sayso.accounts.models import Account, AuditEvent, Credential, Member, User
from sayso.staff.long_lists import LongList
from sayso.staff.site import Shown, action, site


@admin.register(Account, site=site)
class AccountAdmin(Shown):
    list_display = ("name", "suspended", "stopped", "timezone", "created_at")
    details = ("id",)
    list_filter = ("suspended", "stopped")
    search_fields = ("name",)
    actions = (
        action(
            "Suspend", "set_account_suspended", lambda a: {"account_id": a.id, "suspended": True}
        ),
        action(
            "Lift suspension",
            "set_account_suspended",
            lambda a: {"account_id": a.id, "suspended": False},
        ),
    )


@admin.register(User, site=site)
class PersonAdmin(Shown):
    list_display = ("email", "is_staff", "two_step", "last_login", "created_at")
    list_filter = ("is_staff",)
    search_fields = ("email",)

    @admin.display(boolean=True)
    def two_step(self, user: User) -> bool:
        return bool(user.totp_secret)


@admin.register(Member, site=site)
class MemberAdmin(Shown):
    list_display = ("user", "account", "role", "created_at")
    list_filter = ("role",)
    search_fields = ("user__email", "account__name")


@admin.register(Credential, site=site)
class GrantAdmin(Shown):
    list_display = ("name", "kind", "account", "made_by", "last_used_at", "revoked_at")
    details = ("scopes", "agent_ids", "created_at", "expires_at")
    list_select_related = ("account", "member__user")
    list_filter = ("kind",)
    search_fields = ("name", "account__name", "member__user__email")
    actions = (action("Revoke", "revoke_api_key", lambda grant: {"key_id": grant.id}),)

    def made_by(self, credential: Credential) -> str:
        return credential.member.user.email


@admin.register(AuditEvent, site=site)
class AuditAdmin(LongList):
    list_display = ("created_at", "account", "actor", "action", "targets")
    details = ("credential_id",)
    search_fields = ("account__name", "actor", "action")
