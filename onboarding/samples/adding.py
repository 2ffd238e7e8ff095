"""Adding the sample data. It records no event, so it starts no trigger and no poll sees it."""

from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import yaml
from django.utils import timezone

from agents.config import AGENT
from agents.conversations.models import Message
from onboarding.models import SampleRecord
from onboarding.samples.records import EDITABLE, TAG, Row, fingerprint, has_samples, label_of
from sales.contacts import folded
from sales.models import Client, Note, Order, Stage
from sales.services import changes, clients, past_conversations, stages
from sayso.accounts.grants import Grant
from sayso.reviews.access import find_subject

_AUTHOR = "Sample data"
_ROLES = (Message.Role.CUSTOMER, Message.Role.AGENT)
_BETWEEN_MESSAGES = timedelta(minutes=3)


def add_samples(grant: Grant) -> Counter[type[Row]]:
    """How many rows of each kind were added: none, if the account has sample data already."""
    changes.lock(grant.account.id)
    if has_samples(grant):
        return Counter()
    books = yaml.load(Path(__file__).with_name("roastery.yaml").read_bytes(), yaml.CSafeLoader)
    adding = _Adding(grant)
    pipeline = {name: adding.stage(name) for name in books["stages"]}
    for given in books["clients"]:
        # A client who has that address is the owner's own, and gets nothing fictional.
        if not Client.of(grant).filter(email_key=given["email"]).exists():
            adding.client(given, pipeline[given["stage"]])
    adding.remember()
    return Counter(map(type, adding.rows))


class _Adding:
    def __init__(self, grant: Grant) -> None:
        self._grant, self._account, self._now = grant, grant.account, timezone.now()
        self._agent = find_subject(grant, AGENT, "assistant")
        self.rows: list[Row] = []

    def stage(self, name: str) -> Stage:
        if own := Stage.of(self._grant).filter(key=folded(name)).first():
            return own
        self.rows.append(stage := stages.find_or_add(self._account.id, name))
        return stage

    def client(self, given: dict[str, Any], stage: Stage) -> None:
        client = Client(account=self._account, is_sample=True, created_at=self._ago(given))
        details = {
            "name": given["name"],
            "email": given["email"],
            "fields": given.get("fields", {}),
        }
        details |= {"stage": stage, "tags": [TAG, *given["tags"]]}
        clients.change(client, details | {"opted_out": "opted_out" in given}, quietly=True)
        self.rows.append(client)
        theirs = {"account": self._account, "client": client}
        for text in given.get("notes", ()):
            self.rows.append(Note.objects.create(**theirs, text=text, author=_AUTHOR))
        for order in given.get("orders", ()):
            details = {key: order[key] for key in ("title", "total", "status")}
            at = self._ago(order)
            details |= {"currency": "USD", "fields": {TAG: True}, "placed_at": at, "created_at": at}
            self.rows.append(Order.objects.create(**theirs, **details))
            clients.touch(client.id, at)
        for conversation in given.get("conversations", ()):
            self._conversation(client, self._ago(conversation), conversation["messages"])

    def _conversation(self, client: Client, began: datetime, texts: list[str]) -> None:
        if self._agent is None:
            return
        messages = [
            Message(role=_ROLES[n % 2], text=text, created_at=began + n * _BETWEEN_MESSAGES)
            for n, text in enumerate(texts)
        ]
        self.rows.append(
            past_conversations.keep(
                client, self._agent, messages, source=TAG, title=texts[0], actor=_AUTHOR
            )
        )

    def remember(self) -> None:
        SampleRecord.objects.bulk_create(
            SampleRecord(
                account=self._account,
                model=label_of(model),
                row_id=row.id,
                digest=fingerprint(row),
            )
            for model in EDITABLE
            for row in model.objects.filter(id__in=[each.id for each in self.rows])
        )

    def _ago(self, given: dict[str, Any]) -> datetime:
        return self._now - timedelta(days=given["days"])
