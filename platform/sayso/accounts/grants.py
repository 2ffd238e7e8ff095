"""Who is calling, and what they may do. Nothing here is cached, so a revocation acts at once."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY, get_user
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from sayso.accounts.models import Account, Credential, Member, User
from sayso.accounts.rate_limit import count_call
from sayso.accounts.scopes import CUSTOMER_DATA_SCOPES, ROLE_SCOPES, Role, Scope
from sayso.accounts.sessions import SessionStore
from sayso.errors import Forbidden, Unauthenticated
from sayso.prepared import Prepared

SESSION_ACCOUNT = "account_id"
_LAST_USE_PRECISION = timedelta(minutes=1)
_MEMBERSHIPS = Prepared(
    lambda user_id: Member.objects.filter(user_id=user_id).select_related("account", "user")
)
_BY_DIGEST = Prepared(
    lambda digest: Credential.objects.filter(digest=digest).select_related(
        "member__user", "member__account"
    )
)


@dataclass(frozen=True)
class Grant:
    account: Account
    scopes: frozenset[Scope]
    actor: str
    """The caller, as the audit trail names them."""
    user: User | None = None
    role: str | None = None
    signed_in: bool = False
    """True only for a person in a browser: never for a key, a connection or a run."""
    credential_id: UUID | None = None
    agent_ids: frozenset[str] | None = None
    """None allows every agent."""
    run_id: UUID | None = None
    """The run that is calling, if one is."""
    client_id: UUID | None = None
    """In a customer's chat: the one client whose records it reaches."""

    @property
    def is_owner(self) -> bool:
        return self.signed_in and self.role == Role.OWNER

    @property
    def is_staff(self) -> bool:
        return self.signed_in and self.user is not None and self.user.is_staff

    def require(self, scope: Scope, purpose: str) -> None:
        if scope not in self.scopes:
            raise Forbidden(f'{purpose} needs the scope "{scope}". Ask an owner to allow it.')

    def reaches(self, agent_ids: Iterable[str]) -> bool:
        return self.agent_ids is None or self.agent_ids.issuperset(agent_ids)

    def without_customer_data(self) -> "Grant":
        return replace(self, scopes=self.scopes - CUSTOMER_DATA_SCOPES)


def system_grant(account: Account, actor: str = "Sayso") -> Grant:
    """For what Sayso does by itself. It reaches every row, but is nobody's sign-in."""
    return Grant(account, frozenset(Scope), actor)


def member_grant(member: Member) -> Grant:
    """A member who is signed in."""
    if member.account.suspended:
        raise Forbidden("This account is suspended. Ask the staff who host Sayso.")
    scopes = ROLE_SCOPES[member.role]
    return Grant(member.account, scopes, member.user.email, member.user, member.role, True)


def session_grant(request: HttpRequest) -> Grant:
    """The signed-in person, in the account that they last chose or else their first."""
    session = request.session
    members = _MEMBERSHIPS(UUID(session[SESSION_KEY])) if SESSION_KEY in session else []
    # The memberships bring the user along, which saves loading `request.user` to check the same.
    user = members[0].user if members and members[0].user.is_active else None
    proof = session.get(HASH_SESSION_KEY, "")
    is_proven = user and constant_time_compare(proof, user.get_session_auth_hash())
    if not (is_proven or request.user.is_authenticated):
        raise Unauthenticated("Sign in, or send a key as `Authorization: Bearer KEY`.")
    if not members:
        raise Forbidden("You are not a member of any account. Ask an owner to invite you.")
    preferred_account = session.get(SESSION_ACCOUNT)
    members.sort(
        key=lambda m: (m.account.suspended, str(m.account_id) != preferred_account, m.created_at)
    )
    return member_grant(members[0])


def bearer_token(header: str) -> str | None:
    """The token in an `Authorization` header."""
    scheme, _, token = header.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def socket_grant(scope: Mapping[str, Any]) -> Grant:
    """A WebSocket's key or sign-in, read afresh each time, so that it ends when they do."""
    header = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1")
    if (key := bearer_token(header)) is not None:
        return key_grant(key)
    request = HttpRequest()
    request.session = SessionStore(scope["cookies"].get(settings.SESSION_COOKIE_NAME))
    request.user = get_user(request)
    return session_grant(request)


def digest_of(token: str) -> str:
    """Tokens are long and random, so a fast hash protects them as well as a slow one."""
    return hashlib.sha256(token.encode()).hexdigest()


def key_grant(key: str) -> Grant:
    if (credential := _BY_DIGEST.first(digest_of(key))) is None:
        raise Unauthenticated(
            "Sayso does not know this key. Check that it was copied whole, or create a new one."
        )
    return credential_grant(credential)


def credential_grant(credential: Credential) -> Grant:
    """A key or a connection, within the present role of the member who made it."""
    now, member = timezone.now(), credential.member
    if credential.revoked_at or not member.user.is_active:
        raise Unauthenticated(f"This {credential.kind} was revoked. Ask an owner for a new one.")
    if credential.expires_at and credential.expires_at <= now:
        raise Unauthenticated(f"This {credential.kind} has expired. Ask an owner for a new one.")
    person = member_grant(member)
    count_call(credential.id)
    if not credential.last_used_at or now - credential.last_used_at > _LAST_USE_PRECISION:
        Credential.objects.filter(id=credential.id).update(last_used_at=now)
    return replace(
        person,
        scopes=person.scopes.intersection(credential.scopes),
        actor=f"{credential.name} ({credential.kind} of {member.user.email})",
        signed_in=False,
        credential_id=credential.id,
        agent_ids=None if credential.agent_ids is None else frozenset(credential.agent_ids),
    )
