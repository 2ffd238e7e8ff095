"""A run's progress over a WebSocket: `/ws/runs/ID/?after=NUMBER`.

Each message has the run's state and its next journal rows, with no data in them. A client that
reconnects passes the last number that it saw. The socket closes after the run has ended.

With `&brief=1` the rows are left out, and a busy run sends only a few messages a second.
"""

import asyncio
from urllib.parse import parse_qs

from channels.generic.websocket import AsyncWebsocketConsumer

from sayso.accounts.grants import Grant, socket_grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import SaysoError
from sayso.runs.models import Run
from sayso.runs.updates import RunUpdate, update_of
from sayso.runs.watch import Mark, until

_RECHECK_ACCESS_S = 30
_BRIEF_PAUSE_S = 0.1
_REFUSED = 4403


class RunProgress(AsyncWebsocketConsumer):  # type: ignore[misc]
    _streaming: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        query = parse_qs(self.scope["query_string"].decode())
        after, self._brief = query.get("after", ["0"])[0], "brief" in query
        try:
            first = await in_thread(self._read, int(after))
        except (SaysoError, ValueError):
            await self.close()
            return
        await self.accept()
        self._streaming = asyncio.create_task(self._stream(first))

    async def disconnect(self, code: int) -> None:
        if self._streaming:
            self._streaming.cancel()

    async def _stream(self, update: RunUpdate) -> None:
        try:
            while True:
                await self.send(update.model_dump_json())
                if not update.more:
                    if update.status not in Run.UNFINISHED:
                        return await self.close()  # type: ignore[no-any-return]
                    if self._brief:
                        await asyncio.sleep(_BRIEF_PAUSE_S)
                    seen = Mark(update.status, update.last)
                    await until(update.run_id, seen.__ne__, _RECHECK_ACCESS_S)
                update = await in_thread(self._read, update.last)
        except SaysoError:
            await self.close(_REFUSED)

    def _read(self, after: int) -> RunUpdate:
        grant: Grant = socket_grant(self.scope)
        grant.require(Scope.READ, "Following a run")
        return update_of(grant, self.scope["url_route"]["kwargs"]["run_id"], after, self._brief)
