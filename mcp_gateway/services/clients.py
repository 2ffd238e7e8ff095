"""How Sayso comes to know a client: it registers (RFC 7591), or its id is a document's URL."""

import asyncio
import secrets
from functools import partial
from urllib.parse import urlsplit

from django.db import transaction
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from mcp_gateway.models import AuthMethod, Client
from mcp_gateway.oauth.redirects import MAX_URL_LENGTH, is_safe
from sayso.accounts.grants import digest_of
from sayso.accounts.services import throttle
from sayso.database import wait_for
from sayso.errors import Invalid

MAX_METADATA_BYTES = 16 * 2**10
MAX_UNUSED_CLIENTS = 1000
# Fewer than are kept, so that one address cannot push out a client that is still signing in.
REGISTRATIONS_PER_ADDRESS = 500
FETCH_SECONDS = 5


class Metadata(BaseModel):
    """All that is kept of what a client says about itself."""

    model_config = ConfigDict(defer_build=True)

    client_id: str | None = None
    client_name: str | None = Field(None, validate_default=True)
    redirect_uris: list[str] = Field(min_length=1, max_length=10)
    token_endpoint_auth_method: AuthMethod | None = None
    grant_types: list[str] = ["authorization_code"]

    @field_validator("client_name")
    @classmethod
    def _fit_to_show(cls, name: str | None) -> str:
        return "".join(filter(str.isprintable, name or "")).strip()[:100] or "Unnamed client"

    @field_validator("redirect_uris")
    @classmethod
    def _safe(cls, uris: list[str]) -> list[str]:
        if not all(map(is_safe, uris)):
            raise ValueError(
                "each must be https, or http on localhost, with no user name or fragment, "
                f"and at most {MAX_URL_LENGTH} characters. A client that cannot do so uses a key"
            )
        return uris

    @field_validator("grant_types")
    @classmethod
    def _asks_a_person(cls, grant_types: list[str]) -> list[str]:
        if "authorization_code" not in grant_types:
            raise ValueError("it must include authorization_code; other programs use a key")
        return grant_types


def read_metadata(document: bytes) -> Metadata:
    if len(document) > MAX_METADATA_BYTES:
        raise Invalid.at("", f"A client's metadata may be at most {MAX_METADATA_BYTES} bytes.")
    try:
        return Metadata.model_validate_json(document)
    except ValidationError as error:
        first = error.errors()[0]
    field = str(first["loc"][0]) if first["loc"] else "metadata"
    raise Invalid.at(field, f"{field}: {first['msg'].removeprefix('Value error, ')}.")


def register(metadata: Metadata, address: str) -> tuple[Client, str]:
    """The new client, and its secret if it wants one."""
    throttle.attempt(throttle.Limit(f"register from {address}", REGISTRATIONS_PER_ADDRESS))
    secret = "" if metadata.token_endpoint_auth_method == "none" else secrets.token_urlsafe(32)
    return _keep(secrets.token_urlsafe(24), metadata, secret), secret


def is_document_url(client_id: str) -> bool:
    return client_id.startswith(("https://", "http://"))


def read_document(url: str) -> Client:
    """Fetch a client ID metadata document afresh. Only a signed-in member's visit causes this."""
    if not is_safe(url) or urlsplit(url).path in ("", "/") or {".", ".."} & set(url.split("/")):
        raise Invalid("A client id that is a URL must be https, and have a plain path.")
    metadata = read_metadata(wait_for(partial(_fetch, url)))
    if metadata.client_id != url:
        raise Invalid("The client's metadata document names another client_id than its own URL.")
    if metadata.token_endpoint_auth_method not in (None, "none"):
        raise Invalid("A client with a public metadata document cannot have a secret.")
    return _keep(url, metadata, "")


async def _fetch(url: str) -> bytes:
    import httpx2

    from sayso.outbound.http import guarded_client

    try:
        async with (
            asyncio.timeout(FETCH_SECONDS),
            guarded_client(max_bytes=MAX_METADATA_BYTES) as http,
        ):
            response = await http.get(url, headers={"Accept": "application/json"})
    except (httpx2.HTTPError, httpx2.InvalidURL, TimeoutError):
        reason = f"it did not arrive within {FETCH_SECONDS} s and {MAX_METADATA_BYTES} bytes"
    else:
        if response.status_code == 200:
            return response.content
        reason = f"the answer was {response.status_code}"
    raise Invalid(
        f"Sayso could not read this client's description at {url}: {reason}. "
        "Try again, or connect the client with a key."
    )


@transaction.atomic
def _keep(client_id: str, metadata: Metadata, secret: str) -> Client:
    fields = {
        "name": metadata.client_name,
        "redirect_uris": metadata.redirect_uris,
        "secret_digest": secret and digest_of(secret),
    }
    client, _ = Client.objects.update_or_create(fields, id=client_id)
    # Anyone may register, so only the newest of those that nobody consented to are kept.
    unused = Client.objects.filter(connections=None).exclude(id=client_id).order_by("-created_at")
    if surplus := list(unused.values_list("id", flat=True)[MAX_UNUSED_CLIENTS - 1 :]):
        unused.filter(id__in=surplus).delete()
    return client
