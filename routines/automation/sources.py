"""Keeping in touch with triggers' connectors: polling them, subscribing and unsubscribing.

A worker leases a trigger, does the network's part on its loop with no transaction open, and saves
what came of it only while the lease is still its own.
"""

import asyncio
import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.db import DatabaseError, transaction
from pydantic_core import from_json, to_json

from connectors.events import Occurrence
from connectors.kind import ConnectorFault, ConnectorKind, Link
from connectors.services import links
from routines.automation import addresses, events, trouble
from routines.automation.webhooks import MAX_EVENT_BYTES, MAX_WAITING
from routines.language import parse_duration
from routines.models import Trigger, TriggerEvent
from sayso.bell import Bell
from sayso.errors import SaysoError
from sayso.outbound.retrying import backoff
from sayso.outbound.secrets import decrypt, encrypt

logger = logging.getLogger(__name__)

TIMEOUT_S = 60
FAILURES_BEFORE_TELLING = 3
_LEASE_S = TIMEOUT_S + 15
_MAX_IN_FLIGHT = 50
_LONGEST_PAUSE_S = 900
_LONGEST_ASKED_PAUSE_S = 3600
_UNSUBSCRIBE_TRIES = 5
_STORED_AT_ONCE = 10


class _LeaseLost(Exception):
    pass


