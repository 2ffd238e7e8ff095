import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.routines.automation.conftest import _leave_nothing_running, runs_of  # noqa: F401
from tests.support.browser import page  # noqa: F401
from tests.support.installation import eventually
from tests.support.mail import PASSWORD, MailSystem
from tests.support.mail_server import Mailbox
from tests.support.web_site import WebSite

_MAKE_DUE = """
    import time
    from django.utils import timezone
    from routines.models import Schedule, Trigger
    from sayso.bell import Bell
    Schedule.objects.filter(id=%(id)r, enabled=True).update(next_at=timezone.now())
    Trigger.objects.filter(id=%(id)r, enabled=True).update(contact_at=time.time())
    Bell.AUTOMATION.ring()
    result = None
"""


def say(**reply):
    """Text that has the scripted model give this reply, once it is quoted in a task."""
    return f"[[say:{json.dumps(reply)}]]"


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


class InUse:
    """A template that a key has used, and the owner has approved and turned on."""

    def __init__(self, sayso, owner, template_id, answers):
        self.sayso, self.owner, self.seen = sayso, owner, 0
        used = owner.new_key().call("use_template", template_id=template_id, answers=answers)
        self.routine_id, self.id = used["routine_id"], used["schedule_id"] or used["trigger_id"]
        for connector in owner.call("list_connectors")["items"]:
            if connector["state"] == "unconfirmed":
                owner.call("confirm_connector", connector_id=connector["connector_id"])
        owner.call("approve_review", review_id=used["review"]["review_id"], enable=[self.id])

    def listen(self):
        eventually(lambda: self.owner.call("get_trigger", trigger_id=self.id)["listening"])

    def pass_time(self):
        """Its schedule's time comes, or that of its trigger's next look. A worker does the rest."""
        self.sayso.execute(_MAKE_DUE % {"id": self.id})

    def next_run(self, status="succeeded"):
        found = eventually(lambda: runs_of(self.owner, routine_id=self.routine_id)[self.seen :])
        self.seen += 1
        run = self.owner.result(found[0]["run_id"])
        assert run["status"] == status, (run["error"], run["failures"])
        return run

    def fire(self, status="succeeded"):
        self.pass_time()
        return self.next_run(status)

    def answer(self, run, answer):
        """Gives the run once it has ended or asks something else."""
        self.owner.call("answer_run", run_id=run["run_id"], answer=answer)
        return self.owner.result(run["run_id"])

    def notices(self):
        return {entry["title"]: entry["body"] for entry in self.owner.inbox("notice")}


@pytest.fixture
def use(sayso, owner):
    return lambda template_id, **answers: InUse(sayso, owner, template_id, answers)


@pytest.fixture
def site():
    with WebSite() as site:
        yield site


@pytest.fixture
def relay():
    with Mailbox(takes_any_login=True) as relay:
        yield relay


@pytest.fixture(scope="package")
def _mail_system():
    with MailSystem() as system:
        yield system


@pytest.fixture
def mailbox(owner, _mail_system, relay):
    """A real IMAP account, connected. What it sends arrives at `relay`."""
    account = _mail_system.new_account()
    plain = {"host": "127.0.0.1", "security": "none"}
    servers = {"imap": plain | {"port": _mail_system.port}, "smtp": plain | {"port": relay.port}}
    settings = {"address": account.address, **servers}
    owner.call("create_connector", connector_id="post", kind="email", settings=settings)
    owner.call("confirm_connector", connector_id="post", secrets={"password": PASSWORD})
    return account
