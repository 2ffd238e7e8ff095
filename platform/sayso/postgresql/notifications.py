"""Bells on PostgreSQL, which reach every host: a listening connection for each loop and channel."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from weakref import WeakKeyDictionary

import psycopg
from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from psycopg.sql import SQL, Identifier

from sayso.database import Sql
from sayso.transactions import OUTAGE

logger = logging.getLogger(__name__)
Heard = Callable[[set[bytes]], object]

_NOTIFY = Sql("SELECT pg_notify(to_, note) FROM unnest(%s::text[], %s::text[]) AS ring (to_, note)")
_unsent: WeakKeyDictionary[BaseDatabaseWrapper, set[tuple[str, str]]] = WeakKeyDictionary()
_Listeners = list[tuple[str, Heard]]
_lines: dict[tuple[asyncio.AbstractEventLoop, str], tuple[_Listeners, asyncio.Task[None]]] = {}


def ring(channel: str, bell: str, about: bytes) -> None:
    """After the commit, not in it: a commit that notifies holds a lock on all others that do, on
    the whole server, until its disk has synced. One that writes nothing syncs nothing."""
    unsent = _unsent.setdefault(connections["default"], set())
    unsent.add((channel, f"{bell} {about.hex()}"))
    transaction.on_commit(partial(_send, unsent))


def _send(unsent: set[tuple[str, str]]) -> None:
    if unsent:
        channels, notes = map(list, zip(*unsent, strict=True))
        unsent.clear()
        with suppress(*OUTAGE):  # The work is saved, and listeners look for it anyway.
            _NOTIFY.run(channels, notes)


def listen(channel: str, bell: str, heard: Heard) -> Callable[[], None]:
    line = asyncio.get_running_loop(), channel
    if line not in _lines:
        listeners: _Listeners = []
        _lines[line] = listeners, asyncio.create_task(_relay(channel, listeners))
        _lines[line][1].add_done_callback(lambda _: _lines.pop(line))
    listeners = _lines[line][0]
    listeners.append((bell, heard))
    return lambda: listeners.remove((bell, heard))


async def _relay(channel: str, listeners: _Listeners) -> None:
    parameters = connections["default"].get_connection_params()
    del parameters["cursor_factory"]
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(autocommit=True, **parameters) as line:
                await line.execute(SQL("LISTEN {}").format(Identifier(channel)))
                async for notification in line.notifies():
                    rung, _, about = notification.payload.partition(" ")
                    for bell, heard in list(listeners):
                        if bell == rung:
                            heard({bytes.fromhex(about)})
        except psycopg.Error as error:
            logger.warning("Listening to the database stopped, and starts over: %s", error)
            await asyncio.sleep(1)
