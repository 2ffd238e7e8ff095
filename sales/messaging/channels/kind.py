"""What every kind of channel is."""

from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from sayso.inbox.channels.transport import Undelivered
from sayso.registry.shapes import Request

MAX_TEXT = 8000
"""The longest message from a customer."""


@dataclass(frozen=True)
class Arrival:
    """Something that a customer sent."""

    address: str
    """Who they are on the channel, and where their answers go."""
    key: str
    """The same for every delivery of one message."""
    text: str
    name: str = ""
    email: str = ""
    external_id: str = ""
    """This and `email` are given only if the channel vouches for them: they find the client."""
    context: dict[str, Any] = field(default_factory=dict)
    """What the kind needs to answer in place."""
    is_proven: bool = True
    """If not, anyone could have sent it in their name."""
    quotes: tuple[UUID, ...] = ()
    """The parcels that it says it answers. Only someone who was shown one knows its id."""
    has_left: bool = False
    """They blocked the channel. There is no text."""


@dataclass(frozen=True)
class Fetched:
    arrivals: list[Arrival]
    state: Any
    notices: list[str] = field(default_factory=list)
    """What was left out that a person should know of, in Sayso's own words."""
    bounced: list[UUID] = field(default_factory=list)
    """The parcels that came back."""


@dataclass(frozen=True)
class Parcel:
    """One message, or one part of a long one, on its way out."""

    id: UUID
    address: str
    text: str
    subject: str
    context: dict[str, Any]
    by_person: bool
    unsubscribe_url: str
    """Empty for a reply."""


class Blocked(Undelivered):
    """The customer does not take messages from the channel."""


class ChannelKind:
    label: str
    guide: str
    Settings: type[Request]
    secret_label: str
    needs_secret = True
    makes_secret = False
    fetches = False
    """Whether Sayso must go and get customers' messages."""
    by_email = False
    """It reaches any client at their stored email address, and at no other."""
    answers_per_hour = 120
    """To one customer. Past this it is taken for a machine, and left to a person."""

    def addresses(self, settings: Any) -> list[str]:
        """Where the secret is sent. It must be entered again if these change."""
        return []

    def check_secret(self, secret: str) -> None:
        """Raise ValueError if it cannot be one."""
        if self.makes_secret and len(secret) < 32:
            raise ValueError("Use at least 32 characters, or leave it empty to have one made.")

    def pushes(self, settings: Any) -> bool:
        """Whether `send` delivers messages. If not, the customer's side comes to read them."""
        return True

    def split(self, text: str) -> list[str]:
        return [text]

    async def send(self, settings: Any, secret: str, parcel: Parcel) -> None:
        """Raises `Undelivered`."""
        raise NotImplementedError

    def pause(self, settings: Any) -> float:
        """Seconds between two calls of `fetch`."""
        return 0

    def mailbox(self, settings: Any, secret: str) -> str:
        """What `fetch` reads. Its state is dropped if this changes."""
        raise NotImplementedError

    async def fetch(self, settings: Any, secret: str, state: Any) -> Fetched:
        """What has come since `state`, which is None at first. Raises `Undelivered`."""
        raise NotImplementedError
