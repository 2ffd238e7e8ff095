"""OAuth by the SDK's client. Its lock in our store makes one refresh serve every worker."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from mcp.client.oauth import (
    AuthorizationRequiredError,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
)

from connectors.kind import Link, connector_kind
from connectors.kinds.mcp.faults import blocked_address_in
from connectors.kinds.mcp.settings import CLIENT_SECRET
from connectors.models import Connector, OAuthRecord, destination_of, page_url
from sayso.database import in_thread
from sayso.errors import Conflict
from sayso.outbound.http import guarded_client
from sayso.outbound.secrets import decrypt, encrypt
from sayso.runs.journal import digest_of

_ASKED_SCOPES = "scopes that calls were refused for"


class _Store:
    """One connector's records for one destination, so that no token follows it to another."""

    def __init__(self, link: Link) -> None:
        self._connector = Connector.objects.filter(
            account_id=link.account_id, slug=link.connector_id
        )
        self._destination = destination_of(connector_kind("mcp").addresses(link.settings))

    async def get(self, key: StoreKey, /) -> str | None:
        return await in_thread(self._get, str(key))

    async def compare_and_set(
        self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        return await in_thread(self._compare_and_set, str(key), expected, value, ttl)

    async def asked_scopes(self) -> list[str]:
        return (await in_thread(self._get, _ASKED_SCOPES) or "").split()

    async def add_asked_scopes(self, scopes: Iterable[str]) -> None:
        known = await in_thread(self._get, _ASKED_SCOPES)
        together = " ".join(sorted({*(known or "").split(), *scopes}))
        await in_thread(self._compare_and_set, _ASKED_SCOPES, known, together, None)

    def _records(self) -> QuerySet[OAuthRecord]:
        ours = OAuthRecord.objects.filter(connector__in=self._connector.values("id"))
        return ours.filter(destination=self._destination)

    def _get(self, key: str) -> str | None:
        record = self._records().filter(key=key).exclude(expires_at__lte=timezone.now()).first()
        return decrypt(record.encrypted) if record else None

    @transaction.atomic
    def _compare_and_set(
        self, key: str, expected: str | None, value: str | None, ttl: int | None
    ) -> bool:
        connector = self._connector.select_for_update().only("id").get()
        if self._get(key) != expected:
            return False
        now, records = timezone.now(), self._records()
        (records.filter(key=key) | records.filter(expires_at__lte=now)).delete()
        if value is not None:
            connector.oauth_records.create(
                destination=self._destination,
                key=key,
                encrypted=encrypt(value),
                expires_at=None if ttl is None else now + timedelta(seconds=ttl),
            )
        return True


def _app(link: Link) -> OAuthApp:
    settings, client = link.settings, None
    if settings.client_id:
        secret = link.secrets.get(CLIENT_SECRET)
        client = RegisteredClient(
            issuer=settings.issuer, client_id=settings.client_id, client_secret=secret
        )
    return OAuthApp(
        "Sayso",
        store=_Store(link),
        redirect_uri=page_url(link.connector_id) + "oauth/{issuer_hash}/",
        server_settings={settings.url: ServerSettings(client=client, issuer=settings.issuer)},
        http_client_factory=guarded_client,
    )


def auth_for(link: Link) -> UserAuth:
    # A pending change of the client must not touch the tokens that live runs use.
    client = digest_of(link.settings.client_id)
    return _app(link).auth(link.settings.url, user_id=str(link.account_id), account=client)


async def note_missing_scopes(link: Link, error: AuthorizationRequiredError) -> None:
    """A server may name a scope only when a call needs it. The next authorization asks for it."""
    if error.challenge and error.challenge.insufficient_scope:
        await _Store(link).add_asked_scopes(error.challenge.scopes)


async def start(link: Link, session_id: str) -> str:
    auth, scopes = auth_for(link), await _Store(link).asked_scopes()
    with _explained():
        return (await auth.start_authorization(session_id=session_id, additional_scopes=scopes)).url


async def finish(link: Link, session_id: str, callback_url: str) -> None:
    with _explained():
        user = str(link.account_id)
        await _app(link).finish_authorization(callback_url, user_id=user, session_id=session_id)


async def revoke(link: Link) -> None:
    with suppress(OAuthError):
        await auth_for(link).delete_tokens(revoke=True)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except PreRegistrationRequiredError as error:
        raise Conflict(
            f"Register an OAuth client at {error.issuer} with the redirect address "
            f"{error.redirect_uri}, and put its client ID and that issuer in the settings."
        ) from None
    except (OAuthError, ValueError) as error:
        blocked = blocked_address_in(error)
        raise Conflict(f"It could not be authorized. {blocked or error}") from None
