"""A mailbox: SMTP to send, IMAP to read."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from email.headerregistry import Address
from typing import Annotated, Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from connectors.events import Polled
from connectors.kind import ConnectorFault, ConnectorKind, Link, Offer, Secret, ToolUse
from connectors.kinds.email.arrivals import imap_date, new_mail
from connectors.kinds.email.imap import Imap, signed_in
from connectors.kinds.email.messages import envelope, read_mail
from connectors.kinds.email.tools import NEW_MAIL, reading_tools, sending_tool
from sayso.outbound import mail
from sayso.outbound.guard import BlockedAddress
from sayso.registry.shapes import Request


def mail_address(text: str) -> str:
    local, _, domain = text.strip().rpartition("@")
    try:
        validate_email(address := f"{local}@{domain.encode('idna').decode()}")
        if '"' in local or "=?" in local:
            raise UnicodeError
    except (ValidationError, UnicodeError):
        raise ValueError("this is not one email address, such as owner@example.com") from None
    return address


Host = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:-]+$", max_length=253)]


class SmtpServer(Request):
    host: Host = Field(description="The server that sends, such as smtp.example.com.")
    port: int = Field(587, ge=1, le=65535)
    security: mail.Security = "starttls"


class ImapServer(Request):
    host: Host = Field(description="The server that receives, such as imap.example.com.")
    port: int = Field(993, ge=1, le=65535)
    security: mail.Security = "tls"


class EmailSettings(Request):
    address: Annotated[str, AfterValidator(mail_address)] = Field(description="The mailbox's own.")
    name: str = Field("", pattern=r"^[^\x00-\x1f=]*$", max_length=100, title="Sender's name")
    username: str | None = Field(None, max_length=320, description="By default, the address.")
    smtp: SmtpServer | None = None
    imap: ImapServer | None = None

    @model_validator(mode="after")
    def _has_a_server(self) -> Self:
        if not self.smtp and not self.imap:
            raise ValueError("give `smtp` to send, `imap` to read, or both")
        return self


class EmailKind(ConnectorKind):
    title = "Email"
    Settings = EmailSettings

    def addresses(self, settings: EmailSettings) -> list[str]:
        # With the security in it, so that the password is not sent after a change to plain text.
        return [
            f"{protocol}://{server.host}:{server.port} (security: {server.security})"
            for protocol, server in (("smtp", settings.smtp), ("imap", settings.imap))
            if server
        ]

    def secrets(self, settings: EmailSettings) -> list[Secret]:
        # A relay may send for its own network without a sign-in.
        return [Secret("password", "Password or app password", required=bool(settings.imap))]

    async def describe(self, link: Link) -> Offer:
        settings: EmailSettings = link.settings
        if settings.smtp:
            with _as_faults():
                await mail.check_server(_server(link, settings.smtp), settings.address)
        if settings.imap and link.secrets:
            async with signed_in(_server(link, settings.imap)) as imap:
                await imap.open("INBOX")
        return self.known_offer(link.connector_id, settings)

    def known_offer(self, connector_id: str, settings: EmailSettings) -> Offer:
        sender = str(Address(settings.name, addr_spec=settings.address))
        tools = [sending_tool(connector_id, sender)] if settings.smtp else []
        if not settings.imap:
            return Offer(tools)
        return Offer([*tools, *reading_tools(connector_id)], [NEW_MAIL])

    async def call(self, link: Link, use: ToolUse) -> Any:
        if use.tool.name == "send_email":
            return await _send(link, use.tool.binding["from"], use.arguments)
        async with signed_in(_server(link, link.settings.imap)) as imap:
            if use.tool.name == "search_email":
                return await _search(imap, use.arguments)
            if use.tool.name == "read_email":
                return await _read(imap, use.arguments["id"])
            return await imap.folders()

    def polled_source(self, settings: EmailSettings, parameters: dict[str, Any]) -> str:
        """Not the host: a mailbox that moves is still the same one."""
        return settings.username or settings.address

    async def poll(self, link: Link, event: str, parameters: dict[str, Any], state: Any) -> Polled:
        async with signed_in(_server(link, link.settings.imap)) as imap:
            return await new_mail(imap, parameters.get("folder", "INBOX"), state)


def _server(link: Link, server: SmtpServer | ImapServer) -> mail.MailServer:
    password = link.secrets.get("password", "")
    username = (link.settings.username or link.settings.address) if password else ""
    return mail.MailServer(server.host, server.port, server.security, username, password)


@contextmanager
def _as_faults() -> Iterator[None]:
    try:
        yield
    except BlockedAddress as blocked:
        raise ConnectorFault("blocked_address", blocked.message) from None
    except mail.MaybeSent as error:
        raise ConnectorFault("disconnected", error.message, maybe_done=True) from None
    except mail.NotSent as error:
        lapsed = isinstance(error, mail.SignInRefused) and not error.temporary
        code = "lapsed" if lapsed else "not_sent"
        raise ConnectorFault(
            code, error.message, error.detail, transient=error.temporary, lapsed=lapsed
        ) from None


async def _send(link: Link, sender: str, arguments: dict[str, Any]) -> dict[str, str]:
    to, cc, bcc = (_recipients(name, arguments.get(name) or []) for name in ("to", "cc", "bcc"))
    if not to:
        raise ConnectorFault("bad_arguments", '"to" needs an address.')
    message = mail.compose(sender, to, arguments["subject"], arguments["text"])
    for header, addresses in (("Cc", cc), ("Bcc", bcc)):
        if addresses:
            message[header] = ", ".join(addresses)
    if answered := arguments.get("in_reply_to"):
        if "=?" in answered or not re.fullmatch(r"<[!-;=?-~]{1,900}>", answered):
            raise ConnectorFault("bad_arguments", '"in_reply_to" is not a message_id.', answered)
        for header in ("In-Reply-To", "References"):
            mail.Bracketed.add(message, header, [answered])
    # Other machines do not answer mail that carries this, and nor need a routine of our own.
    message["Auto-Submitted"] = "auto-replied" if answered else "auto-generated"
    with _as_faults():
        await mail.send_mail(_server(link, link.settings.smtp), message)
    return {"message_id": str(message["Message-ID"])}


def _recipients(name: str, given: str | list[str]) -> list[str]:
    try:
        return [mail_address(one) for one in ([given] if isinstance(given, str) else given)]
    except ValueError:
        message = f'"{name}" takes one bare address, such as owner@example.com, or a list of them.'
        raise ConnectorFault("bad_arguments", message, str(given)) from None


async def _search(imap: Imap, arguments: dict[str, Any]) -> dict[str, Any]:
    folder, limit = arguments.get("folder", "INBOX"), int(arguments.get("limit", 25))
    validity = await imap.open(folder)
    criteria: list[str | bytes] = ["UNSEEN" if arguments.get("unseen") else "ALL"]
    for name in ("from", "to", "subject", "text"):
        if arguments.get(name):
            criteria += [name.upper(), arguments[name].encode()]
    for name in ("since", "before"):
        if day := arguments.get(name):
            try:
                criteria.append(f"{name.upper()} {imap_date(date.fromisoformat(day[:10]))}")
            except ValueError:
                message = f'"{name}" takes a day, such as 2027-01-31.'
                raise ConnectorFault("bad_arguments", message, day) from None
    if cursor := arguments.get("cursor"):
        if not (found := re.fullmatch(rf"{validity}:([0-9]{{1,10}})", cursor)):
            message = "The cursor is not of this folder as it now is. Leave it out to start again."
            raise ConnectorFault("bad_arguments", message)
        criteria.append(f"UID 1:{found[1]}")
    uids = await imap.search(*criteria)
    mails = await imap.fetch(uids[-limit:], "[HEADER]<0.65536>")
    items = await asyncio.to_thread(lambda: [envelope(m, folder, validity) for m in mails[::-1]])
    following = f"{validity}:{uids[-limit - 1]}" if len(uids) > limit else None
    return {"items": items, "next_cursor": following}


async def _read(imap: Imap, mail_id: str) -> dict[str, Any]:
    if parts := re.fullmatch(r"([0-9]{1,10}):([1-9][0-9]{0,9}):(.+)", mail_id):
        validity, uid, folder = int(parts[1]), int(parts[2]), parts[3]
        if await imap.open(folder) == validity and (
            found := await read_mail(imap, folder, validity, uid)
        ):
            return found
    message = "No mail has that id now. It may have been moved; search for it again."
    raise ConnectorFault("not_found", message, mail_id)
