"""What each kind of connector implements. A kind is one folder under `kinds/` and one line here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import UUID

from django.utils.module_loading import import_string

from connectors.events import Event, Polled
from connectors.scrubbing import Scrubber
from connectors.tools import Tool
from sayso.errors import Failure
from sayso.registry.shapes import Request

if TYPE_CHECKING:
    from sayso.runs.execution import Execution

CONNECTOR_KINDS: dict[str, str] = {
    "mcp": "connectors.kinds.mcp.kind.McpKind",
    "http": "connectors.kinds.http.kind.HttpKind",
    "email": "connectors.kinds.email.kind.EmailKind",
    "feed": "connectors.kinds.feed.kind.FeedKind",
}

AUTHORIZED = "$authorized"
"""Among a link's secrets once an owner has authorized it, with a new value each time."""
RATE_LIMITED = "rate_limited"
"""The code of a fault that asks for fewer calls. It is waited out for longer than others."""


@dataclass(frozen=True)
class Secret:
    """Something that an owner enters in the dashboard."""

    name: str
    label: str
    required: bool = True


@dataclass(frozen=True)
class Link:
    """A connector as its kind uses it."""

    account_id: UUID
    connector_id: str
    settings: Any
    """An instance of the kind's `Settings`."""
    secrets: Mapping[str, str] = field(repr=False)

    @cached_property
    def scrubber(self) -> Scrubber:
        """Beside a password, a user name is ordinary data, such as the author of a comment."""
        ordinary = "username" if "password" in self.secrets else None
        return Scrubber(value for name, value in self.secrets.items() if name != ordinary)


@dataclass(frozen=True)
class Offer:
    """A tool's effect here is only a suggestion to the owner."""

    tools: list[Tool]
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the other system has that cannot be offered, and why."""


@dataclass(frozen=True)
class ToolUse:
    tool: Tool
    arguments: dict[str, Any]
    idempotency_key: str
    """The same whenever this call is repeated. For a tool that is `idempotent` by a key."""
    execution: "Execution"


class ConnectorFault(Failure):
    """A call that gave no result.

    `maybe_done`: the other system may have acted, as after a timeout. `transient`: the same call
    may succeed later. `lapsed`: every call will fail until an owner connects it again.
    """

    def __init__(
        self,
        code: str,
        message: str,
        detail: str = "",
        *,
        maybe_done: bool = False,
        transient: bool = False,
        lapsed: bool = False,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(code, message, detail)
        self.maybe_done = maybe_done
        self.transient = transient
        self.lapsed = lapsed
        self.retry_after = retry_after


class ConnectorKind:
    """Its coroutines raise `ConnectorFault`, and use the network only through `sayso.outbound`."""

    title: ClassVar[str]
    Settings: ClassVar[type[Request]]
    """All of its configuration that is not secret."""

    def addresses(self, settings: Any) -> list[str]:
        """Where its secrets are sent. When these change, the stored secrets are not used."""
        raise NotImplementedError

    def secrets(self, settings: Any) -> list[Secret]:
        return []

    def refuse_secret(self, settings: Any, name: str, value: str) -> str | None:
        """Why an owner may not store this secret, if so."""
        names = [secret.name for secret in self.secrets(settings)]
        return None if name in names else f"Its secrets are: {', '.join(names) or 'none'}."

    def can_authorize(self, settings: Any) -> bool:
        """Whether an owner can connect it by signing in at the other system."""
        return False

    async def start_authorization(self, link: Link, session_id: str) -> str:
        """Where to send the owner's browser. This and the next raise `SaysoError`."""
        raise NotImplementedError

    async def finish_authorization(self, link: Link, session_id: str, callback_url: str) -> None:
        raise NotImplementedError

    async def revoke_authorization(self, link: Link) -> None:
        raise NotImplementedError

    def known_offer(self, connector_id: str, settings: Any) -> Offer:
        """What it is known to offer without contacting anyone. The catalog shows this."""
        return Offer([])

    def payload_schema(self, event: str) -> Mapping[str, Any]:
        """A JSON Schema of what an event holds. Empty where that is the other system's affair."""
        return {}

    async def describe(self, link: Link) -> Offer:
        """A handshake, which calls no tool."""
        raise NotImplementedError

    def is_still(self, confirmed: dict[str, Any], offered: dict[str, Any]) -> bool:
        """Whether a tool that is offered now, as it is stored, is the one that was confirmed."""
        return offered == confirmed

    async def prepare(self, link: Link, use: ToolUse) -> None:
        """What precedes a call and cannot act, such as a handshake. No intent is recorded yet."""

    async def call(self, link: Link, use: ToolUse) -> Any:
        """The tool's result, as JSON. An answer that reports an error is a fault."""
        raise NotImplementedError

    def call_locally(self, link: Link, use: ToolUse) -> Any:
        """For a `LOCAL_WRITE`, in place of `call`: inside the transaction that journals it."""
        raise NotImplementedError

    async def poll(self, link: Link, event: str, parameters: dict[str, Any], state: Any) -> Polled:
        """What has happened since `state`. With None, nothing: only the state of the present."""
        raise NotImplementedError

    def polled_source(self, settings: Any, parameters: dict[str, Any]) -> str:
        """What a poll reads. The state of one source is never handed to a poll of another."""
        return ""

    async def subscribe(
        self, link: Link, event: str, parameters: dict[str, Any], url: str, secret: str
    ) -> dict[str, Any] | None:
        """Ask the other system to post the event to `url`, signed with `secret`.

        The result is kept, encrypted, for `unsubscribe`; a "secret" in it replaces the one given.
        None means that an owner has to enter the URL at the other system by hand.
        """
        return None

    async def subscriptions_to(
        self, link: Link, parameters: dict[str, Any], url: str
    ) -> list[dict[str, Any]]:
        """Those at the other system that post to `url`, for when `subscribe` gave no result."""
        return []

    async def unsubscribe(self, link: Link, subscription: dict[str, Any]) -> None:
        pass


@cache
def connector_kind(name: str) -> ConnectorKind:
    kind: ConnectorKind = import_string(CONNECTOR_KINDS[name])()
    return kind
