"""Taking in what is posted to a trigger's URL."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from django.http import HttpRequest

from connectors.signatures import BadSignature, Delivery, verify
from routines.automation import addresses, events, trouble
from routines.automation.definitions import MAX_VALUE_DEPTH, depth_of
from routines.models import WEBHOOK, Trigger, TriggerEvent
from sayso.bounded import read_json
from sayso.errors import Conflict, Invalid, NotFound, RateLimited, SaysoError
from sayso.request_size import body_within
from sayso.transactions import atomically

MAX_EVENT_BYTES = 2**20
MAX_WAITING = 100_000
_TOO_LARGE = f"An event may be at most {MAX_EVENT_BYTES >> 20} MB, and this one is larger."
NO_TRIGGER = "There is no trigger at this address. It may have been rotated or deleted."

Outcome = TriggerEvent.Outcome


def receive(trigger: Trigger, request: HttpRequest) -> tuple[Any, bool]:
    """The stored event and whether it is new, or the reply to a handshake. Logs each refusal."""
    try:
        headers, body = request.headers, body_within(request, MAX_EVENT_BYTES, _TOO_LARGE)
        delivery = _verified(trigger, headers, body)
        if delivery.reply is not None:
            atomically(partial(_shake_hands, trigger, delivery))
            return delivery.reply, True
        sent_id = delivery.id or headers.get("Idempotency-Key") or headers.get("webhook-id")
        return atomically(partial(_store, trigger, _payload(body), sent_id, delivery.event))
    except NotFound:
        raise
    except SaysoError as refusal:
        atomically(partial(_log_refusal, trigger, refusal))
        raise


def _log_refusal(trigger: Trigger, refusal: SaysoError) -> None:
    events.log(trigger, Outcome.REFUSED, refusal.message)
    # These refuse every event until an owner acts, and a sender's own errors are seldom read.
    if trigger.enabled and isinstance(refusal, BadSignature | Conflict | RateLimited):
        trouble.tell(trigger, trouble.REFUSED, "refused an event", refusal.message)


def _verified(trigger: Trigger, headers: Mapping[str, str], body: bytes) -> Delivery:
    if scheme := addresses.scheme_of(trigger):
        return verify(scheme, addresses.secret_of(trigger, scheme), headers, body)
    return Delivery()


def _shake_hands(seen: Trigger, delivery: Delivery) -> None:
    trigger = _still(seen)
    if delivery.offered_secret and not trigger.senders_secret:
        addresses.set_senders_secret(trigger, delivery.offered_secret)
    events.log(trigger, Outcome.IGNORED, "The sender checked the address.")


def _payload(body: bytes) -> Any:
    payload = read_json(body, "The event")
    if depth_of(payload) > MAX_VALUE_DEPTH:
        raise Invalid(f"An event may be nested at most {MAX_VALUE_DEPTH} levels deep.")
    return payload


def _store(
    seen: Trigger, payload: Any, sent_id: str | None, name: str | None
) -> tuple[TriggerEvent, bool]:
    trigger = _still(seen)
    if not trigger.enabled:
        raise Conflict("This trigger is not enabled, so the event was not accepted.")
    if trigger.source != WEBHOOK and name not in (None, trigger.event):
        reason = f'It is not the event "{trigger.event}".'
        return events.log(trigger, Outcome.IGNORED, reason, payload), True
    if (before := trigger.waiting) >= MAX_WAITING:
        raise RateLimited(f"{MAX_WAITING:,} events are waiting already. Send this one again later.")
    return events.store(trigger, payload, sent_id), trigger.waiting > before


def _still(seen: Trigger) -> Trigger:
    trigger = events.locked(seen.id)
    if trigger is None or trigger.deleted or trigger.digest != seen.digest:
        raise NotFound(NO_TRIGGER)
    return trigger
