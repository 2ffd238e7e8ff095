"""How amounts, times and statuses read on a page."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince, timeuntil

from sayso.accounts.scopes import Scope
from sayso.spend.money import NANO

NOTHING = "\N{EM DASH}"


def money(dollars: Decimal | float | str | None) -> str:
    """Cents for ordinary amounts, and up to four places for those that cents would hide."""
    if dollars is None or dollars == "":
        return NOTHING
    amount = Decimal(str(dollars))
    sign, size = "-" if amount < 0 else "", abs(amount)
    if size >= Decimal("0.1"):
        return f"{sign}${size:,.2f}"
    if 0 < size < Decimal("0.0001"):
        return f"<{sign}$0.0001"
    return f"{sign}${size:.4f}".removesuffix("0").removesuffix("0")


def nanos(amount: int) -> str:
    """An amount as it is stored, in billionths of a dollar."""
    return money(Decimal(amount) / NANO)


def when(moment: datetime | str | None) -> str:
    """The date and time in the account's zone, with the year unless it is this one."""
    if not moment:
        return NOTHING
    local = _local(moment)
    this_year = local.year == timezone.localtime().year
    return _time(local, dateformat.format(local, "j M, H:i" if this_year else "j M Y, H:i"))


def ago(moment: datetime | str | None) -> str:
    """As "5 minutes ago" or "in 2 hours", with the exact time on hover."""
    if not moment:
        return NOTHING
    local = _local(moment)
    elapsed = (timezone.now() - local).total_seconds()
    if elapsed >= 60:
        return _time(local, f"{timesince(local, depth=1)} ago")
    if elapsed <= -60:
        return _time(local, f"in {timeuntil(local, depth=1)}")
    return _time(local, "just now" if elapsed > -1 else "within a minute")


def duration(length: timedelta | float | str | None) -> str:
    """A timedelta or a number of seconds, in its two largest units."""
    if length is None or length == "":
        return NOTHING
    seconds = length.total_seconds() if isinstance(length, timedelta) else float(length)
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {seconds} s"


def _local(moment: datetime | str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(moment) if isinstance(moment, str) else moment)


def _time(local: datetime, text: str) -> str:
    exact = dateformat.format(local, "l j F Y, H:i:s T")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, text)


_SCOPE_NAMES = {
    Scope.READ: "See the setup",
    Scope.ROUTINES_WRITE: "Draft routines",
    Scope.AGENTS_WRITE: "Draft agents",
    Scope.AGENT_DESIGN_WRITE: "Propose improvements",
    Scope.PREVIEW: "Preview",
    Scope.CHAT: "Chat",
    Scope.ACTIVATE: "Turn automation on",
    Scope.CONVERSATIONS_READ: "Read conversations",
    Scope.RUN_DATA_READ: "Read runs' data",
    Scope.SALES_READ: "Read clients",
    Scope.SALES_WRITE: "Change clients",
}


def scope_name(scope: Scope) -> str:
    """Short enough for a badge."""
    return _SCOPE_NAMES[scope]


class StatusLook(NamedTuple):
    label: str
    tone: str
    icon: str


STATUS_LOOKS = {
    "queued": ("neutral", "clock"),
    "running": ("info", "loader-circle"),
    "waiting": ("warning", "circle-pause"),
    "succeeded": ("success", "circle-check"),
    "partial": ("warning", "triangle-alert"),
    "failed": ("danger", "circle-x"),
    "cancelled": ("neutral", "ban"),
    "done": ("success", "circle-check"),
    "stopped": ("neutral", "ban"),
    "continued": ("warning", "triangle-alert"),
    "pending": ("warning", "clock"),
    "approved": ("success", "circle-check"),
    "rejected": ("danger", "circle-x"),
    "stale": ("neutral", "history"),
    "draft": ("neutral", "pencil"),
    "live": ("success", "circle-check"),
    "off": ("neutral", "power"),
    "sent": ("success", "circle-check"),
    "sending": ("info", "loader-circle"),
    "suppressed": ("neutral", "ban"),
    "discarded": ("neutral", "trash"),
    "unknown": ("warning", "triangle-alert"),
    "proposed": ("info", "sparkles"),
    "needs_owner_input": ("warning", "circle-alert"),
    "needs_setup": ("warning", "wrench"),
    "human_review": ("warning", "user"),
    "rolled_back": ("neutral", "rotate-ccw"),
    "preview": ("info", "eye"),
    "rehearsal": ("info", "flask-conical"),
}


def status_look(status: str) -> StatusLook:
    tone, icon = STATUS_LOOKS.get(status, ("neutral", ""))
    return StatusLook(status.replace("_", " ").capitalize(), tone, icon)
