"""The little of IMAP that reading needs. Nothing here can change a mailbox.

imaplib would connect past the address guard, block a thread, and read an answer of any size.
"""

import asyncio
import re
import ssl
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from secrets import token_hex
from typing import NamedTuple
from weakref import WeakValueDictionary

from connectors.kind import RATE_LIMITED, ConnectorFault
from sayso.outbound.guard import BlockedAddress, open_connection
from sayso.outbound.mail import MailServer

TIMEOUT_SECONDS = 120
MAX_ANSWER_BYTES = 32 * 2**20
_LITERAL = re.compile(rb"\{(\d{1,12})\}\r\n\Z")
MAX_SESSIONS = 4
"""At once with one mailbox, on one worker. Dovecot allows 10 and Gmail 15, to all programs."""
_THROTTLED = re.compile(r"\[(LIMIT|OVERQUOTA)\]|too many|throttled|bandwidth limit", re.I)
_PASSING = re.compile(r"\[(UNAVAILABLE|INUSE|SERVERBUG)\]|server unavailable", re.I)
_ASKED_WAIT = re.compile(r"Backoff Time: (\d{1,12})")

_sessions: WeakValueDictionary[tuple[str, str], asyncio.Semaphore] = WeakValueDictionary()


class Line(NamedTuple):
    text: str
    literals: list[bytes]


@dataclass(frozen=True)
class Fetched:
    uid: int
    received: float
    """When the server got it, in Unix time."""
    size: int
    seen: bool
    content: bytes


class Refused(ConnectorFault):
    def __init__(self, command: str, answer: str) -> None:
        super().__init__("mail_refused", f"The mail server refused {command}.", answer)
        self.transient = bool(_PASSING.search(answer))
        if _THROTTLED.search(answer):
            self.code, self.transient = RATE_LIMITED, True
            self.message += " It asks for fewer requests."
        if asked := _ASKED_WAIT.search(answer):
            self.retry_after = int(asked[1]) / 1000


@asynccontextmanager
async def signed_in(server: MailServer) -> AsyncIterator["Imap"]:
    """The time limit covers the whole block."""
    place = f"The mail server {server.host}:{server.port}"
    turn = _sessions.setdefault((place, server.username), asyncio.Semaphore(MAX_SESSIONS))
    try:
        async with turn, asyncio.timeout(TIMEOUT_SECONDS):
            tls = None
            if server.security != "none":
                tls = await asyncio.to_thread(ssl.create_default_context)
            reader, writer = await open_connection(
                server.host, server.port, tls=tls if server.security == "tls" else None
            )
            try:
                imap = Imap(reader, writer)
                await imap.greeting()
                if tls and server.security == "starttls":
                    await imap.command("STARTTLS")
                    await writer.start_tls(tls, server_hostname=server.host)
                await imap.sign_in(server)
                yield imap
                writer.write(b"z LOGOUT\r\n")
            finally:
                writer.close()
    except BlockedAddress as blocked:
        raise ConnectorFault("blocked_address", blocked.message) from None
    except ssl.SSLCertVerificationError:
        raise ConnectorFault(
            "unreachable", f"{place} has a certificate that is not trusted."
        ) from None
    except TimeoutError:
        message = f"{place} did not finish within {TIMEOUT_SECONDS} seconds."
        raise ConnectorFault("timeout", message, transient=True) from None
    except (OSError, EOFError, UnicodeError) as error:
        message = f'{place} gave no IMAP session with the security "{server.security}".'
        raise ConnectorFault("unreachable", message, str(error), transient=True) from None