class Contacts:
    """One worker's contacts in flight."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def has_room(self) -> bool:
        return len(self._tasks) < _MAX_IN_FLIGHT

    def make_due(self) -> None:
        due = Trigger.objects.filter(contact_at__lte=time.time()).order_by("contact_at")
        until = time.time() + _LEASE_S
        with transaction.atomic():
            taken = list(due.select_for_update(skip_locked=True)[:5])
            leased = Trigger.objects.filter(id__in=[each.id for each in taken])
            leased.update(contact_at=until, leased_until=until)
        for trigger in taken:
            self._tasks.add(task := asyncio.create_task(_Contact(trigger, until).make()))
            task.add_done_callback(self._tasks.discard)

    def abandon(self) -> None:
        for task in self._tasks:
            task.cancel()


class _Contact:
    def __init__(self, trigger: Trigger, lease: float) -> None:
        self.trigger, self.lease, self.wanted = trigger, lease, trigger.wanted
        self.every = parse_duration((trigger.live or {}).get("poll_every") or "1m") or 60

    async def make(self) -> None:
        try:
            with suppress(_LeaseLost):
                await self._make()
        except DatabaseError:
            logger.exception("The source of trigger %s was left to its lease", self.trigger.id)

    async def _make(self) -> None:
        if self.trigger.account.held:
            with self._saving() as trigger:
                return self._let_go(trigger, 5)
        try:
            async with asyncio.timeout(TIMEOUT_S):
                await self._leave_old()
                pause = await self._listen(self.wanted) if self.wanted else None
        except asyncio.CancelledError:
            with suppress(_LeaseLost), self._saving() as trigger:
                self._let_go(trigger, 0)
            raise
        except (_LeaseLost, DatabaseError):
            raise
        except Exception as error:
            self._failed(_as_fault(error))
        else:
            with self._saving() as trigger:
                trigger.failures = 0
                trouble.clear(trigger)
                self._let_go(trigger, 0 if trigger.parting else pause)

    async def _leave_old(self) -> None:
        trigger, parting = self.trigger, self.trigger.parting
        is_unfinished = trigger.subscription and not trigger.listening
        is_old = trigger.listening not in (None, self.wanted) or (parting and trigger.subscription)
        if not (is_old or is_unfinished or parting):
            return
        if trigger.subscription:
            try:
                await self._unsubscribe(from_json(decrypt(trigger.subscription)))
            except ConnectorFault as fault:
                if fault.transient and trigger.failures + 1 < _UNSUBSCRIBE_TRIES:
                    raise
                body = f"{self._clean(fault)} Remove Sayso's webhook at the other system by hand."
                trouble.tell(trigger, "subscription", "could not unsubscribe", body)
        with self._saving() as trigger:
            trigger.parting = ""
            if is_old or is_unfinished:
                trigger.listening, trigger.poll_state, trigger.subscription = None, None, ""

    async def _unsubscribe(self, kept: dict[str, Any]) -> None:
        trigger = self.trigger
        source = (trigger.listening or kept)["source"]
        kind, link = links.link_for(trigger.account_id, source, trigger.parting)
        made = [kept]
        if not trigger.listening:
            made = await kind.subscriptions_to(link, kept["parameters"], kept["url"])
        for subscription in made:
            await kind.unsubscribe(link, subscription)

    async def _subscribe(
        self, kind: ConnectorKind, link: Link, wanted: dict[str, Any]
    ) -> dict[str, Any] | None:
        """What it asks for is saved first. If no result follows, the next contact undoes it."""
        url, secret = addresses.url_of(self.trigger), decrypt(self.trigger.secret)
        with self._saving() as trigger:
            trigger.subscription = _sealed(wanted | {"url": url})
        try:
            return await kind.subscribe(link, wanted["event"], wanted["parameters"], url, secret)
        except ConnectorFault as fault:
            if not fault.maybe_done:
                with self._saving() as trigger:
                    trigger.subscription = ""
            raise

    async def _listen(self, wanted: dict[str, Any]) -> float | None:
        """Returns the seconds until the next contact, if one is needed."""
        trigger, name, parameters = self.trigger, wanted["event"], wanted["parameters"]
        if trigger.account.stopped or trigger.account.suspended or trigger.waiting >= MAX_WAITING:
            return min(self.every, 5)
        connector = links.confirmed(trigger.account_id, wanted["source"])
        if name not in connector.row.live_offer["events"]:
            raise ConnectorFault(
                "no_event", f'The {connector.row} has no confirmed event "{name}".'
            )
        kind, link = connector.row.implementation, connector.link
        delivery, state, subscription = connector.row.events[name].delivery, None, None
        try:
            if delivery == "polled":
                source = kind.polled_source(link.settings, parameters)
                known = (trigger.poll_state or {}).get(source)
                polled = await kind.poll(link, name, parameters, known)
                await self._store(polled.occurrences, link)
                state = {source: polled.state}
            elif delivery == "webhook" and not trigger.listening:
                subscription = await self._subscribe(kind, link, wanted)
        except ConnectorFault as fault:
            if fault.lapsed:
                links.report_lapsed(link, fault)
            raise link.scrubber.clean_failure(fault) from None
        with self._saving() as trigger:
            if not trigger.listening:
                trigger.subscription = "" if subscription is None else _sealed(subscription)
            trigger.listening, trigger.poll_state = wanted, state
        return self.every if delivery == "polled" else None

    async def _store(self, occurrences: list[Occurrence], link: Link) -> None:
        """Before the state that passes them is saved, so a crash can only repeat some."""
        for start in range(0, len(occurrences), _STORED_AT_ONCE):
            with self._saving() as trigger:
                if trigger.wanted != self.wanted:
                    raise ConnectorFault("changed", "The trigger was changed.", transient=True)
                for id, payload in occurrences[start : start + _STORED_AT_ONCE]:
                    if len(to_json(payload)) <= MAX_EVENT_BYTES:
                        events.store(trigger, link.scrubber.clean(payload), id)
                        continue
                    reason = "The event is larger than 1 MB."
                    events.log(trigger, TriggerEvent.Outcome.REFUSED, reason)
                    trouble.tell(trigger, trouble.EVENTS, "could not use an event", reason)
            await asyncio.sleep(0.002)

    def _failed(self, fault: ConnectorFault) -> None:
        with self._saving() as trigger:
            trigger.failures += 1
            lasts = not fault.transient or trigger.failures >= FAILURES_BEFORE_TELLING
            if lasts and self.wanted and trigger.wanted == self.wanted:
                body = f"{self._clean(fault)} Sayso keeps trying."
                trouble.report(trigger, "cannot reach its source", body)
            pause = backoff(trigger.failures, min(self.every, 5), _LONGEST_PAUSE_S)
            self._let_go(trigger, max(pause, min(fault.retry_after or 0, _LONGEST_ASKED_PAUSE_S)))

    def _clean(self, fault: ConnectorFault) -> str:
        return fault.message.replace(decrypt(self.trigger.token), "…")

    def _let_go(self, trigger: Trigger, pause: float | None) -> None:
        every = (trigger.live or {}).get("poll_every")
        if trigger.wanted != self.wanted or (every and parse_duration(every) != self.every):
            pause = 0
        trigger.contact_at = None if pause is None else time.time() + pause
        trigger.leased_until = 0
        Bell.AUTOMATION.ring()

    @contextmanager
    def _saving(self) -> Iterator[Trigger]:
        with transaction.atomic():
            trigger = events.locked(self.trigger.id)
            if trigger is None or trigger.leased_until != self.lease:
                raise _LeaseLost
            yield trigger
            trigger.save()
        self.trigger = trigger


def _sealed(subscription: dict[str, Any]) -> str:
    return encrypt(to_json(subscription).decode())


def _as_fault(error: Exception) -> ConnectorFault:
    if isinstance(error, ConnectorFault):
        return error
    if isinstance(error, SaysoError):
        return ConnectorFault("refused", error.message)
    if isinstance(error, TimeoutError):
        message = f"The source did not answer within {TIMEOUT_S} seconds."
        return ConnectorFault("timeout", message, transient=True)
    # Only the frames: an exception's own text may quote customer data.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logger.error("A trigger's source met a %s\n%s", type(error).__name__, frames)
    return ConnectorFault("internal", "Sayso itself failed. The server's log says where.")
