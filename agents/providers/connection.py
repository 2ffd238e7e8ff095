"""Requests to one provider, through its official SDK and the guarded HTTP client."""

import asyncio
from collections.abc import AsyncIterator
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

import httpx2
import orjson

from agents.providers import faults
from agents.providers.adapter import Adapter, Target
from agents.providers.claude_code import find_program
from agents.providers.endpoint import CLAUDE_CODE, Endpoint
from agents.providers.messages import Json, OnText, Reply
from sayso.bounded import MAX_JSON_VALUES, has_too_many_values
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.http import TIMEOUT, DirectClient
from sayso.outbound.transport import ResponseTooLarge

CALL_TIMEOUT = httpx2.Timeout(600, connect=10)
MAX_REPLY_BYTES = 64 * 2**20
# What reading JSON of the wrong shape raises.
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError)

_pools: dict[asyncio.AbstractEventLoop, DirectClient] = {}


def preload(kind: str) -> ModuleType:
    """Import the SDK for a kind of provider. It takes seconds, so call this in a thread first."""
    return import_module(f"agents.providers.{'anthropic' if kind == 'anthropic' else 'openai'}_sdk")


class Connection:
    def __init__(self, endpoint: Endpoint, http: httpx2.AsyncClient) -> None:
        if problem := endpoint.key_problem():
            raise faults.key_fault(endpoint, problem)
        self._endpoint = endpoint
        self._sdk = preload(endpoint.kind)
        # Given no key, an SDK would look for one in the host's environment.
        self._client = self._sdk.Client(endpoint.base_url, endpoint.key() or "none", http)
        self._options = self._stream_options = self._client.call_options()
        if endpoint.base_url.startswith("http:"):
            # llama.cpp hangs up after a stream without saying so, which would fail the next call.
            # Without TLS a new connection costs next to nothing.
            headers = {**self._options["headers"], "Connection": "close"}
            self._stream_options = {**self._options, "headers": headers}
        self._errors = (
            self._sdk.StatusError,
            self._sdk.NetworkError,
            httpx2.HTTPError,
            BlockedAddress,
            faults.ReportedError,
            *_WRONG_SHAPE,
        )
        # The fields that each model has turned down, so that they are not offered on every call.
        self.turned_down: dict[str, frozenset[str]] = {}

    async def ask(
        self, adapter: Adapter, target: Target, body: bytes, on_text: OnText | None
    ) -> Reply:
        """Make one call. With `on_text`, the body must ask for a stream."""
        try:
            response = await self._client.post(
                self._endpoint.base_url + adapter.path,
                content=body,
                cast_to=httpx2.Response,
                options=self._stream_options if on_text else self._options,
                stream=on_text is not None,
            )
            if on_text is None:
                return adapter.reply(target, _parsed(response.content))
            try:
                whole = await adapter.assemble(_events(response), on_text)
            finally:
                await response.aclose()
            if whole is None:
                raise httpx2.ReadError("The stream ended before the reply did.")
            return adapter.reply(target, whole)
        except self._errors as error:
            # The original is dropped because it may quote the key, and tracebacks are logged.
            raise self._fault(error, target.name) from None

    async def model_names(self) -> list[str]:
        try:
            response = await self._client.get(
                self._sdk.MODELS_PATH, cast_to=httpx2.Response, options=self._options
            )
            return sorted({str(model["id"]) for model in _parsed(response.content)["data"]})
        except self._errors as error:
            raise self._fault(error, None) from None

    def _fault(self, error: Exception, model: str | None) -> faults.ProviderFault:
        if isinstance(error, self._sdk.StatusError):
            return faults.answer_fault(self._endpoint, model, error.response)
        if isinstance(error, self._sdk.NetworkError):
            return faults.network_fault(self._endpoint, error.__cause__ or error)
        if isinstance(error, faults.ReportedError):
            return faults.reported_fault(self._endpoint, model, error)
        if isinstance(error, (httpx2.SSEError, *_WRONG_SHAPE)):
            return faults.unreadable_fault(self._endpoint, error)
        return faults.network_fault(self._endpoint, error)


def connection_to(endpoint: Endpoint) -> Connection:
    """The running loop's connection for this configuration. All share one pool of sockets."""
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        _pools[loop] = DirectClient(timeout=CALL_TIMEOUT, max_bytes=MAX_REPLY_BYTES)
    return _connection(endpoint, _pools[loop])


_connection = lru_cache(maxsize=1024)(Connection)


async def close_connections() -> None:
    """Close the running loop's sockets, before the loop ends."""
    if pool := _pools.pop(asyncio.get_running_loop(), None):
        await pool.aclose()


async def list_models(endpoint: Endpoint) -> list[str]:
    """Ask a provider for the names of its models. Raises `ProviderFault`."""
    if endpoint.kind == CLAUDE_CODE:
        await find_program(endpoint)
        return []
    async with DirectClient(timeout=TIMEOUT, max_bytes=MAX_REPLY_BYTES) as http:
        return await Connection(endpoint, http).model_names()


def _parsed(content: bytes) -> Any:
    if has_too_many_values(content):
        raise ResponseTooLarge(f"The response holds more than {MAX_JSON_VALUES:,} values.")
    return orjson.loads(content)


async def _events(response: httpx2.Response) -> AsyncIterator[Json]:
    async for event in httpx2.EventSource(response, max_event_size=MAX_REPLY_BYTES):
        if event.data and event.data != "[DONE]":
            yield _parsed(event.data.encode())
