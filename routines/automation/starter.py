"""Starting runs for automation, a short turn at a time."""

import logging
import time
from typing import Any
from uuid import UUID

from django.db import DatabaseError, transaction

from routines.models import Automation
from routines.services.starting import Pins, live_pins, start_live
from sayso.accounts.grants import system_grant
from sayso.errors import Conflict, SaysoError
from sayso.runs.models import Run

logger = logging.getLogger(__name__)
_TURN_S = 0.02


class Paused(Conflict):
    """Nothing runs, because somebody chose so."""


def turn_ends() -> float:
    """When work on the worker's loop must make way for its runs."""
    return time.monotonic() + _TURN_S


def why_paused(automation: Automation) -> str:
    if automation.account.suspended:
        return "The account is suspended."
    if automation.account.stopped:
        return "Everything in the account is stopped."
    if automation.account.held:
        return "The account was restored from a backup, and is held until an owner releases it."
    if automation.routine.deleted_at or not automation.routine.enabled:
        return "The routine is turned off."
    return ""


class Starter:
    """Lasts for one transaction, in which a routine's readiness is worked out once."""

    def __init__(self) -> None:
        self._pins: dict[UUID, Pins] = {}

    def start(self, automation: Automation, input: Any, **about: Any) -> Run:
        """Raises `Conflict` if the routine cannot run now, and `Invalid` for a wrong input."""
        if reason := why_paused(automation):
            raise Paused(reason)
        routine, grant = (
            automation.routine,
            system_grant(automation.account, f"A {automation.kind}"),
        )
        try:
            if routine.id not in self._pins:
                self._pins[routine.id] = live_pins(grant, routine)
            with transaction.atomic():
                return start_live(grant, routine, input, pins=self._pins[routine.id], **about)
        except (SaysoError, DatabaseError):
            raise
        except Exception:
            # Left to rise, it would hold up every other account's automation.
            logger.exception("The %s %s could not start a run", automation.kind, automation.id)
            raise Conflict("Sayso itself failed. The server's log says where.") from None


def refusal_in_words(refusal: SaysoError) -> str:
    more = [str(each) for each in refusal.problems[:3] if each.message not in refusal.message]
    return " ".join([refusal.message, *more])
