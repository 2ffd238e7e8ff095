"""Why a call to a provider failed, and what the caller should do about it."""

import re

import httpx2

from agents.providers.endpoint import Endpoint
from agents.providers.messages import Json
from sayso.errors import Failure
from sayso.outbound.guard import BlockedAddress
from sayso.outbound.retrying import asked_wait
from sayso.outbound.transport import ResponseTooLarge

_DETAIL_LENGTH = 2000
_LONGEST_RETRY_AFTER = 3600.0
_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_(error|hard_limit|not_active)|credit_balance_exhausted"
    r"|(spend|usage)_limit_(reached|exceeded)|credit balance is too low"
    r"|reached your specified [\w ]*usage limits|Key limit exceeded|hit your [\w ]*limit"
)
# OpenRouter's 402 while the calls in flight could use up the credit. It ends when they do.
_CREDIT_IS_HELD = "in_flight_budget_exhausted"
_FLAGGED = re.compile(r"input was flagged|(bio|cyber)_policy|policy_violation")
_NO_TOOLS = re.compile(
    r"does not support tools|that support tool use|--enable-auto-tool-choice|requires --jinja"
)
_WRONG_TOOLS = re.compile(r"Invalid 'tools|invalid_function_parameters|\.input_schema")
# Each has the status of a passing fault, and would be refused however often it was sent.
_PAST_THE_RATE = "Request too large for"
_PAST_THE_BATCH = "increase the physical batch size"
_UNKNOWN_MODEL = re.compile(r"model_not_found|not a valid model|invalid model", re.IGNORECASE)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
# Providers quote a key whole, or with its middle starred out.
_STARRED = re.compile(r"[\w-]{0,40}\*{3,}[\w-]{0,40}")
# An error inside a stream has a name but no status.
_STATUS_OF = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "slow_down": 429,
    "overloaded_error": 529,
    "server_is_overloaded": 529,
    "data_residency_mismatch": 400,
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
}


class ProviderFault(Failure):
    """A model call that gave no reply.

    `transient`: the same call may succeed later. `rate_limited`: fewer calls should be in flight.
    `retry_after`: the seconds that the provider asked for. `halts`: every call would fail alike
    until a person acts. `maybe_billed`: the provider may have done the work.
    """

    def __init__(
        self,
        code: str,
        message: str,
        detail: str = "",
        *,
        transient: bool = False,
        rate_limited: bool = False,
        retry_after: float | None = None,
        halts: bool = False,
        maybe_billed: bool = False,
        blocked_address: str | None = None,
    ) -> None:
        super().__init__(code, message, detail)
        self.transient = transient
        self.rate_limited = rate_limited
        self.retry_after = retry_after
        self.halts = halts
        self.maybe_billed = maybe_billed
        self.blocked_address = blocked_address


class ReportedError(Exception):
    """An error that a provider sent inside a response whose status was 200."""

    def __init__(self, error: Json | str) -> None:
        super().__init__(str(error))
        fields = error if isinstance(error, dict) else {}
        code = fields.get("code")
        named = _STATUS_OF.get(str(code)) or _STATUS_OF.get(str(fields.get("type")), 500)
        self.status = code if isinstance(code, int) and 400 <= code < 600 else named


def key_fault(endpoint: Endpoint, problem: str) -> ProviderFault:
    message = (
        f'The key of the model provider "{endpoint.provider_id}" {problem}. '
        "An owner can enter a working key under Models in the dashboard."
    )
    return ProviderFault("provider_key", message, halts=True)


def answer_fault(endpoint: Endpoint, model: str | None, response: httpx2.Response) -> ProviderFault:
    """The provider answered with an error status."""
    fault = _by_status(endpoint, model, response.status_code, response.text)
    if (wait := asked_wait(response.headers)) is not None:
        fault.retry_after = min(wait, _LONGEST_RETRY_AFTER)
    # OpenAI and Anthropic say so when trying again is of no use.
    if response.headers.get("x-should-retry") == "false":
        fault.transient = fault.rate_limited = False
    return fault


def reported_fault(endpoint: Endpoint, model: str | None, error: ReportedError) -> ProviderFault:
    fault = _by_status(endpoint, model, error.status, str(error))
    fault.maybe_billed = not (fault.halts or error.status in (402, 429))
    return fault


def network_fault(endpoint: Endpoint, error: BaseException) -> ProviderFault:
    name = f'The model provider "{endpoint.provider_id}"'
    if isinstance(error, BlockedAddress):
        message = f"{name} was not contacted. {error.message}"
        return ProviderFault("blocked_address", message, halts=True, blocked_address=error.address)
    if isinstance(error, ResponseTooLarge):
        return ProviderFault("too_large", f"{name} sent too much. {error}", maybe_billed=True)
    detail = _without_key(endpoint, str(error))
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        message = f"{name} cannot be reached. Check its address, and that its server is running."
        return ProviderFault("provider_unreachable", message, detail, transient=True)
    if isinstance(error, httpx2.TimeoutException):
        code, message = "provider_timeout", f"{name} took too long to answer."
    else:
        code, message = "provider_dropped", f"{name} did not finish its answer."
    return ProviderFault(code, message, detail, transient=True, maybe_billed=True)


