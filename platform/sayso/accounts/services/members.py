"""Who is in an account. An owner changes memberships, and never the person behind one."""

from uuid import UUID

from sayso.accounts.grants import Grant
from sayso.accounts.models import Member
from sayso.accounts.scopes import Role
from sayso.errors import Conflict, NotFound


def set_role(grant: Grant, member_id: UUID, role: Role) -> Member:
    member = _locked(grant, member_id)
    if role != Role.OWNER:
        _require_another_owner(grant, member)
        member.invitations.all().delete()
    member.role = role
    member.save(update_fields=["role"])
    return member


def remove(grant: Grant, member_id: UUID) -> str:
    """Their keys, connections and invitations go with them. Gives their email address."""
    member = _locked(grant, member_id)
    _require_another_owner(grant, member)
    member.delete()
    return member.user.email


def _locked(grant: Grant, member_id: UUID) -> Member:
    # Two owners who remove each other take turns, so that one of them stays.
    grant.account.lock()
    member = Member.of(grant).select_related("user").filter(id=member_id).first()
    if member is None:
        raise NotFound("This account has no such member.")
    return member


def _require_another_owner(grant: Grant, member: Member) -> None:
    if not Member.of(grant).filter(role=Role.OWNER).exclude(id=member.id).exists():
        raise Conflict(f"{member.user.email} is the last owner. Make someone else an owner first.")
