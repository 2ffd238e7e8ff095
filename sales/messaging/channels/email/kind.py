"""A mailbox. Anyone can forge a From, so an answer goes to that address and never to Reply-To."""

import re
from email.headerregistry import Address
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, Field

from connectors.kind import ConnectorFault
from connectors.kinds.email.arrivals import new_mail
from connectors.kinds.email.imap import Imap, signed_in
from connectors.kinds.email.kind import Host, mail_address
from connectors.kinds.email.messages import headers_of
from sales.messaging.channels.email.quoting import without_history
from sales.messaging.channels.kind import Arrival, ChannelKind, Fetched, Parcel
from sayso.inbox.channels.transport import Undelivered
from sayso.outbound import mail
from sayso.registry.shapes import Request

_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_ROBOT = re.compile(r"(no-?reply|do-?not-?reply|postmaster)[@+]")
_FORGED = "A mail was not answered, because its sender failed the DMARC check."
_BOUNCED = "A mail bounced. The notice in the mailbox says whose address it was."
_OWN_ID = r"<([0-9a-f]{32})\.sayso@"
_QUOTED_OWN_ID = re.compile(rf"(?im)^\W*Message-ID:\s*{_OWN_ID}".encode())
_ACTION = re.compile(rb"(?im)^Action: *(\w+)")
_COMMENT_OR_QUOTE = re.compile(r'"(?:\\.|[^"\\])*"|\((?:\\.|[^()\\])*\)')


class EmailSettings(Request):
    address: Annotated[str, AfterValidator(mail_address)] = Field(description="The mailbox's own.")
    name: str = Field("", pattern=r"^[^\x00-\x1f=]*$", max_length=100, title="Sender's name")
    username: str | None = Field(None, max_length=320, description="By default, the address.")
    smtp_host: Host = Field(title="SMTP host")
    smtp_port: int = Field(587, ge=1, le=65535, title="SMTP port")
    smtp_security: mail.Security = Field("starttls", title="SMTP security")
    imap_host: Host = Field(title="IMAP host")
    imap_port: int = Field(993, ge=1, le=65535, title="IMAP port")
    imap_security: mail.Security = Field("tls", title="IMAP security")
    folder: str = Field("INBOX", min_length=1, max_length=200)
    check_seconds: int = Field(30, ge=1, le=3600, title="Seconds between checks")
    server_checks_senders: bool = Field(
        False,
        title="The mail server checks senders",
        description="It puts a DMARC result in every mail's Authentication-Results. Only a mail "
        "that passes can then change a client's records or memory; without this, none can.",
    )

    def server(self, protocol: str, password: str) -> mail.MailServer:
        host, port, security = (
            getattr(self, f"{protocol}_{x}") for x in ("host", "port", "security")
        )
        return mail.MailServer(host, port, security, self.username or self.address, password)


