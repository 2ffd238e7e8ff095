"""OAuth's records. Codes, tokens and secrets are stored only as digests.

The `get_` and `check_` methods are what Authlib asks of them. Its mixins are left out, so that
workers need not load it.
"""

from hmac import compare_digest
from typing import Literal, get_args
from urllib.parse import urlsplit

from django.db import models
from django.utils import timezone

from mcp_gateway.oauth.redirects import MAX_URL_LENGTH, is_registered
from sayso.accounts.grants import digest_of
from sayso.accounts.models import AccountRow, Credential
from sayso.accounts.scopes import Scope

GRANT_TYPES = ("authorization_code", "refresh_token")
AuthMethod = Literal["none", "client_secret_post", "client_secret_basic"]
AUTH_METHODS = list(get_args(AuthMethod))
# Clients ask for this to get a refresh token, which they get in any case.
OFFLINE_ACCESS = "offline_access"
KNOWN_SCOPES = [*Scope.values, OFFLINE_ACCESS]


class Client(models.Model):
    """A program that may ask for consent. It can do nothing until a member gives that."""

    id = models.CharField(
        primary_key=True,
        max_length=MAX_URL_LENGTH,
        help_text="Random, or the URL of the client's metadata document.",
    )
    name = models.CharField(max_length=100)
    redirect_uris = models.JSONField()
    secret_digest = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    @property
    def publisher(self) -> str:
        """The host that serves its metadata document. A registered client has none."""
        return urlsplit(self.id).netloc

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        return self.redirect_uris[0] if len(self.redirect_uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return scope or ""

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return is_registered(redirect_uri, self.redirect_uris)

    def check_client_secret(self, client_secret: str) -> bool:
        return compare_digest(digest_of(client_secret), self.secret_digest)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return (method != "none") == bool(self.secret_digest)

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in GRANT_TYPES


class Connection(AccountRow):
    """One consent: its code, and the family of tokens that come from that."""

    credential = models.OneToOneField(Credential, models.CASCADE, related_name="connection")
    client = models.ForeignKey(Client, models.CASCADE, related_name="connections")
    audience = models.CharField(max_length=100, help_text="The path of an MCP address.")
    redirect_uri = models.TextField(blank=True)
    code_digest = models.CharField(max_length=64, unique=True)
    code_challenge = models.CharField(max_length=128)
    redeemed_at = models.DateTimeField(null=True)

    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str:
        return self.redirect_uri

    def get_scope(self) -> str:
        return " ".join(self.credential.scopes)


class Token(models.Model):
    """An access token, and the refresh token that was issued with it."""

    connection = models.ForeignKey(Connection, models.CASCADE, related_name="tokens")
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children")
    access_digest = models.CharField(max_length=64, unique=True)
    refresh_digest = models.CharField(max_length=64, unique=True)
    audience = models.CharField(max_length=100)
    scope = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    refreshed_at = models.DateTimeField(
        null=True, help_text="When its refresh token was first used."
    )

    def check_client(self, client: Client) -> bool:
        return self.connection.client_id == client.id

    def get_scope(self) -> str:
        # Clients ask again for all that they first wanted. They get only what was allowed.
        return " ".join(KNOWN_SCOPES)
