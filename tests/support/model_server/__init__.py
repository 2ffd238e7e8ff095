"""A cheap, deterministic stand-in for a model provider, on loopback only.

It speaks Chat Completions, OpenAI Responses and Anthropic Messages. Start it with
`python -m tests.support.model_server`, or with `ModelServer` in a test.

The reply is "echo: " plus the last user message. Directives in that message change it:

    [[sleep:MS]]           wait MS longer than --latency-ms
    [[say:TEXT]]           reply with TEXT
    [[list:N]]             reply with a JSON array of N distinct strings
    [[fail:STATUS:TIMES]]  the first TIMES requests with this message get that HTTP status
    [[error:TEXT]]         the message of such a failure; "do not retry" in it adds X-Should-Retry
    [[drop:TIMES]]         the first TIMES requests lose their connection halfway through the reply
    [[tool:NAME:JSON]]     call the offered tool whose name ends with NAME, then reply with its
                           result; several are called in turn and their results joined by newlines
    [[then:TEXT]]          reply with TEXT to the next user message, such as a request for a repair;
                           several answer the following messages in turn
    [[stop:REASON]]        end the reply as `refused`, `cut_off` or (Anthropic only) `paused`;
                           a paused turn finishes when it is sent back. Chat Completions has `abort`
    [[usage:IN:OUT:READ:WRITE]]  report these tokens (READ and WRITE, of the cache, are optional)
    [[usage:none]]         report no usage

Directives are left out of the echo, so passing a reply on does not trigger them again. A tool
round trip is two requests with the same last user message, and /stats counts both.

Like the real services, it refuses tools whose arguments are not a plain object, and a request for
encrypted reasoning from a model named gpt-4…. For a model with a tag, such as small:8b, Chat
Completions signs its answers as Ollama does.

POST /v1/embeddings gives texts similar vectors if they share words, in any order of letters.

GET /stats gives the counts and GET /requests the latest requests. POST /reset forgets both, and
POST /configure sets `api_key`, `max_in_flight`, `latency_ms` or `max_request_bytes` (a small
context window) until the next reset.
"""

from tests.support.model_server.process import ModelServer

__all__ = ["ModelServer"]
