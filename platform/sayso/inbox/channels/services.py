"""Saving channels. Their settings are encrypted whole."""

import json
import time
from collections.abc import Mapping
from typing import Any
from uuid import UUID

from pydantic import SecretStr, ValidationError

from sayso.accounts.grants import Grant
from sayso.bounded import first_mistakes
from sayso.errors import Invalid, NotFound, Problem
from sayso.inbox.channels.kinds import KINDS
from sayso.inbox.channels.transport import Transport
from sayso.inbox.models import NotificationChannel
from sayso.outbound.secrets import UnreadableSecret, decrypt, encrypt


def access_channel(grant: Grant, channel_id: UUID, *, lock: bool = False) -> NotificationChannel:
    found = NotificationChannel.of(grant).filter(id=channel_id)
    if channel := (found.select_for_update(no_key=True) if lock else found).first():
        return channel
    raise NotFound("This account has no such notification channel.")


def transport_of(channel: NotificationChannel) -> Transport:
    return KINDS[channel.kind].model_validate_json(decrypt(channel.settings))


def readable_transport(channel: NotificationChannel) -> Transport | None:
    try:
        return transport_of(channel) if channel.settings else None
    except UnreadableSecret:
        return None


def configure(channel: NotificationChannel, given: Mapping[str, Any]) -> Transport:
    """Replace its settings. A secret that is left out stays, unless it would go somewhere new."""
    kind, old = KINDS[channel.kind], readable_transport(channel)
    given = {name: value for name, value in given.items() if value not in (None, "")}
    kept = {name: getattr(old, name) for name in kind.secret_fields()} if old else {}
    new = _validated(kind, kept | given)
    if old and any(getattr(new, name) != getattr(old, name) for name in kind.secrets_go_to):
        new = _validated(kind, given)
    stored = {name: value for name, value in new if value != ""}
    channel.settings = encrypt(json.dumps(stored, default=SecretStr.get_secret_value))
    return new


def try_again_now(channel_id: UUID) -> None:
    """After a change or a good test, what waits need not sit out its back-off."""
    idle = NotificationChannel.objects.filter(id=channel_id, claim=None, enabled=True)
    idle.filter(deliveries__isnull=False).update(due_at=time.time())


def _validated(kind: type[Transport], fields: Mapping[str, Any]) -> Transport:
    try:
        transport = kind.model_validate(fields)
        transport.check()
    except ValidationError as error:
        problems = [
            Problem(
                ".".join(map(str, ["settings", *each["loc"]])),
                each["msg"].removeprefix("Value error, ") + ".",
            )
            for each in first_mistakes(error, 50)
        ]
    except ValueError as error:
        problems = [Problem("settings", f"{error}.")]
    else:
        return transport
    raise Invalid(" ".join(map(str, problems[:5])), problems)
