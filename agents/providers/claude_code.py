"""The host's `claude` program as a model. It makes one request, and can do nothing else."""

import asyncio
import os
import shutil
import signal
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import httpx2
import orjson

from agents.providers import faults
from agents.providers.anthropic_messages import AnthropicMessages
from agents.providers.endpoint import Endpoint
from agents.providers.faults import ProviderFault
from agents.providers.messages import Json, OnText, Prompt, Reply, UserText
from sayso.outbound.guard import BlockedAddress, resolve

if TYPE_CHECKING:
    from agents.providers.model import Model

MAX_PROGRAMS = 4
"""At once on one worker, for all accounts together. Each takes a few hundred megabytes."""
TIMEOUT_S = 600
_OWN_PROMPT_TOKENS = 2048
_LONGEST_LINE = 16 * 2**20
_FLAGS = (
    *("--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
    *("--safe-mode", "--tools", "", "--setting-sources", "", "--strict-mcp-config"),
    *("--disable-slash-commands", "--no-session-persistence", "--max-turns=1"),
)
_TURNED_OFF = (
    # Even with no tools, it would put the host's file into a prompt that says "@/some/path".
    *("ATTACHMENTS", "FILE_MENTIONS"),
    *("CLAUDE_MDS", "AUTO_MEMORY", "ENVIRONMENT_INFO", "NONESSENTIAL_TRAFFIC", "THINKING"),
    # Each of these would be a second request, for which nothing is reserved.
    *("NONSTREAMING_FALLBACK", "REFUSAL_FALLBACK", "REFUSAL_RETRY"),
)
_HOSTS_SIGN_IN = ("HOME", "USER", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")


class ProgramCall:
    """For a prompt that `text_driven` has rendered."""

    def __init__(self, model: "Model", prompt: Prompt) -> None:
        [message] = prompt.messages
        assert isinstance(message, UserText)
        self._model, self._endpoint = model, model.endpoint
        self._system, self._text = prompt.system.encode(), message.text.encode()
        most_in = len(self._system) + len(self._text) + _OWN_PROMPT_TOKENS
        self.ceiling, self.most_tokens = model.ceiling(most_in), most_in + model.max_output_tokens

    async def send(self, on_text: OnText | None = None) -> Reply:
        program = await find_program(self._endpoint)
        async with _slots(asyncio.get_running_loop()):
            with TemporaryDirectory(prefix="sayso-claude-", ignore_cleanup_errors=True) as folder:
                try:
                    async with asyncio.timeout(TIMEOUT_S):
                        return await self._run(program, Path(folder), on_text or _unheard)
                except TimeoutError:
                    raise faults.network_fault(self._endpoint, httpx2.ReadTimeout("")) from None
                except faults.ReportedError as error:
                    raise faults.reported_fault(self._endpoint, self._model.name, error) from None
                except OSError as error:
                    raise _unusable(self._endpoint, "could not be started", str(error)) from None
                except (ValueError, LookupError, TypeError) as error:
                    raise faults.unreadable_fault(self._endpoint, error) from None

    async def _run(self, program: str, folder: Path, on_text: OnText) -> Reply:
        # Files, since a command line is short and other users of the host can read it.
        (folder / "system").write_bytes(self._system)
        (folder / "prompt").write_bytes(self._text)
        (folder / "empty").mkdir()
        own = (f"--model={self._model.name}", f"--system-prompt-file={folder / 'system'}")
        with (folder / "prompt").open("rb") as prompt, (folder / "errors").open("wb") as errors:
            process = await asyncio.create_subprocess_exec(
                *(program, *_FLAGS, *own),
                stdin=prompt,
                stdout=asyncio.subprocess.PIPE,
                stderr=errors,
                cwd=folder / "empty",
                env=self._environment(folder),
                start_new_session=True,
                limit=_LONGEST_LINE,
            )
        try:
            assert process.stdout
            adapter = AnthropicMessages()
            whole = await adapter.assemble(self._events(process.stdout, folder), on_text)
            if whole is None:
                raise faults.network_fault(self._endpoint, httpx2.ReadError("It ended early."))
            return adapter.reply(self._model.target, whole)
        finally:
            # Also after a reply: left alone, it would ask for the rest of one that was cut off.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()

    async def _events(self, lines: asyncio.StreamReader, folder: Path) -> AsyncIterator[Json]:
        has_begun = False
        async for line in lines:
            said = orjson.loads(line)
            if said["type"] == "stream_event":
                has_begun = True
                yield said["event"]
                if said["event"]["type"] == "message_stop":
                    return
            elif said["type"] == "result" and not has_begun:
                raise self._refusal(said.get("api_error_status"), str(said.get("result", "")))
        if not has_begun:
            complaint = (folder / "errors").read_text(errors="replace")[-1000:]
            raise _unusable(self._endpoint, "ended with no reply, and may be too old", complaint)

    def _refusal(self, status: int | None, text: str) -> ProviderFault:
        if status:
            answer = httpx2.Response(status, text=text)
            return faults.answer_fault(self._endpoint, self._model.name, answer)
        if "login" in text.lower():
            return _unusable(self._endpoint, "is not signed in, and the provider has no key")
        if "hit your" in text:  # A subscription's limit, which lasts for hours or days.
            return self._refusal(402, text)
        if "too long" in text.lower():
            return self._refusal(413, text)
        return faults.network_fault(self._endpoint, httpx2.ConnectError(text))

    def _environment(self, folder: Path) -> dict[str, str]:
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(self._model.max_output_tokens),
            **{f"CLAUDE_CODE_DISABLE_{name}": "1" for name in _TURNED_OFF},
        }
        key, url = self._endpoint.key(), self._endpoint.base_url
        if not (key or url):  # The host's own sign-in never goes to an address that was typed in.
            return environment | {n: os.environ[n] for n in _HOSTS_SIGN_IN if n in os.environ}
        address = {"ANTHROPIC_BASE_URL": url} if url else {}
        return environment | address | {"ANTHROPIC_API_KEY": key or "none"}


async def find_program(endpoint: Endpoint) -> str:
    """Its path, if it may be run for this provider. Raises `ProviderFault`."""
    if problem := endpoint.key_problem():
        raise faults.key_fault(endpoint, problem)
    if endpoint.base_url:
        url = httpx2.URL(endpoint.base_url)
        try:
            await resolve(url.host, url.port or (443 if url.scheme == "https" else 80))
        except BlockedAddress as blocked:
            raise faults.network_fault(endpoint, blocked) from None
        except OSError as error:
            raise faults.network_fault(endpoint, httpx2.ConnectError(str(error))) from None
    if (program := shutil.which("claude")) is None:
        raise _unusable(endpoint, "is not on the server's PATH")
    return program


def _unusable(endpoint: Endpoint, problem: str, detail: str = "") -> ProviderFault:
    message = (
        f'The program `claude`, which the model provider "{endpoint.provider_id}" runs, {problem}. '
        "Staff can put that right on the host."
    )
    key = endpoint.key()
    detail = detail.replace(key, "[key]") if key else detail
    return ProviderFault("provider_program", message, detail, halts=True)


@cache
def _slots(loop: asyncio.AbstractEventLoop) -> asyncio.Semaphore:
    return asyncio.Semaphore(MAX_PROGRAMS)


def _unheard(text: str) -> None:
    """The program always streams."""
