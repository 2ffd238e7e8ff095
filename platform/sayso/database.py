"""Reaching the database: from an event loop, in plain SQL on hot paths, and for JSON text."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID
from weakref import WeakKeyDictionary

from asgiref.sync import async_to_sync, sync_to_async
from django.db import close_old_connections, connections, models
from django.db.models.expressions import RawSQL
from pydantic_core import from_json, to_json

from sayso.errors import Invalid

T = TypeVar("T")
UNSTORABLE = "A value may be nested at most 200 levels deep, and its text must be valid Unicode."

# The threads are kept, and so are their connections: opening one costs more than most requests.
_threads = ThreadPoolExecutor(max_workers=16, thread_name_prefix="database")
# Many busy threads spend their time handing the interpreter around, so only a few jobs start at
# once. One that turns out slow no longer counts, so that it holds nobody up.
_QUICK_AT_ONCE, _SLOW_AFTER_S = 4, 0.05
_turns: WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore] = WeakKeyDictionary()
_caller_is_blocked: ContextVar[bool] = ContextVar("caller_is_blocked", default=False)


async def in_thread(work: Callable[..., T], *arguments: Any) -> T:
    """Do blocking database work for an event loop."""
    if _caller_is_blocked.get():
        # Going back to the blocked thread means that a full pool never waits for itself.
        return await sync_to_async(work)(*arguments)
    loop = asyncio.get_running_loop()
    if (turns := _turns.get(loop)) is None:
        turns = _turns[loop] = asyncio.Semaphore(_QUICK_AT_ONCE)
    await turns.acquire()
    held = [turns]
    slow = loop.call_later(_SLOW_AFTER_S, lambda: held.pop().release())
    try:
        return await loop.run_in_executor(_threads, _tidily, work, arguments)
    finally:
        slow.cancel()
        if held:
            turns.release()


def _tidily(work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    try:
        return work(*arguments)
    finally:
        close_old_connections()


def wait_for(work: Callable[[], Awaitable[T]]) -> T:
    """Run async code from blocking code."""

    async def marked() -> T:
        token = _caller_is_blocked.set(True)
        try:
            return await work()
        finally:
            _caller_is_blocked.reset(token)

    return async_to_sync(marked)()


class Sql:
    """A statement on a path that every step takes, where building a query costs too much.

    Ids go in as hex. With `locks`, a transaction keeps others from the rows that it reads.
    With `shares`, it only keeps them from changing those.
    """

    def __init__(self, text: str, *, locks: bool = False, shares: bool = False) -> None:
        self._sqlite = text.replace("%s", "?")
        self._postgresql = text + (" FOR NO KEY UPDATE" if locks else " FOR SHARE" * shares)

    def rows(self, *parameters: Any) -> list[Any]:
        return self._execute(lambda raw, text: list(raw.execute(text, parameters).fetchall()))

    def run(self, *parameters: Any) -> None:
        self._execute(lambda raw, text: raw.execute(text, parameters))

    def run_many(self, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._execute(lambda raw, text: raw.cursor().executemany(text, rows))

    def _execute(self, work: Callable[[Any, str], T]) -> T:
        database = connections["default"]
        database.close_if_health_check_failed()
        if database.connection is None:
            database.ensure_connection()
        text = self._sqlite if database.vendor == "sqlite" else self._postgresql
        with database.wrap_database_errors:
            return work(database.connection, text)


def listed(values: Iterable[str] | Iterable[UUID], of_type: str = "text") -> RawSQL:
    """For `__in`: thousands of values as one parameter, which costs far less than one each."""
    # NUL would fail on PostgreSQL, and end the value early on SQLite.
    plain = [v.hex if isinstance(v, UUID) else v.replace("\0", "\ufffd") for v in values]
    text = to_json(plain).decode()
    if connections["default"].vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [text])
    return RawSQL(f"SELECT json_array_elements_text(%s::json)::{of_type}", [text])


class HasKeyIn(models.Func):
    """Whether a JSON object has any of the `listed` keys."""

    # With IS TRUE, PostgreSQL hashes the list once. Without, it may parse it again for each row.
    template = "EXISTS (SELECT 1 FROM jsonb_object_keys(%(expressions)s) IS TRUE)"
    arg_joiner = ") AS key WHERE (key IN "
    output_field = models.BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s) IS TRUE)"
        return self.as_sql(compiler, connection, template=template, **context)


def storable_json(value: Any) -> bytes:
    """Raises `ValueError` for what could not be read back: such a row would stop every reader."""
    text = to_json(value)
    if len(text) > 400 and text.count(b"[") + text.count(b"{") > 200:
        from_json(text)
    return text


if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
else:
    _Field = models.Field


class JsonText(_Field):
    """JSON that comes back exactly as it went in. PostgreSQL's own type reorders keys."""

    empty_strings_allowed = False

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        try:
            return None if value is None else storable_json(value).decode()
        except ValueError:
            raise Invalid(UNSTORABLE) from None

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else from_json(value)
