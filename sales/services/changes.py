"""What happened in Sales: told to triggers, and kept in a feed that a `poll` can follow."""

from typing import Any
from uuid import UUID

from pydantic_core import to_jsonable_python

from agents.guidance.chat.outcomes import FORM_SUBMITTED
from connectors.emitting import emit
from sales.models import Change, Client, Feed
from sayso.runs.models import Run

SOURCE = "sales"
CHAT_STARTED, CUSTOMER_REPLIED = "chat_started", "customer_replied"
UNPROVEN_MESSAGE = "unproven_message"
CHAT_EVENTS = (CHAT_STARTED, CUSTOMER_REPLIED, UNPROVEN_MESSAGE)
STAGE_CHANGED, ORDER_PLACED, ORDER_UPDATED = "stage_changed", "order_placed", "order_updated"
CLIENT_CREATED, CLIENT_UPDATED = "client_created", "client_updated"
OPTED_OUT, CLIENT_ERASED = "opted_out", "client_erased"
EVENTS = {
    CHAT_STARTED: "A customer began a chat. It also has `conversation_id`, `channel` and `text`.",
    CUSTOMER_REPLIED: "A customer wrote in a chat that had begun. It has the same fields.",
    UNPROVEN_MESSAGE: "A mail that anyone could have sent in a client's name. It has them too.",
    STAGE_CHANGED: "A client moved in the pipeline. It also has `stage` and `previous_stage`.",
    ORDER_PLACED: "A client placed an order. It also has `order`.",
    ORDER_UPDATED: "An order changed. It also has `order` and `previous_status`.",
    CLIENT_CREATED: "A client was added.",
    CLIENT_UPDATED: "A client's details changed. It also has `changed`, which names them.",
    OPTED_OUT: "A client opted out of outreach.",
    CLIENT_ERASED: "A client was erased. It has `erased_id` and no `client`.",
    FORM_SUBMITTED: (
        "A customer completed one of an agent's workflows. It has only `client_id`, `agent_id`, "
        "`conversation_id`, `submission_id`, `workflow` and `answers`, and is not in the feed."
    ),
}


def lock(account_id: UUID) -> Feed:
    """Make the account's other writers in Sales wait until this transaction ends.

    Take it before any other lock, so that two writers never wait for each other.
    """
    return Feed.objects.select_for_update().get_or_create(account_id=account_id)[0]


def about(client: Client) -> dict[str, Any]:
    """What every event's payload starts with."""
    details = {"id": client.id, "name": client.name, "email": client.email, "phone": client.phone}
    stage = client.stage.name if client.stage else None
    return {"client_id": client.id, "client": details | {"stage": stage, "tags": client.tags}}


def record_event(
    account_id: UUID, event: str, payload: dict[str, Any], caused_by_run: UUID | None = None
) -> None:
    """Call inside the transaction of the change, with `about(client) | {...}` as the payload."""
    feed, payload = lock(account_id), to_jsonable_python(payload)
    feed.last_number += 1
    feed.save(update_fields=["last_number"])
    Change.objects.create(
        account_id=account_id,
        number=feed.last_number,
        event=event,
        client_id=payload.get("client_id"),
        payload=payload,
        caused_by=subject_of(caused_by_run),
    )
    emit(account_id, SOURCE, event, payload, caused_by_run)


def subject_of(run_id: UUID | None) -> UUID | None:
    if run_id is None:
        return None
    return Run.objects.filter(id=run_id).values_list("subject_id", flat=True).first()
