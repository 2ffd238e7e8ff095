"""The same key and request gives the first result; the same key and another request is refused."""

import json
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.utils.crypto import salted_hmac
from pydantic import SecretStr

from sayso.accounts.grants import Grant
from sayso.errors import Conflict
from sayso.outbound.secrets import decrypt, encrypt
from sayso.registry.models import IdempotentCall
from sayso.registry.shapes import Request


@dataclass(frozen=True)
class Idempotency:
    grant: Grant
    key: str
    fingerprints: tuple[str, ...]
    """Under the secret key, and then under each fallback key."""

    @classmethod
    def of(cls, grant: Grant, key: str, operation: str, request: Request) -> "Idempotency":
        text = json.dumps([operation, request.model_dump()], sort_keys=True, default=_revealed)
        digests = (
            salted_hmac("idempotency", text, secret, algorithm="sha256").hexdigest()
            for secret in (settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS)
        )
        return cls(grant, key, tuple(digests))

    @property
    def _caller(self) -> str:
        """Keys are per caller, so that nobody is handed a result that was made for another."""
        return str(self.grant.credential_id or (self.grant.user and self.grant.user.id))

    def first_result(self) -> str | None:
        first = IdempotentCall.of(self.grant).filter(caller=self._caller, key=self.key).first()
        if first is None:
            return None
        if first.fingerprint not in self.fingerprints:
            raise Conflict(
                "This idempotency key was used for another request. Use a new key for a new one."
            )
        if not first.result:
            raise Conflict("This call was made already. Its result was about an erased client.")
        return decrypt(first.result)

    def remember(self, result: str) -> None:
        IdempotentCall.objects.create(
            account=self.grant.account,
            caller=self._caller,
            key=self.key,
            fingerprint=self.fingerprints[0],
            result=encrypt(result),
        )


def _revealed(value: Any) -> str:
    return value.get_secret_value() if isinstance(value, SecretStr) else str(value)
