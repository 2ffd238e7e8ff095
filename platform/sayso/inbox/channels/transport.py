"""What every kind of channel is, and how those that use HTTP post."""

import asyncio
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel, ConfigDict, HttpUrl, SecretStr, ValidationError

from sayso.inbox.channels.message import Message
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.retrying import asked_wait

SEND_SECONDS = 60


class Undelivered(Exception):
    """`message` is Sayso's own text: an address or a server's answer could hold a secret."""

    def __init__(
        self, message: str, *, lasting: bool = False, maybe_sent: bool = False, wait: float = 0
    ) -> None:
        super().__init__(message)
        self.message, self.maybe_sent, self.wait = message, maybe_sent, wait
        self.lasting = lasting
        """It will not pass unless somebody acts."""


def _web_address(text: str) -> str:
    try:
        return str(HttpUrl(text))
    except ValidationError:
        raise ValueError("This is not a web address. It should start with https://") from None


WebAddress = Annotated[str, AfterValidator(_web_address)]
SecretAddress = Annotated[
    SecretStr, AfterValidator(lambda secret: SecretStr(_web_address(secret.get_secret_value())))
]


class Transport(BaseModel):
    """A kind of channel. Its fields are its settings and form. A `SecretStr` is never shown."""

    model_config = ConfigDict(
        extra="forbid", str_strip_whitespace=True, str_max_length=2000, coerce_numbers_to_str=True
    )

    label: ClassVar[str]
    guide: ClassVar[str]
    secrets_go_to: ClassVar[tuple[str, ...]] = ()
    """Changing one of these settings means entering the secrets again."""
    made_secret: ClassVar[str | None] = None
    """A secret that Sayso makes, unless it is given, and shows once."""

    @classmethod
    def secret_fields(cls) -> set[str]:
        return {name for name, field in cls.model_fields.items() if field.annotation is SecretStr}

    def check(self) -> None:
        """Raise ValueError if settings that are about to be saved could not work here."""

    @property
    def destination(self) -> str:
        """Where it sends, with no secret in it."""
        raise NotImplementedError

    async def send(self, message: Message) -> None:
        raise NotImplementedError

    async def deliver(self, message: Message) -> None:
        """Raises `Undelivered`."""
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self.send(message)
        except BlockedAddress as blocked:
            raise Undelivered(blocked.message, lasting=True) from None
        except TimeoutError:
            raise Undelivered(f"No answer came in {SEND_SECONDS} s.", maybe_sent=True) from None

    async def post(self, url: str, body: bytes, headers: Mapping[str, str] | None = None) -> None:
        response = await post_json(url, body, headers)
        if not response.is_success:
            raise self.refusal_in(response)

    def refusal_in(self, response: Any) -> Undelivered:
        return refusal(response)


async def post_json(url: str, body: bytes, headers: Mapping[str, str] | None = None) -> Any:
    """The response, whatever its status. Raises `Undelivered` if there is none."""
    import httpx2

    from sayso.outbound.http import guarded_client

    try:
        async with guarded_client(max_bytes=4 * 2**20, headers=headers) as client:
            as_json = {"Content-Type": "application/json"}
            return await client.post(url, content=body, headers=as_json)
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.InvalidURL):
        raise Undelivered(f"No connection could be made to {httpx2.URL(url).host}.") from None
    except httpx2.HTTPError:
        raise Undelivered("The request went out, and no answer came.", maybe_sent=True) from None


def refusal(response: Any, advice: Mapping[str, str] | None = None) -> Undelivered:
    """`advice` has Sayso's own words for what the server's answer may mention."""
    status, wait = response.status_code, asked_wait(response.headers) or 0
    message = f"The server answered HTTP {status}."
    if status >= 500 or status in (408, 429):
        return Undelivered(message, wait=wait)
    known = (words for sign, words in (advice or {}).items() if sign in response.text)
    remedy = next(known, "Check the channel's settings.")
    return Undelivered(f"{message} {remedy}", lasting=True, wait=wait)
