"""A real SMTP server on loopback."""

import ssl
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.installation import free_port

USERNAME, PASSWORD = "sayso", "mail-password-4f1c"


class Mailbox:
    """`with Mailbox() as box:`. Mail to unknown@… is refused; to silent@…, never confirmed.

    With `security`, it needs USERNAME and PASSWORD, and `authority` signed its certificate.
    """

    def __init__(self, security="none", *, takes_any_login=False):
        self.messages, self.recipients, self.greeted_as = [], [], []
        self.port, self.authority = free_port(), trustme.CA()
        options = {}
        if takes_any_login:
            options = {
                "authenticator": lambda *_: AuthResult(success=True),
                "auth_require_tls": False,
            }
        if security != "none":
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            self.authority.issue_cert("127.0.0.1").configure_cert(context)
            options = {
                "tls_context" if security == "starttls" else "ssl_context": context,
                "authenticator": self._authenticate,
                "auth_require_tls": security == "starttls",
            }
        self._controller = Controller(
            self, "127.0.0.1", self.port, ready_timeout=60, server_hostname="localhost", **options
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    def to(self, address):
        return [message for message in self.messages if address in message["To"]]

    def _authenticate(self, server, session, envelope, mechanism, given):
        right = (given.login.decode(), given.password.decode()) == (USERNAME, PASSWORD)
        return AuthResult(success=right, handled=False)

    async def handle_EHLO(self, server, session, envelope, hostname, answers):
        session.host_name = hostname
        self.greeted_as.append(hostname)
        return answers

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("unknown@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.recipients.append(envelope.rcpt_tos)
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        if envelope.rcpt_tos[0].startswith("silent@"):
            server.transport.abort()
        return "250 OK"