def unreadable_fault(endpoint: Endpoint, error: Exception) -> ProviderFault:
    message = (
        f'The answer of the model provider "{endpoint.provider_id}" is not in the format of its '
        f"kind, {endpoint.kind}. Check the provider's kind and address."
    )
    detail = _without_key(endpoint, f"{type(error).__name__}: {error}")
    return ProviderFault("provider_unreadable", message, detail, maybe_billed=True)


def _by_text(name: str, model: str | None, text: str) -> ProviderFault | None:
    """The faults whose status says something else, and differs between providers."""
    if _FLAGGED.search(text):
        return ProviderFault("refused", f"{name} refused the task under its content policy.")
    if _CREDIT_IS_HELD in text:
        message = f"{name} has too little credit for so many calls at once."
        return ProviderFault("rate_limited", message, transient=True, rate_limited=True)
    if _NO_CREDIT.search(text):
        return _out_of_credit(name)
    if _PAST_THE_RATE in text:
        message = (
            f'The call needs more tokens than the key may use of "{model}" in a minute. Send '
            "less, lower the alias's max_output_tokens, or have the provider raise the limit."
        )
        return ProviderFault("prompt_too_long", message)
    if _PAST_THE_BATCH in text:
        message = f"{name} takes only shorter texts. Start it with a larger --ubatch-size."
        return ProviderFault("prompt_too_long", message)
    if _NO_TOOLS.search(text):
        message = (
            f'{name} does not let "{model}" call tools. Turn on tool calling at its server, '
            "choose another model, or set text_only on the alias."
        )
        return ProviderFault("provider_rejected", message)
    if _WRONG_TOOLS.search(text):
        message = (
            f"{name} does not take the agent's tools: there are too many, or it cannot read the "
            "arguments of one. Give the agent fewer, or set text_only on the alias."
        )
        return ProviderFault("provider_rejected", message)
    if "unsupported_country" in text:
        message = f"{name} does not serve the country that this server is in."
        return ProviderFault("provider_address", message, halts=True)
    return None


def _out_of_credit(name: str, detail: str = "") -> ProviderFault:
    message = (
        f"{name} has no credit left for its key, or has reached a limit on its use. "
        "Add credit or raise the limit there, or use another key."
    )
    return ProviderFault("provider_quota", message, detail, halts=True)


def _by_status(endpoint: Endpoint, model: str | None, status: int, text: str) -> ProviderFault:
    name = f'The model provider "{endpoint.provider_id}"'
    detail = _without_key(endpoint, text)
    if status != 401 and (fault := _by_text(name, model, text)):
        fault.detail = detail
        return fault
    # A project that may not use a model is told so with a 403.
    if status == 401 or (status == 403 and not _UNKNOWN_MODEL.search(text)):
        # No detail: this is the answer most likely to quote part of the key.
        return key_fault(endpoint, f"was refused (HTTP {status})")
    if status == 402:
        return _out_of_credit(name, detail)
    if status < 400:
        message = f"{name} redirects elsewhere (HTTP {status}). Save its final address instead."
        return ProviderFault("provider_address", message, detail, halts=True)
    if status in (404, 405) or _UNKNOWN_MODEL.search(text):
        wanted = f'the model "{model}"' if model else "a list of models"
        message = f"{name} does not have {wanted} (HTTP {status}). Check "
        message += "the alias's model and the provider's address" if model else "its address"
        message += ", which usually ends in /v1." if endpoint.kind.startswith("openai") else "."
        return ProviderFault("unknown_model", message, detail, halts=True)
    if status in (429, 529):
        message = f"{name} is limiting the rate of calls (HTTP {status})."
        return ProviderFault("rate_limited", message, detail, transient=True, rate_limited=True)
    if status in (408, 409) or (status >= 500 and status != 501):
        # A gateway that gave up waiting does not stop the model behind it.
        message, billed = f"{name} failed (HTTP {status}).", status in (504, 524)
        return ProviderFault("provider_error", message, detail, transient=True, maybe_billed=billed)
    if status == 413 or _TOO_LONG.search(text):
        message = f'The prompt is too long for "{model}". Send less, or use a larger model.'
        return ProviderFault("prompt_too_long", message, detail)
    return ProviderFault("provider_rejected", f"{name} rejected the call (HTTP {status}).", detail)


def _without_key(endpoint: Endpoint, text: str) -> str:
    if key := endpoint.key():
        text = text.replace(key, "[key]")
    return _STARRED.sub("[key]", text[:_DETAIL_LENGTH])
