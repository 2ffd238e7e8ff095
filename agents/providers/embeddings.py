"""A request for embeddings, in the OpenAI format, which compatible servers speak too."""

import math
from collections.abc import Sequence

import orjson

from agents.providers.adapter import Target
from agents.providers.chat_completions import ChatCompletions
from agents.providers.connection import connection_to
from agents.providers.faults import ReportedError
from agents.providers.messages import Json, OnText, Reply, Usage
from agents.providers.model import Model

KINDS_WITH_EMBEDDINGS = ("openai", "openai_compatible")
_SPECIAL_TOKENS = 8


class _Embeddings(ChatCompletions):
    path = "/embeddings"

    def __init__(self, count: int) -> None:
        self._count = count

    def reply(self, target: Target, response: Json) -> Reply:
        if response.get("error"):
            raise ReportedError(response["error"])
        data = sorted(response["data"], key=lambda each: each["index"])
        sizes = {len(each["embedding"]) for each in data}
        finite = all(math.isfinite(math.fsum(each["embedding"])) for each in data)
        if len(data) != self._count or len(sizes) != 1 or 0 in sizes or not finite:
            raise ValueError("The embeddings do not match the texts.")
        tokens = int((response.get("usage") or {}).get("prompt_tokens") or 0)
        return Reply("", [], "done", Usage(tokens), native=data)


class EmbeddingCall:
    """Its reply's `native` has an `embedding` for each text, in order."""

    def __init__(self, model: Model, texts: Sequence[str]) -> None:
        self._model, self._adapter = model, _Embeddings(len(texts))
        self._body = orjson.dumps({"model": model.name, "input": texts, "encoding_format": "float"})
        self.most_tokens = len(self._body) + _SPECIAL_TOKENS * len(texts)
        self.ceiling = model.cost(Usage(self.most_tokens))

    async def send(self, on_text: OnText | None = None) -> Reply:
        model = self._model
        reply = await connection_to(model.endpoint).ask(
            self._adapter, model.target, self._body, None
        )
        if not reply.usage.input_tokens:
            reply.usage = Usage(1 + self.most_tokens // 3, estimated=True)
        return reply
