"""Keys: shown once, stored as a hash."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from django.utils import timezone

from sayso.accounts.grants import Grant, digest_of
from sayso.accounts.models import Credential, Member
from sayso.accounts.scopes import Scope
from sayso.errors import Invalid, NotFound

KEY_PREFIX = "sayso_"


def create_key(
    grant: Grant,
    name: str,
    scopes: Iterable[Scope],
    agent_ids: Iterable[str] | None = None,
    expires_at: datetime | None = None,
) -> tuple[Credential, str]:
    if expires_at and expires_at <= timezone.now():
        raise Invalid.at("expires_at", "That time has passed.", "Choose a later one.")
    if expires_at and expires_at.year >= 3000:
        raise Invalid.at("expires_at", "The year must be before 3000.", "Or leave it out.")
    key = KEY_PREFIX + secrets.token_urlsafe(32)
    credential = Credential.objects.create(
        account=grant.account,
        member=Member.of(grant).get(user=grant.user),
        name=name,
        scopes=sorted(set(scopes)),
        agent_ids=None if agent_ids is None else sorted(set(agent_ids)),
        digest=digest_of(key),
        prefix=key[: len(KEY_PREFIX) + 4],
        expires_at=expires_at,
    )
    return credential, key


def revoke(grant: Grant, credential_id: UUID) -> Credential:
    credential = Credential.of(grant).filter(id=credential_id).first()
    if credential is None:
        raise NotFound("This account has no such key or connection.")
    credential.revoked_at = credential.revoked_at or timezone.now()
    credential.save(update_fields=["revoked_at"])
    return credential
