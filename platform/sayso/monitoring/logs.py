"""How a log line is written. Customer text and secrets are kept out here, whoever logged it.

They would get in through an exception's message, a request's path, or a library that quotes what
it was handling. So a line has only an exception's type and frames, a request's route, and the
fixed part of a library's message.
"""

import json
import logging
import re
import sys
import threading
import traceback
import warnings
from datetime import UTC, datetime
from logging import Formatter, LogRecord
from typing import Any

OWN_LOGGERS = (
    *("sayso", "connectors", "agents", "sales", "routines"),
    *("design_sessions", "onboarding", "mcp_gateway"),
)
_FIELDS = ("run_id", "account_id", "subject", "mode", "status", "error", "step", "calls", "cost")
_HEADING = "Traceback (most recent call last):\n"
_FRAME = re.compile(r'^  File "[^"\n]+\.py", line \d+, in \S+\n', re.MULTILINE)


def log_what_python_would_print() -> None:
    """Warnings and exceptions that nothing caught quote their values, straight to the log."""

    def uncaught(_: object, error: BaseException | None, *__: object) -> None:
        logging.getLogger(__name__).error("Nothing caught an exception", exc_info=error)

    def warned(_: object, category: type[Warning], filename: str, lineno: int, *__: object) -> None:
        logging.getLogger(__name__).warning("%s at %s:%s", category.__name__, filename, lineno)

    warnings.showwarning = warned  # type: ignore[assignment]
    sys.excepthook = uncaught
    threading.excepthook = lambda it: uncaught(it.exc_type, it.exc_value)
    sys.unraisablehook = lambda it: uncaught(it.exc_type, it.exc_value)


class Readable(Formatter):
    def format(self, record: LogRecord) -> str:
        line = _line(record)
        head = "{time} {level} {logger}: {message}".format_map(line)
        fields = "".join(f" {name}={line[name]}" for name in _FIELDS if name in line)
        return f"{head}{fields}\n{line.get('exception', '')}".rstrip()


class JsonLines(Formatter):
    def format(self, record: LogRecord) -> str:
        return json.dumps(_line(record), default=str)


def _line(record: LogRecord) -> dict[str, Any]:
    line = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "pid": record.process,
        "message": _message(record),
    }
    if _is_own(record):
        line |= {name: value for name in _FIELDS if (value := vars(record).get(name)) is not None}
    if record.exc_info and record.exc_info[1]:
        line["exception"] = _frames(record.exc_info[1])
    elif record.name == "django-q" and (frames := _FRAME.findall(record.getMessage())):
        line["exception"] = _HEADING + "".join(frames)  # A failed task's, which comes as text.
    return line


def _is_own(record: LogRecord) -> bool:
    return record.name.partition(".")[0] in OWN_LOGGERS


def _message(record: LogRecord) -> str:
    if _is_own(record):
        if not record.args:
            return str(record.msg)
        safe = (_named(each) if isinstance(each, BaseException) else each for each in record.args)
        return str(record.msg) % tuple(safe)
    if record.name == "django.security.DisallowedHost":
        return "Refused a request for another host than that of SAYSO_PUBLIC_URL."
    if record.name.startswith("django.") and "status_code" in vars(record):
        match = getattr(vars(record).get("request"), "resolver_match", None)
        route = f"/{match.route}" if match else "no route"
        return f"Answered {vars(record)['status_code']} at {route}"
    if record.name == "django-q" and record.module == "cluster":
        return record.getMessage()  # About its own processes.
    # Without arguments, the values may have been put into the text already.
    template = f"{record.msg} " if record.args else ""
    return f"{template}(from {record.module}, line {record.lineno}; details withheld)"


def _named(error: BaseException) -> str:
    """With the code that a database or the system gave, which says why and quotes nothing."""
    for source in (error, error.__cause__):
        for name in ("sqlstate", "sqlite_errorname", "errno"):
            if code := getattr(source, name, None):
                return f"{type(error).__name__} {code}"
    return type(error).__name__


def _frames(error: BaseException) -> str:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    if isinstance(error, BaseExceptionGroup):
        chain += error.exceptions[:5]
    return "\n".join(
        f"{_HEADING}{''.join(traceback.format_tb(each.__traceback__))}{_named(each)}"
        for each in reversed(chain)
    )
