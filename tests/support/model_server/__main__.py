import argparse
import asyncio
import json
import os
import socket
import sys
import threading
import time
from collections import Counter, deque
from dataclasses import dataclass, field, replace
from functools import partial
from types import ModuleType

from aiohttp import web

from tests.support import model_server
from tests.support.model_server import chat, embeddings, messages, responses
from tests.support.model_server.script import answer_to, script_for


@dataclass(frozen=True)
class Settings:
    latency_ms: float
    api_key: str | None
    max_in_flight: int | None
    max_request_bytes: int | None = None


@dataclass
class Stats:
    calls: int = 0
    answered: int = 0
    in_flight: int = 0
    peak_in_flight: int = 0
    # Turned away before they count as calls.
    unauthorized: int = 0
    throttled: int = 0
    first_request: float | None = None
    last_response: float | None = None
    by_message: Counter[str] = field(default_factory=Counter)
    tools_offered: set[str] = field(default_factory=set)
    requests: deque = field(default_factory=partial(deque, maxlen=100))
    cpu_at_reset: float = field(default_factory=time.process_time)


def error(wire: ModuleType, status: int, message: str) -> web.Response:
    headers = {"Retry-After": "1"} if status == 429 else {}
    if "do not retry" in message:
        headers["X-Should-Retry"] = "false"
    return web.json_response(wire.error(status, message), status=status, headers=headers)


class Handlers:
    def __init__(self, settings: Settings) -> None:
        self.settings = self.initial_settings = settings
        self.stats = Stats()

    def refuse_key(self, wire: ModuleType, request: web.Request) -> web.Response | None:
        if self.settings.api_key is None:
            return None
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        given = request.headers.get("X-Api-Key", bearer)
        if given == self.settings.api_key:
            return None
        self.stats.unauthorized += 1
        # Real providers quote the key too.
        return error(wire, 401, f"Incorrect API key provided: {given}")

    async def call(self, wire: ModuleType, request: web.Request) -> web.StreamResponse:
        # Held, so that a request that outlives /reset cannot skew new counts.
        stats, settings = self.stats, self.settings
        if (refusal := self.refuse_key(wire, request)) is not None:
            return refusal
        try:
            body = json.loads(await request.read())
            conversation = wire.read(body)
            user_messages = conversation.user_messages or [""]
            script = script_for(user_messages)
            answer = answer_to(conversation, script, stats.calls + 1)
        except (ValueError, KeyError, TypeError) as problem:
            return error(wire, 400, f"bad request: {problem!r}")
        if settings.max_request_bytes and len(await request.read()) > settings.max_request_bytes:
            return error(wire, 400, "context length exceeded")
        if settings.max_in_flight and stats.in_flight >= settings.max_in_flight:
            stats.throttled += 1
            return error(wire, 429, f"more than {settings.max_in_flight} requests in flight")

        stats.requests.append((wire.PATH, request.headers, body))
        stats.first_request = stats.first_request or time.time()
        stats.calls += 1
        stats.by_message[user_messages[-1]] += 1
        stats.tools_offered.update(conversation.offered)
        stats.in_flight += 1
        stats.peak_in_flight = max(stats.peak_in_flight, stats.in_flight)
        attempt = stats.by_message[user_messages[-1]]
        try:
            if delay_ms := settings.latency_ms + script.sleep_ms:
                await asyncio.sleep(delay_ms / 1000)
        finally:
            stats.in_flight -= 1
        stats.answered += 1
        stats.last_response = time.time()
        if attempt <= script.fail_times:
            message = script.fail_message or f"scripted failure {attempt}/{script.fail_times}"
            return error(wire, script.fail_status, message)
        if body.get("stream"):
            text, content_type = "".join(wire.stream(body, answer)), "text/event-stream"
        else:
            text, content_type = json.dumps(wire.whole(body, answer)), "application/json"
        if attempt > script.drop_times:
            return web.Response(text=text, content_type=content_type)
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(request)
        await response.write(text[: len(text) // 2].encode())
        request.transport.close()
        return response

    async def embeddings(self, request: web.Request) -> web.Response:
        if (refusal := self.refuse_key(chat, request)) is not None:
            return refusal
        body = await request.json()
        self.stats.requests.append((request.path, request.headers, body))
        return web.json_response(embeddings.whole(body))

    async def models(self, request: web.Request) -> web.Response:
        is_anthropic = "anthropic-version" in request.headers
        if (refusal := self.refuse_key(messages if is_anthropic else chat, request)) is not None:
            return refusal
        if is_anthropic:
            model = {"id": "mock", "type": "model", "display_name": "Mock"}
            page = {"has_more": False, "first_id": "mock", "last_id": "mock"}
            return web.json_response(
                {"data": [model | {"created_at": "1970-01-01T00:00:00Z"}], **page}
            )
        model = {"id": "mock", "object": "model", "created": 0, "owned_by": "tests"}
        return web.json_response({"object": "list", "data": [model]})

    async def report(self, _: web.Request) -> web.Response:
        counts = dict(vars(self.stats))
        del counts["requests"]
        counts["repeats"] = counts["calls"] - len(counts["by_message"])
        counts["server_cpu_s"] = time.process_time() - counts.pop("cpu_at_reset")
        counts["tools_offered"] = sorted(counts["tools_offered"])
        return web.json_response(counts)

    async def requests(self, _: web.Request) -> web.Response:
        return web.json_response(
            [
                {"path": path, "headers": {k.lower(): v for k, v in headers.items()}, "body": body}
                for path, headers, body in self.stats.requests
            ]
        )

    async def configure(self, request: web.Request) -> web.Response:
        self.settings = replace(self.settings, **await request.json())
        return web.json_response({"ok": True})

    async def reset(self, _: web.Request) -> web.Response:
        self.stats, self.settings = Stats(), self.initial_settings
        return web.json_response({"ok": True})


def exit_with_stdin() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=model_server.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=18300, help="0 picks a free one")
    parser.add_argument("--latency-ms", type=float, default=0.0)
    parser.add_argument("--api-key", help="answer 401 to any other key")
    parser.add_argument("--max-in-flight", type=int, help="answer 429 beyond this many at once")
    parser.add_argument("--exit-with-stdin", action="store_true", help="never outlive the parent")
    args = parser.parse_args()
    if args.exit_with_stdin:
        threading.Thread(target=exit_with_stdin, daemon=True).start()
    handlers = Handlers(Settings(args.latency_ms, args.api_key, args.max_in_flight))
    app = web.Application(client_max_size=64 * 2**20)
    for wire in (chat, responses, messages):
        app.router.add_post(wire.PATH, partial(handlers.call, wire))
    app.router.add_post("/v1/embeddings", handlers.embeddings)
    app.router.add_get("/v1/models", handlers.models)
    app.router.add_get("/stats", handlers.report)
    app.router.add_get("/requests", handlers.requests)
    app.router.add_post("/configure", handlers.configure)
    app.router.add_post("/reset", handlers.reset)
    listener = socket.create_server((args.host, args.port))
    url = f"http://{args.host}:{listener.getsockname()[1]}/v1"
    web.run_app(
        app,
        sock=listener,
        backlog=4096,
        access_log=None,
        shutdown_timeout=1,
        print=lambda _: print(f"listening on {url}", flush=True),
    )


if __name__ == "__main__":
    main()