class Imap:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._left = MAX_ANSWER_BYTES

    async def greeting(self) -> None:
        if not (text := (await self._line()).text).upper().startswith("* OK"):
            raise EOFError(text[:200])

    async def sign_in(self, server: MailServer) -> None:
        try:
            await self.command("LOGIN", server.username.encode(), server.password.encode())
        except Refused as refused:
            if server.password:
                refused.detail = refused.detail.replace(server.password, "[secret]")
            if refused.transient:
                raise
            message = f"The mail server {server.host} refused the user name and password."
            raise ConnectorFault("lapsed", message, refused.detail, lapsed=True) from None

    async def folders(self) -> list[str]:
        names = []
        for line in await self.command("LIST", b"", b"*"):
            found = re.match(r'\* LIST \(([^)]*)\) (?:NIL|"\\?.") (.+)', line.text, re.I)
            if found and "\\noselect" not in found[1].lower():
                quoted = re.sub(r"\\(.)", r"\1", found[2].removeprefix('"').removesuffix('"'))
                names.append(_decode_name(line.literals[0].decode() if line.literals else quoted))
        return names

    async def open(self, folder: str) -> int:
        """Open a folder read-only. Its UIDs mean the same for as long as the result is the same."""
        try:
            lines = await self.command("EXAMINE", _encode_name(folder))
        except Refused as refused:
            if not refused.transient:
                refused.code = "not_found"
                refused.message = "The mailbox has no such folder. list_folders names them."
            raise
        for line in lines:
            if found := re.search(r"\[UIDVALIDITY (\d{1,10})\]", line.text, re.I):
                return int(found[1])
        raise ConnectorFault("bad_answer", "The mail server gave the folder no UIDVALIDITY.")

    async def search(self, *criteria: str | bytes) -> list[int]:
        """UIDs, lowest first."""
        plain = all(criterion.isascii() for criterion in criteria)
        lines = await self.command("UID SEARCH", *([] if plain else ["CHARSET UTF-8"]), *criteria)
        found = " ".join(line.text for line in lines if line.text.upper().startswith("* SEARCH"))
        return sorted({int(uid) for uid in re.findall(r"\d{1,10}", found)})

    async def fetch(self, uids: Iterable[int], section: str) -> list[Fetched]:
        """Those of the mails that still exist, lowest UID first. `section` is as in `[]<0.99>`."""
        if not (wanted := set(uids)):
            return []
        items = f"(UID INTERNALDATE RFC822.SIZE FLAGS BODY.PEEK{section})"
        mails = []
        for line in await self.command("UID FETCH", ",".join(map(str, sorted(wanted))), items):
            uid = re.search(r"[( ]UID (\d{1,10})", line.text)
            date = re.search(r'INTERNALDATE " ?(\d+)-(\w+)-([^"]+)"', line.text)
            size = re.search(r"RFC822\.SIZE (\d{1,12})", line.text)
            # The server may put in news of other mails' flags.
            if uid and date and size and int(uid[1]) in wanted:
                try:
                    received = parsedate_to_datetime(" ".join(date.groups())).timestamp()
                except ValueError:
                    received = 0
                seen, content = "\\Seen" in line.text, b"".join(line.literals)
                mails.append(Fetched(int(uid[1]), received, int(size[1]), seen, content))
        return sorted(mails, key=lambda mail: mail.uid)

    async def command(self, name: str, *arguments: str | bytes) -> list[Line]:
        """A `str` is protocol, and `bytes` is a value, which can never be read as protocol."""
        # Unguessable, so that nothing slipped in before STARTTLS can pass for an answer after it.
        tag = token_hex(6)
        pieces = [f"{tag} {name}".encode()]
        for argument in arguments:
            if isinstance(argument, str):
                pieces[-1] += b" " + argument.encode()
            elif re.fullmatch(rb"[ -~]*", argument):
                pieces[-1] += b' "%s"' % re.sub(rb'(["\\])', rb"\\\1", argument)
            else:
                pieces[-1] += b" {%d}" % len(argument)
                pieces.append(argument)
        self._left = MAX_ANSWER_BYTES
        self._writer.write(pieces.pop(0) + b"\r\n")
        lines = []
        while not (line := await self._line()).text.startswith(f"{tag} "):
            if line.text.upper().startswith("* BYE"):
                # It hangs up next, and this is the only place where it says why.
                ended = Refused(name, line.text[:1000])
                ended.transient = True
                raise ended
            if line.text.startswith("+") and pieces:
                self._writer.write(pieces.pop(0) + b"\r\n")
            else:
                lines.append(line)
        answer = line.text.removeprefix(f"{tag} ")
        if not answer.upper().startswith("OK"):
            raise Refused(name, answer[:1000])
        return lines

    async def _line(self) -> Line:
        texts: list[bytes] = []
        literals: list[bytes] = []
        while True:
            texts.append(await self._until_line_end())
            if not (literal := _LITERAL.search(texts[-1][-20:])):
                return Line(b"".join(texts).decode(errors="replace").rstrip(), literals)
            self._count(int(literal[1]))
            literals.append(await self._reader.readexactly(int(literal[1])))

    async def _until_line_end(self) -> bytes:
        """A search's answer is one line, which can be longer than the reader's buffer."""
        parts = [b""]
        while not parts[-1].endswith(b"\n"):
            try:
                parts.append(await self._reader.readuntil(b"\n"))
            except asyncio.LimitOverrunError as overrun:
                parts.append(await self._reader.readexactly(overrun.consumed))
            # A line costs memory however short it is.
            self._count(len(parts[-1]) + 100)
        return b"".join(parts)

    def _count(self, size: int) -> None:
        self._left -= size
        if self._left < 0:
            message = f"The mail server's answer is larger than {MAX_ANSWER_BYTES:,} bytes."
            raise ConnectorFault("too_large", message)


def _encode_name(folder: str) -> bytes:
    """Folder names travel in IMAP's own variant of UTF-7."""

    def shifted(run: re.Match[str]) -> str:
        return f"&{b64encode(run[0].encode('utf-16-be'), b'+,').decode().rstrip('=')}-"

    return re.sub(r"[^ -~]+", shifted, folder.replace("&", "&-")).encode()


def _decode_name(name: str) -> str:
    def unshifted(run: re.Match[str]) -> str:
        whole = run[1] + ("A==" if len(run[1]) % 4 == 1 else "==")
        return b64decode(whole, b"+,").decode("utf-16-be", "replace") or "&"

    return re.sub(r"&([A-Za-z0-9+,]*)-", unshifted, name)