class Email(ChannelKind):
    label = "Email"
    guide = "A mailbox that Sayso reads by IMAP and answers from by SMTP."
    Settings = EmailSettings
    secret_label = "Password or app password"
    fetches = True
    by_email = True
    answers_per_hour = 10

    def addresses(self, settings: EmailSettings) -> list[str]:
        servers = {protocol: settings.server(protocol, "") for protocol in ("smtp", "imap")}
        return [f"{p}://{s.host}:{s.port} (security: {s.security})" for p, s in servers.items()]

    def pause(self, settings: EmailSettings) -> float:
        return settings.check_seconds

    async def send(self, settings: EmailSettings, secret: str, parcel: Parcel) -> None:
        try:
            to = mail_address(parcel.address)
        except ValueError:
            raise Undelivered("The client's email address is not valid.", lasting=True) from None
        earlier = "" if parcel.subject else parcel.context.get("subject", "")
        subject = parcel.subject or (earlier and "Re: " + re.sub(r"(?i)^(re: *)+", "", earlier))
        text, leave = parcel.text, parcel.unsubscribe_url
        if leave:
            text += f"\n\n-- \nTo get no more of these, reply STOP or open {leave}"
        sender = str(Address(settings.name, addr_spec=settings.address))
        subject = subject or f"A message from {settings.name or settings.address}"
        message = mail.compose(sender, [to], subject, text)
        # A bounce quotes it, and so says which message it is about.
        domain = message["Message-ID"].rpartition("@")[2]
        del message["Message-ID"]
        mail.Bracketed.add(message, "Message-ID", [f"<{parcel.id.hex}.sayso@{domain}"])
        if not parcel.subject and (references := parcel.context.get("references")):
            mail.Bracketed.add(message, "In-Reply-To", references[-1:])
            mail.Bracketed.add(message, "References", references)
        if leave:
            mail.Bracketed.add(message, "List-Unsubscribe", [f"<{leave}>"])
            message["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
        if not parcel.by_person:
            message["Auto-Submitted"] = "auto-generated" if leave else "auto-replied"
        try:
            await mail.send_mail(settings.server("smtp", secret), message)
        except mail.MaybeSent as error:
            raise Undelivered(error.message, maybe_sent=True) from None
        except mail.NotSent as error:
            raise Undelivered(error.message, lasting=not error.temporary) from None

    def mailbox(self, settings: EmailSettings, secret: str) -> str:
        return f"{settings.username or settings.address} {settings.imap_host} {settings.folder}"

    async def fetch(self, settings: EmailSettings, secret: str, state: Any) -> Fetched:
        try:
            async with signed_in(settings.server("imap", secret)) as imap:
                polled = await new_mail(imap, settings.folder, state)
                fetched = Fetched([], polled.state)
                for occurrence in polled.occurrences:
                    letter = occurrence.payload
                    if letter["bounce"]:
                        await _note_bounce(imap, letter, fetched)
                    elif not (sender := _person(letter, settings.address)):
                        continue
                    elif (dmarc := await _dmarc(imap, letter)) == "fail":
                        fetched.notices.append(_FORGED)
                    else:
                        is_proven = settings.server_checks_senders and dmarc == "pass"
                        fetched.arrivals.append(_arrival(occurrence.id, sender, letter, is_proven))
                return fetched
        except ConnectorFault as fault:
            raise Undelivered(fault.message, lasting=not fault.transient) from None


def _person(letter: dict[str, Any], own_address: str) -> str | None:
    """The sender, unless answering could start a loop of mail."""
    try:
        sender = mail_address(letter["from"]).lower()
    except ValueError:
        return None
    is_machine = letter["automatic"] or sender == own_address.lower() or _ROBOT.match(sender)
    return None if is_machine or len(sender) > 254 else sender


def _uid(letter: dict[str, Any]) -> int:
    return int(letter["id"].split(":")[1])


async def _dmarc(imap: Imap, letter: dict[str, Any]) -> str:
    """A pass counts only in the topmost result, since the sender could have written the others."""
    found = await imap.fetch([_uid(letter)], "[HEADER.FIELDS (Authentication-Results)]<0.16000>")
    results = [
        _COMMENT_OR_QUOTE.sub("", result).lower()
        for each in found
        for result in headers_of(each).get_all("Authentication-Results", [])
    ]
    if any(re.search(r"\bdmarc=fail", result) for result in results):
        return "fail"
    return "pass" if results and re.search(r"(^|;) *dmarc=pass\b", results[0]) else "none"


async def _note_bounce(imap: Imap, letter: dict[str, Any], fetched: Fetched) -> None:
    report = b"".join(each.content for each in await imap.fetch([_uid(letter)], "[]<0.200000>"))
    actions = {action.lower() for action in _ACTION.findall(report)}
    if actions and b"failed" not in actions:
        return  # It tells of a delay or a delivery.
    if quoted := _QUOTED_OWN_ID.search(report):
        fetched.bounced.append(UUID(quoted[1].decode()))
    else:
        fetched.notices.append(_BOUNCED)


def _arrival(key: str, sender: str, letter: dict[str, Any], is_proven: bool) -> Arrival:
    ids = [*letter["references"][-9:], letter["message_id"] or ""]
    references = [each for each in ids if _MESSAGE_ID.fullmatch(each) and "=?" not in each]
    subject, text = letter["subject"][:200], without_history(letter["text"])
    if subject and not (text and letter["in_reply_to"]):
        text = f"{subject}\n\n{text}".strip()
    if count := len(letter["attachments"]):
        text += f"\n[Attachments, which Sayso does not read: {count}.]"
    context = {"subject": subject, "references": references}
    text, name = text or "[Empty.]", letter["from_name"]
    quotes = tuple(map(UUID, re.findall(_OWN_ID, f"{letter['in_reply_to']} {references}")[:20]))
    return Arrival(
        sender, key, text, name, sender, context=context, is_proven=is_proven, quotes=quotes
    )


KIND = Email()
