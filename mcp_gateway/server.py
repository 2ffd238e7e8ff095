"""The operations as MCP tools, with the resources and prompts, on the SDK's transport."""

from collections.abc import MutableMapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import mcp_types as types
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic_core import to_json

from mcp_gateway import prompts, resources
from mcp_gateway.surfaces import Address
from sayso.accounts.grants import Grant
from sayso.errors import Forbidden, SaysoError
from sayso.registry.contract import brief, input_schema
from sayso.registry.invoke import Call
from sayso.registry.operation import Does, Operation, find_operation
from sayso.registry.shapes import Result

_INSTRUCTIONS = (
    "Sayso runs a business's agents and routines. You draft; only its owner can make a draft live. "
    "Before you write a routine, call get_routine_authoring_context and "
    "get_account_authoring_inventory. Ids that you choose are lower-case, such as weekly-report. "
    "To retry a write safely, repeat its idempotency_key. To page, pass next_cursor as cursor."
)
_EXPLAINED_ONCE = ("idempotency_key", "cursor")


@dataclass(frozen=True)
class Caller:
    grant: Grant
    address: Address

    def call(self, name: str, arguments: dict[str, Any]) -> Call[Any]:
        operation = find_operation(name)
        operation.authorize(self.grant)
        if name not in self.address.operations:
            raise Forbidden(f"{name} is not served at this address. Connect to /mcp.")
        return Call(self.grant, operation, arguments)


_caller: ContextVar[Caller] = ContextVar("caller")


@cache
def _tool(operation: Operation[Any]) -> types.Tool:
    annotations = types.ToolAnnotations(
        read_only_hint=operation.read_only,
        destructive_hint=operation.does is Does.REMOVE,
        idempotent_hint=operation.does is not Does.ADD,
        open_world_hint=operation.before is not None and not operation.read_only,
    )
    schema = brief(input_schema(operation))
    for name in _EXPLAINED_ONCE:
        schema["properties"].get(name, {}).pop("description", None)
    return types.Tool(
        name=operation.name,
        description=operation.description,
        input_schema=schema,
        annotations=annotations,
    )


async def _list_tools(_context: object, _params: object) -> types.ListToolsResult:
    caller = _caller.get()
    offered = (o for o in caller.address.operations.values() if o.allows(caller.grant))
    return types.ListToolsResult(tools=list(map(_tool, offered)))


async def _call_tool(_context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        outcome = await _caller.get().call(params.name, params.arguments or {}).make_async()
    except SaysoError as error:
        outcome = error
    return types.CallToolResult.model_validate(tool_result(outcome))


def tool_result(outcome: Result | SaysoError) -> dict[str, Any]:
    """In both forms, since each client passes on only one."""
    content = (
        outcome.as_json() if isinstance(outcome, SaysoError) else outcome.model_dump(mode="json")
    )
    return {
        "content": [{"type": "text", "text": to_json(content).decode()}],
        "structuredContent": content,
        "isError": isinstance(outcome, SaysoError),
    }


async def _list_prompts(_context: object, _params: object) -> types.ListPromptsResult:
    caller = _caller.get()
    return types.ListPromptsResult(prompts=prompts.prompts_for(caller.grant, caller.address))


async def _get_prompt(
    _context: object, params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    caller = _caller.get()
    return await prompts.fill(caller.grant, caller.address, params.name, params.arguments or {})


server: Server[Any] = Server(
    "sayso",
    version=version("sayso"),
    instructions=_INSTRUCTIONS,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
    on_list_prompts=_list_prompts,
    on_get_prompt=_get_prompt,
    on_list_resources=resources.list_resources,
    on_list_resource_templates=resources.list_templates,
    on_read_resource=resources.read_resource,
    # No tool takes an argument from a header. Unless told so, the SDK lists them all on each call.
    get_tool_input_schema=lambda _name: None,
)


async def answer(request: HttpRequest, body: bytes, caller: Caller) -> HttpResponse:
    """Pass one HTTP request through the SDK, which speaks ASGI."""
    response = HttpResponse()
    unread = [{"type": "http.request", "body": body}]
    headers = [(name.lower().encode(), v.encode("latin-1")) for name, v in request.headers.items()]
    scope = {"type": "http", "method": request.method, "path": request.path, "headers": headers}

    async def receive() -> MutableMapping[str, Any]:
        return unread.pop() if unread else {"type": "http.disconnect"}

    async def send(message: MutableMapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message["headers"]:
                response[name.decode()] = value.decode("latin-1")
        else:
            response.write(message.get("body", b""))

    _caller.set(caller)
    manager = StreamableHTTPSessionManager(
        server,
        stateless=True,
        json_response=True,
        max_request_body_size=settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
    )
    async with manager.run():
        await manager.handle_request({**scope, "query_string": b""}, receive, send)
    return response
