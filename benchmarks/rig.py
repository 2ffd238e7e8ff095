"""What the load benchmarks run on: a server, its owner and a scripted model, all on loopback.

With SAYSO_TEST_POSTGRESQL set to a server's URL, the database is made there and dropped afterwards.
"""

import asyncio
import resource
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp
import psutil

from benchmarks.sayso_server import Sayso
from tests.support import postgresql
from tests.support.callers import Member
from tests.support.installation import Installation, eventually
from tests.support.model_server import ModelServer

DATABASE = "PostgreSQL" if postgresql.SERVER else "SQLite"
USUAL_OPEN_FILES = 1024


@dataclass
class Rig:
    installation: Installation
    owner: Member
    model: ModelServer
    web: psutil.Process
    workers: list[psutil.Process]

    @asynccontextmanager
    async def client(self, at_most_s: float) -> AsyncIterator[Sayso]:
        """Signed in as the owner, for many calls at once."""
        headers = {
            "X-CSRFToken": self.owner.http.headers["X-CSRFToken"],
            "Cookie": "; ".join(map("=".join, self.owner.http.cookies.items())),
        }
        async with (
            asyncio.timeout(at_most_s),
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=aiohttp.DummyCookieJar(),
                headers=headers,
            ) as session,
        ):
            yield Sayso(self.installation.url, session, self.installation.process)


@contextmanager
def rig(workers: int = 1, latency_ms: int = 0) -> Iterator[Rig]:
    """It fails at the end if the server has logged an error."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    plenty = (10_000 if most == resource.RLIM_INFINITY else most, most)
    resource.setrlimit(resource.RLIMIT_NOFILE, plenty)
    with tempfile.TemporaryDirectory() as home, ModelServer(latency_ms) as model:
        # The server starts with the limit that most shells and service managers give.
        resource.setrlimit(resource.RLIMIT_NOFILE, (USUAL_OPEN_FILES, most))
        with Installation(home, workers=workers) as installation:
            resource.setrlimit(resource.RLIMIT_NOFILE, plenty)
            owner = installation.new_owner(model)
            eventually(lambda: len(installation.worker_processes()) == workers)
            web = psutil.Process(installation.process.pid)
            try:
                yield Rig(installation, owner, model, web, installation.worker_processes())
            finally:
                log = installation.log()
                starts = [at for word in ("Traceback", " ERROR ") if (at := log.find(word)) >= 0]
                if starts:
                    raise SystemExit(f"The server logged an error:\n{log[min(starts) :][:4000]}")


def cpu_seconds(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def for_each(
    work: Callable[[Any], Awaitable[Any]], items: Iterable[Any], at_once: int
) -> list[Any]:
    turns = asyncio.Semaphore(at_once)

    async def one(item: Any) -> Any:
        async with turns:
            return await work(item)

    return await asyncio.gather(*map(one, items))


async def page(sayso: Sayso, path: str) -> str:
    async with sayso.session.get(sayso.url + path, allow_redirects=False) as response:
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status}")
        return await response.text()


async def follow(socket: aiohttp.ClientWebSocketResponse) -> tuple[str, list[int]]:
    """A run's last status, and the numbers of its events, once its socket has closed."""
    status, numbers = "", []
    async for message in socket:
        update = message.json()
        status = update["status"]
        numbers += [event["number"] for event in update["events"]]
    return status, numbers
