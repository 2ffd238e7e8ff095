"""A small MCP server on loopback, in a thread of the test, that counts what it is made to do.

with ToolServer() as server:
    server.connect(owner)  # the connector `shop`
    owner.run([{"tool": "shop.send", "with": {"to": "a"}}])
    assert server.effects == [("send", {"to": "a"})]

| tool | does |
| --- | --- |
| `echo` (read) | gives back its arguments |
| `say` (read) | answers with `text`, as text |
| `list_items` (read) | pages through `server.items`, `limit` at a time, by `cursor` |
| `whoami` (read) | gives back the headers that it got |
| `send` (write) | adds to `server.effects` |
| `charge` (write) | the same, once for each `idempotency_key` |

`server.next("send", "hang", "drop")` scripts the next calls of a tool. After its work, a call can
`hang` until `server.release()`, `drop` the connection, or answer with something `huge`. Instead of
its work, it can give an `error` result, an HTTP status, a dict, or `("redirect", URL)`.
"""

import asyncio
import json
import threading
from collections import Counter, defaultdict, deque
from uuid import uuid4

from aiohttp import web


def tool(description, read=False, required=(), **properties):
    schema = {"type": "object", "properties": {k: {"type": v} for k, v in properties.items()}}
    schema |= {"required": list(required)} if required else {}
    hints = {"annotations": {"readOnlyHint": True}} if read else {}
    return {"description": description, "inputSchema": schema, **hints}


def _tools():
    return {
        "echo": tool("Give back the arguments.", True),
        "say": tool("Answer with text.", True, ["text"], text="string"),
        "list_items": tool("List the items.", True, cursor="string", limit="integer"),
        "whoami": tool("Give back the headers.", True),
        "send": tool("Send a message.", required=["to"], to="string", text="string"),
        "charge": tool(
            "Charge a card.",
            required=["amount", "idempotency_key"],
            amount="integer",
            idempotency_key="string",
        ),
    }


class ToolServer:
    def __init__(self, host="127.0.0.1"):
        self.host = host
        self.tools = _tools()
        self.items = []
        self.effects = []
        self.calls = []
        """Each as (tool, arguments), whether or not it did its work."""
        self.methods = Counter()
        self.headers = []
        self.sessions = set()
        self.required_headers = {}
        self.delay = 0
        """Seconds between a tool's work and its answer."""
        self.endless_cursor = None
        """A function of the cursor, which gives the next in place of the true one."""
        self.on_call = lambda: None
        self._script = defaultdict(deque)
        self._charged = set()
        self._released = asyncio.Event()

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        self.release()
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def connect(self, owner, connector_id="shop", **confirmation):
        owner.call("create_connector", connector_id=connector_id, kind="mcp", url=self.url)
        return owner.call("confirm_connector", connector_id=connector_id, **confirmation)

    def next(self, name, *behaviours):
        self._script[name].extend(behaviours)

    def release(self):
        self._loop.call_soon_threadsafe(self._released.set)

    def routes(self):
        return [web.route("*", "/mcp", self._serve)]

    def refusal(self, request):
        if any(request.headers.get(k) != v for k, v in self.required_headers.items()):
            return web.Response(status=401)
        return None

    async def _start(self):
        app = web.Application()
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, self.host, 0).start()
        self.origin = f"http://{self.host}:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/mcp"

    async def _serve(self, request):
        self.headers.append(dict(request.headers))
        if (refusal := self.refusal(request)) is not None:
            return refusal
        if request.method != "POST":
            return web.Response(status=405)
        message = await request.json()
        method, session = message.get("method"), request.headers.get("Mcp-Session-Id")
        self.methods[method] += 1
        if method == "initialize":
            self.sessions.add(session := uuid4().hex)
            result = {
                "protocolVersion": "2025-06-18",
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tools", "version": "1"},
            }
        elif session not in self.sessions:
            return web.Response(status=404 if session else 400)
        elif "id" not in message:
            return web.Response(status=202)
        elif method == "tools/list":
            result = {"tools": [{"name": name, **rest} for name, rest in self.tools.items()]}
        else:
            result = await self._call(request, message["params"])
            if isinstance(result, web.Response):
                return result
        answer = {"jsonrpc": "2.0", "id": message["id"], "result": result}
        return web.json_response(answer, headers={"Mcp-Session-Id": session})

    async def _call(self, request, params):
        name, arguments = params["name"], params.get("arguments") or {}
        self.calls.append((name, arguments))
        self.on_call()
        behaviour = self._script[name].popleft() if self._script[name] else None
        match behaviour:
            case int(status):
                wait = {"Retry-After": "0.05"} if status == 429 else None
                return web.Response(status=status, headers=wait)
            case ("redirect", url):
                return web.Response(status=307, headers={"Location": url})
            case dict(value):
                return {"content": [], "structuredContent": value}
            case "error":
                text = f"Out of stock. You sent {json.dumps(dict(request.headers))}"
                return {"content": [{"type": "text", "text": text}], "isError": True}
        value = self._work(name, arguments, request)
        await asyncio.sleep(self.delay)
        if behaviour == "hang":
            await self._released.wait()
        elif behaviour == "drop":
            request.transport.abort()
        elif behaviour == "huge":
            value = "x" * 6_000_000
        if isinstance(value, str):
            return {"content": [{"type": "text", "text": value}]}
        return {"content": [], "structuredContent": value}

    def _work(self, name, arguments, request):
        match name:
            case "say":
                return arguments["text"]
            case "whoami":
                return {key.lower(): value for key, value in request.headers.items()}
            case "list_items":
                start = int(arguments.get("cursor") or 0)
                end = start + arguments.get("limit", 10)
                cursor = str(end) if end < len(self.items) else None
                cursor = self.endless_cursor(start) if self.endless_cursor else cursor
                return {"items": self.items[start:end], "next_cursor": cursor}
            case "charge" if arguments["idempotency_key"] in self._charged:
                return {"done": True}
            case "charge" | "send":
                self._charged.add(arguments.get("idempotency_key"))
                self.effects.append((name, arguments))
                return {"done": True}
        return arguments
