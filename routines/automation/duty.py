"""Each worker's watch over automation. It sleeps until something is due or the bell rings."""

import asyncio
import time
from contextlib import suppress
from datetime import UTC, datetime

from routines.automation.dispatch import dispatch_due, load_filters
from routines.automation.firings import fire_due
from routines.automation.housekeeping import tidy
from routines.automation.sources import Contacts
from sayso.bell import Bell
from sayso.database import Sql
from sayso.runs.crew import crew

_PEEK = Sql(
    """SELECT (SELECT MIN(next_at) FROM routines_schedule WHERE next_at IS NOT NULL),
    (SELECT MIN(wake_at) FROM routines_trigger WHERE wake_at IS NOT NULL),
    (SELECT MIN(contact_at) FROM routines_trigger WHERE contact_at IS NOT NULL)"""
)
_TIDY_EVERY_S = 600
_BREATH_S = 0.005


async def watch() -> None:
    rung, contacts, tidy_at = asyncio.Event(), Contacts(), time.time() + 60

    def hear(notes: set[bytes]) -> None:
        if crew.is_called(notes):
            rung.set()

    stop_listening = Bell.AUTOMATION.listen(hear)

    def keep_tidy() -> None:
        nonlocal tidy_at
        tidy_at = time.time() + (0.1 if tidy() else _TIDY_EVERY_S)

    try:
        while True:
            rung.clear()
            schedules, events, sources = _PEEK.rows()[0]
            if events:
                await load_filters()
            chores = (
                (_unix_time(schedules), fire_due),
                (events, dispatch_due),
                (sources if contacts.has_room else None, contacts.make_due),
                (tidy_at, keep_tidy),
            )
            soonest = time.time() + 1
            for due, chore in chores:
                if due is None:
                    continue
                soonest = min(soonest, due)
                if due <= time.time():
                    chore()
                    # Lets this worker's runs go on, and other processes write.
                    await asyncio.sleep(_BREATH_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(max(0.001, soonest - time.time())):
                    await rung.wait()
    finally:
        stop_listening()
        contacts.abandon()


def _unix_time(stored: datetime | str | None) -> float | None:
    """SQLite gives a time as text, in UTC."""
    if isinstance(stored, str):
        stored = datetime.fromisoformat(stored).replace(tzinfo=UTC)
    return stored.timestamp() if stored else None
