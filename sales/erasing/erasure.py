"""Erasing one client everywhere.

Searching every table takes long, so `Erasure` does it with no lock held. Its `carry_out` is then
one transaction, which looks again only at what was found and at what is new.
"""

from typing import Any
from uuid import UUID

from django.apps import apps
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import Contains
from django.utils import timezone
from django.utils.module_loading import import_string

from agents.conversations.models import Conversation
from agents.conversations.services import conversations, of_client
from sales import signals
from sales.erasing import journals
from sales.erasing.eraser import Eraser
from sales.erasing.traces import CHAT_PROGRAMS, TRACES, Trace
from sales.models import Change, Client
from sales.services import changes, clients, stages
from sayso.accounts.grants import Grant
from sayso.errors import Conflict, Forbidden
from sayso.inbox.models import InboxEntry
from sayso.outbound.secrets import decrypt
from sayso.registry.models import IdempotentCall
from sayso.runs.models import Entry, Question, Run
from sayso.runs.services import cancel_all
from sayso.transactions import atomically


class Erasure:
    def __init__(self, grant: Grant, client_id: UUID) -> None:
        self._grant, self._began = grant, timezone.now()
        self._client = clients.access_client(grant, client_id)
        if self._chats().count() > of_client(conversations(grant), client_id).count():
            raise Forbidden("This client has talked to an agent outside the grant. Ask an owner.")
        self._eraser = eraser = Eraser(self._client)
        self._runs = journals.runs_that_mention(
            eraser, Entry.objects.filter(run__account=grant.account)
        )
        self._turns = self._turns_among(Run.of(grant))
        self._rows = {trace: self._mentions(trace, self._table(trace)) for trace in TRACES}
        self._calls = self._calls_among(IdempotentCall.of(grant))

    def stop_their_turns(self) -> None:
        def stop() -> None:
            changes.lock(self._grant.account.id)
            running = Run.of(self._grant).filter(status__in=Run.UNFINISHED)
            theirs = Run.objects.filter(id__in=self._turns_among(running))
            cancel_all(theirs, "The client is being erased.")

        atomically(stop)

    def is_held_up(self) -> bool:
        held = Run.of(self._grant).filter(worker_id__isnull=False).values_list("id", flat=True)
        return not (self._runs | self._turns).isdisjoint(held)

    def carry_out(self) -> None:
        grant, client = self._grant, clients.access_client(self._grant, self._client.id, lock=True)
        self._bury_in_journals()
        chat_ids = list(self._chats().values_list("id", flat=True))
        signals.client_erased.send(Client, client=client, conversation_ids=chat_ids)
        for id in (client.id, *chat_ids):
            InboxEntry.of(grant).filter(Q(about__contains=id) | Q(url__contains=id)).delete()
        self._chats().delete()
        for trace in TRACES:
            self._bury_in(trace)
        newer = IdempotentCall.of(grant).filter(created_at__gte=self._began)
        calls = self._calls | self._calls_among(newer)
        IdempotentCall.objects.filter(id__in=calls).update(result="")
        Change.objects.filter(client_id=client.id).delete()
        stages.count_moves({client.stage_id: -1})
        changes.record_event(grant.account.id, changes.CLIENT_ERASED, {"erased_id": client.id})
        client.delete()

    def _bury_in_journals(self) -> None:
        moving = Q(status__in=Run.UNFINISHED) | Q(ended_at__gte=self._began)
        recent = Run.of(self._grant).filter(moving)
        turns = self._turns | self._turns_among(recent)
        found = journals.runs_that_mention(self._eraser, Entry.objects.filter(run__in=recent))
        affected = Run.objects.filter(id__in=self._runs | found | turns)
        for run in affected.select_for_update():
            if run.worker_id:
                raise Conflict(
                    f'The run {run.id} of "{run.slug}" is working with this client, and would '
                    "write their details again. Wait until it ends or waits, or cancel it."
                )
        cancel_all(Run.objects.filter(id__in=turns), "The client was erased.")
        for run in affected.all():
            journals.bury(self._eraser, run, turns)
        InboxEntry.of(self._grant).filter(run_id__in=turns).delete()
        Question.objects.filter(run__in=turns).delete()

    def _bury_in(self, trace: Trace) -> None:
        table = self._table(trace)
        ids = self._rows[trace] | self._mentions(trace, self._newer(trace))
        for row in table.model.objects.filter(pk__in=ids).select_for_update():
            self._eraser.clean_row(row, trace.columns)
            if trace.then:
                import_string(trace.then)(row)
            row.save()

    def _newer(self, trace: Trace) -> QuerySet[Any]:
        return self._table(trace).filter(**{f"{trace.dated_by}__gte": self._began})

    def _table(self, trace: Trace) -> QuerySet[Any]:
        rows: QuerySet[Any] = apps.get_model(trace.model)._default_manager.all()
        return rows.filter(**{trace.account: self._grant.account})

    def _mentions(self, trace: Trace, rows: QuerySet[Any]) -> set[Any]:
        likely = self._eraser.among(rows, trace.columns).iterator(chunk_size=100)
        return {row.pk for row in likely if self._eraser.clean_row(row, trace.columns)}

    def _chats(self) -> QuerySet[Conversation]:
        return Conversation.objects.filter(client_id=self._client.id)

    def _turns_among(self, runs: QuerySet[Run]) -> set[UUID]:
        theirs = Contains(Cast("options", TextField()), str(self._client.id))
        return set(runs.filter(theirs, program__in=CHAT_PROGRAMS).values_list("id", flat=True))

    def _calls_among(self, calls: QuerySet[IdempotentCall]) -> set[UUID]:
        stored = calls.exclude(result="").values_list("id", "result").iterator()
        return {id for id, result in stored if self._eraser.clean(text := decrypt(result)) != text}
