"""Sending one message by SMTP, through the address guard.

A failure says whether the message surely was not sent, so that a caller knows if it may try again.
"""

import asyncio
import socket
import ssl
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.policy import SMTP, Policy
from email.utils import formatdate, getaddresses, make_msgid, parseaddr
from typing import Literal

import aiosmtplib

from sayso.outbound.guard import resolve

Security = Literal["starttls", "tls", "none"]
TIMEOUT_SECONDS = 30
# Seven-bit bodies and encoded headers pass through every server unchanged.
_POLICY = SMTP.clone(cte_type="7bit")


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int = 587
    security: Security = "starttls"
    """`starttls` and `tls` verify the certificate, and never fall back to plain text."""
    username: str = ""
    password: str = field(default="", repr=False)


class MailError(Exception):
    """`message` is Sayso's own text. `detail` is the server's, and may quote the mail."""

    def __init__(self, message: str, detail: str = "", *, code: int | None = None) -> None:
        super().__init__(message)
        self.message, self.detail, self.code = message, detail, code


class NotSent(MailError):
    """Nobody got the message."""

    @property
    def temporary(self) -> bool:
        return self.code is None or self.code < 500


class SignInRefused(NotSent):
    """The server did not take the user name and password."""


class MaybeSent(MailError):
    """The message was handed over, and no answer came."""


class Bracketed(str):
    """A header of ids or links. Ordinary folding would encode a long one, and so break it."""

    name: str

    @classmethod
    def add(cls, message: EmailMessage, name: str, items: list[str]) -> None:
        header = cls(" ".join(items))
        header.name = name
        message[name] = header

    def fold(self, *, policy: Policy) -> str:
        return f"{self.name}: {self.replace(' ', policy.linesep + ' ')}{policy.linesep}"


def compose(sender: str, to: list[str], subject: str, text: str) -> EmailMessage:
    """A plain-text message. Whatever `subject` holds, it stays one header's text."""
    message = EmailMessage(_POLICY)
    message["From"], message["To"] = sender, ", ".join(to)
    # The parser would decode an encoded word, and one can hide a line break.
    message["Subject"] = " ".join(subject.split()).replace("=?", "= ?")
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = make_msgid(domain=_domain_of(sender))
    message.set_content(text)
    return message


async def send_mail(server: MailServer, message: EmailMessage) -> None:
    """Send to all of To, Cc and Bcc, or to none of them.

    Raises `NotSent`, `MaybeSent` or the guard's `BlockedAddress`, which also means not sent.
    """
    sender = parseaddr(message["From"])[1]
    headers = [str(value) for name in ("To", "Cc", "Bcc") for value in message.get_all(name, ())]
    recipients = [address for _, address in getaddresses(headers)]
    content = aiosmtplib.email.flatten_message(message, cte_type="7bit")
    client = await _signed_in(server, _domain_of(sender))
    try:
        await _hand_over(client, sender, recipients, content)
        with suppress(aiosmtplib.SMTPException, OSError):
            await client.quit(timeout=2)
    finally:
        client.close()


async def check_server(server: MailServer, sender: str) -> None:
    """Connect and sign in, and send nothing. Raises as `send_mail` does."""
    (await _signed_in(server, _domain_of(sender))).close()


async def _hand_over(
    client: aiosmtplib.SMTP, sender: str, recipients: list[str], content: bytes
) -> None:
    refused = "sender"
    try:
        await client.mail(sender)
        refused = "recipient"
        for recipient in recipients:
            await client.rcpt(recipient)
    except (aiosmtplib.SMTPException, OSError, ValueError) as error:
        raise _not_sent(f"The mail server did not accept the {refused}", error) from None
    try:
        await client.data(content)
    except (aiosmtplib.SMTPException, OSError) as error:
        if (_code_of(error) or 0) >= 400:
            raise _not_sent("The mail server refused the message", error) from None
        raise MaybeSent("The mail server took the message and did not confirm it.") from None


async def _signed_in(server: MailServer, own_name: str) -> aiosmtplib.SMTP:
    place = f"{server.host}:{server.port}"
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            connected = await _connect(server)
    except (OSError, UnicodeError) as error:
        raise _not_sent(f"The mail server {place} cannot be reached", error) from None
    client = aiosmtplib.SMTP(
        hostname=server.host,
        sock=connected,
        use_tls=server.security == "tls",
        start_tls=server.security == "starttls",
        local_hostname=own_name,
        timeout=TIMEOUT_SECONDS,
    )
    try:
        await client.connect()
        if server.username:
            await client.login(server.username, server.password)
    except BaseException as error:
        client.close()
        if isinstance(error, aiosmtplib.SMTPAuthenticationError):
            text = f"The mail server {place} refused the user name and password."
            raise SignInRefused(text, code=error.code) from None
        if isinstance(error.__cause__ or error, ssl.SSLCertVerificationError):
            raise NotSent(f"The certificate of the mail server {place} is not trusted.") from None
        if isinstance(error, aiosmtplib.SMTPException | OSError | ValueError):
            text = f'The mail server {place} gave no session with the security "{server.security}"'
            raise _not_sent(text, error) from None
        raise
    return client


async def _connect(server: MailServer) -> socket.socket:
    failures = []
    for address in await resolve(server.host, server.port):
        opened = socket.socket(socket.AF_INET6 if address.version == 6 else socket.AF_INET)
        opened.setblocking(False)
        try:
            await asyncio.get_running_loop().sock_connect(opened, (str(address), server.port))
        except BaseException as failure:
            opened.close()
            if not isinstance(failure, OSError):
                raise
            failures.append(failure)
        else:
            return opened
    raise failures[0]


def _not_sent(message: str, error: BaseException) -> NotSent:
    code = _code_of(error)
    return NotSent(f"{message} (SMTP {code})." if code else f"{message}.", str(error), code=code)


def _code_of(error: BaseException) -> int | None:
    answered = isinstance(error, aiosmtplib.SMTPResponseException) and error.code > 0
    return getattr(error, "code", None) if answered else None


def _domain_of(address: str) -> str:
    return parseaddr(address)[1].rpartition("@")[2] or "localhost"
