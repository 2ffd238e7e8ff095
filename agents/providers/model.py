"""A model alias, resolved and ready to be called."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import orjson

from agents.providers.adapter import Adapter, PreparedCall, Target
from agents.providers.anthropic_messages import AnthropicMessages
from agents.providers.chat_completions import ChatCompletions
from agents.providers.claude_code import ProgramCall
from agents.providers.connection import connection_to
from agents.providers.endpoint import CLAUDE_CODE, Endpoint
from agents.providers.faults import ProviderFault
from agents.providers.messages import Json, OnText, Prompt, Reply, Usage
from agents.providers.openai_responses import OpenAIResponses
from agents.providers.prices import Prices
from agents.providers.text_driven import TextCall

ADAPTERS: dict[str, Adapter] = {
    "openai": OpenAIResponses(),
    "openai_compatible": ChatCompletions(),
    "anthropic": AnthropicMessages(),
}
# A token is at least one byte of the request. Beyond those, a server wraps the conversation in a
# template of its own, and explains tools and output schemas to the model.
TEMPLATE_TOKENS = 256
EXPLANATION_TOKENS = 1024
# Lower than is usual for English, so that an estimate errs towards charging too much.
_ESTIMATED_BYTES_PER_TOKEN = 3
_ABOUT_THE_SCHEMA = re.compile(r"schema|format|grammar|output_config", re.IGNORECASE)
# Fields that a call can do without, and how a model that does not take one says so. Which models
# take them is published nowhere, and being turned down is free.
_DISPENSABLE = {
    "include": re.compile("Encrypted content is not supported"),
    **dict.fromkeys(("text", "response_format", "output_config"), _ABOUT_THE_SCHEMA),
}
# Reasoning is sealed to the key and to all that preceded it. After a wait or a restart, the key,
# the system prompt or the tools may have changed.
_STALE_REASONING = re.compile(r"Invalid `signature`|invalid_encrypted_content")
# No token spans two words, or two values in JSON, so counting these gives too few tokens.
_WORD = re.compile(r'[^\s",:]+')


@dataclass(frozen=True)
class Model:
    alias: str
    name: str
    max_output_tokens: int
    # None when the price is unknown. Such a model cannot be called.
    prices: Prices | None
    endpoint: Endpoint
    # The same for all aliases of one provider, across edits, and for no other account's provider.
    provider_identity: Hashable
    max_in_flight: int
    # It has no tool calling, so tools are described in the prompt.
    text_only: bool = False

    @property
    def provider_id(self) -> str:
        return self.endpoint.provider_id

    @property
    def kind(self) -> str:
        return self.endpoint.kind

    @cached_property
    def target(self) -> Target:
        origin = f"{self.kind}/{self.provider_id}/{self.name}"
        return Target(self.name, self.max_output_tokens, self.endpoint.base_url, origin)

    def prepare(self, prompt: Prompt) -> PreparedCall:
        """Write the request and bound its cost. Contacts nobody."""
        if self.kind == CLAUDE_CODE:
            return TextCall(prompt, partial(ProgramCall, self))
        if self.text_only and prompt.tools:
            return TextCall(prompt, partial(Call, self))
        return Call(self, prompt)

    def cost(self, usage: Usage) -> int:
        """In nanodollars."""
        return self._known_prices().cost(usage)

    def ceiling(self, input_tokens: int) -> int:
        """The most that a call with that much input can cost, in nanodollars."""
        return self._known_prices().ceiling(input_tokens, self.max_output_tokens)

    def _known_prices(self) -> Prices:
        if self.prices is None:
            message = (
                f'The price of "{self.name}" is unknown, so its spending cannot be limited. '
                f'An owner can enter it on the alias "{self.alias}", under Models.'
            )
            raise ProviderFault("unknown_price", message, halts=True)
        return self.prices


class Call:
    """One request, which may be sent again after a fault. `ceiling` bounds each attempt's cost."""

    __slots__ = ("_adapter", "_body", "_model", "_prompt", "_request", "ceiling", "most_tokens")

    def __init__(self, model: Model, prompt: Prompt) -> None:
        self._model, self._prompt = model, prompt
        self._adapter = adapter = ADAPTERS[model.kind]
        schema = prompt.output_schema
        enforcing = adapter.output_format(prompt, schema) if schema else {}
        self._request = adapter.request(model.target, prompt) | enforcing
        self._body = _encode(self._request)
        explained = EXPLANATION_TOKENS if prompt.tools or enforcing else 0
        most_in = len(self._body) + TEMPLATE_TOKENS + explained
        self.ceiling, self.most_tokens = model.ceiling(most_in), most_in + model.max_output_tokens

    async def send(self, on_text: OnText | None = None) -> Reply:
        """Make the call, passing the text to `on_text` as it comes. Raises `ProviderFault`."""
        model, adapter = self._model, self._adapter
        connection = connection_to(model.endpoint)
        if on_text is None and adapter.must_stream(model.target):
            on_text = _ignore
        left_out = known = connection.turned_down.get(model.name, frozenset())
        while True:
            body = self._for(left_out, on_text)
            try:
                reply = await connection.ask(adapter, model.target, body, on_text)
                break
            except ProviderFault as fault:
                if fault.code != "provider_rejected" or fault.maybe_billed:
                    raise
                if blamed := self._blamed_in(fault.detail) - left_out:
                    left_out |= blamed
                elif not (_STALE_REASONING.search(fault.detail) and self._drop_reasoning()):
                    raise
        if left_out != known:
            connection.turned_down[model.name] = left_out
        if reply.native:
            reply.origin = model.target.origin
        if not (reply.usage.all_input_tokens or reply.usage.output_tokens):
            reply.usage = self._estimate(reply)
        elif reply.may_have_skipped:
            self._require_read_whole(reply.usage.all_input_tokens)
        return reply

    def _require_read_whole(self, tokens: int) -> None:
        """The model's own turns are not counted, since a template may leave out their thinking."""
        given = (each.text for each in self._prompt.messages if not isinstance(each, Reply))
        words = sum(1 for text in (self._prompt.system, *given) for _ in _WORD.finditer(text))
        if 0 < tokens < words:
            message = (
                f'Ollama gave "{self._model.name}" only {tokens:,} tokens of a longer prompt, so '
                "its reply was not used. Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, or "
                "send less."
            )
            raise ProviderFault("prompt_too_long", message, maybe_billed=True)

    def _drop_reasoning(self) -> bool:
        """Write the conversation as for another model. False if that changes nothing."""
        stranger = replace(self._model.target, origin="")
        self._request |= self._adapter.request(stranger, self._prompt)
        before, self._body = self._body, _encode(self._request)
        return self._body != before

    def _blamed_in(self, detail: str) -> set[str]:
        sent = _DISPENSABLE.keys() & self._request.keys()
        return {name for name in sent if _DISPENSABLE[name].search(detail)}

    def _for(self, left_out: frozenset[str], on_text: OnText | None) -> bytes:
        if on_text is None and left_out.isdisjoint(self._request):
            return self._body
        kept = {name: value for name, value in self._request.items() if name not in left_out}
        return _encode(kept | (self._adapter.stream_fields if on_text else {}))

    def _estimate(self, reply: Reply) -> Usage:
        written = len(reply.text.encode()) + sum(len(call.arguments) for call in reply.tool_calls)
        output = min(1 + written // _ESTIMATED_BYTES_PER_TOKEN, self._model.max_output_tokens)
        return Usage(1 + len(self._body) // _ESTIMATED_BYTES_PER_TOKEN, output, estimated=True)


def _encode(request: Json) -> bytes:
    try:
        return orjson.dumps(request)
    except orjson.JSONEncodeError as error:
        message = "The prompt cannot be written as JSON. Check it for broken Unicode."
        raise ProviderFault("prompt_unwritable", message, str(error)) from None


def _ignore(text: str) -> None:
    """For a call that is streamed only because the provider requires it."""
