import asyncio
import socket
import traceback

import pytest

from agents.providers.faults import ProviderFault
from agents.providers.messages import Prompt, UserText
from tests.agents.providers.conftest import KEY, model_at

FLAGS = ("transient", "rate_limited", "halts", "maybe_billed")


async def fault_of(model, text="hi", on_text=None):
    with pytest.raises(ProviderFault) as raised:
        await model.prepare(Prompt("", [UserText(text)])).send(on_text)
    return raised.value


def flags(fault):
    return {flag for flag in FLAGS if getattr(fault, flag)}


def all_text(fault):
    return str(fault.as_json()) + "".join(traceback.format_exception(fault))


@pytest.mark.parametrize(
    ("status", "says", "code", "expected"),
    [
        (400, "no", "provider_rejected", set()),
        (400, "Invalid `signature`", "provider_rejected", set()),
        (400, "prompt is too long", "prompt_too_long", set()),
        (400, "Your credit balance is too low", "provider_quota", {"halts"}),
        (307, "moved", "provider_address", {"halts"}),
        (403, "no", "provider_key", {"halts"}),
        (404, "no", "unknown_model", {"halts"}),
        (429, "slow down", "rate_limited", {"transient", "rate_limited"}),
        (429, "insufficient_quota", "provider_quota", {"halts"}),
        (429, "enforced_spend_limit_reached", "provider_quota", {"halts"}),
        (429, "project_spend_limit_exceeded", "provider_quota", {"halts"}),
        (429, "credit_balance_exhausted", "provider_quota", {"halts"}),
        (400, "You have reached your specified API usage limits.", "provider_quota", {"halts"}),
        (403, "Key limit exceeded (total limit)", "provider_quota", {"halts"}),
        (429, "You've hit your limit · resets 8pm", "provider_quota", {"halts"}),
        (402, "in_flight_budget_exhausted", "rate_limited", {"transient", "rate_limited"}),
        (429, "Request too large for m on tokens per min (TPM)", "prompt_too_long", set()),
        (500, "increase the physical batch size", "prompt_too_long", set()),
        (403, "Your input was flagged for violence", "refused", set()),
        (200, "misalignment_policy_violation", "refused", {"maybe_billed"}),
        (403, "model_not_found", "unknown_model", {"halts"}),
        (404, "No endpoints found that support tool use", "provider_rejected", set()),
        (501, "This server does not support embeddings", "provider_rejected", set()),
        (500, "do not retry", "provider_error", set()),
        (500, "oops", "provider_error", {"transient"}),
        (529, "overloaded", "rate_limited", {"transient", "rate_limited"}),
    ],
)
async def test_an_error_status_says_what_to_do(
    model, server, status, says, code, expected, on_text
):
    listener = None if status == 200 else on_text
    fault = await fault_of(model, f"[[fail:{status}:9]][[error:{says}]]", listener)

    assert (fault.code, flags(fault)) == (code, expected)
    assert server.stats()["calls"] == 1


@pytest.mark.parametrize(
    ("says", "remedy"),
    [
        ("m does not support tools", "set text_only"),
        ("Invalid 'tools': array too long.", "Give the agent fewer"),
        ("unsupported_country_region_territory", "country"),
    ],
)
async def test_a_known_rejection_names_its_cause(model, says, remedy):
    assert remedy in (await fault_of(model, f"[[fail:400:1]][[error:{says}]]")).message


async def test_calls_past_the_providers_limit_are_told_when_to_retry(model, server):
    server.configure(max_in_flight=1)
    call = model.prepare(Prompt("", [UserText("[[sleep:500]]")]))

    outcomes = await asyncio.gather(call.send(), call.send(), return_exceptions=True)

    [fault] = [outcome for outcome in outcomes if isinstance(outcome, ProviderFault)]
    assert (fault.rate_limited, fault.retry_after) == (True, 1)


async def test_a_refused_key_halts_and_names_the_provider_but_not_the_key(server, kind):
    wrong = "sk-" + "mistyped"

    fault = await fault_of(model_at(server.url, kind, key=wrong))

    assert flags(fault) == {"halts"}
    assert 'key of the model provider "main"' in fault.message
    assert wrong not in all_text(fault)


async def test_a_key_that_an_error_quotes_is_removed(model):
    fault = await fault_of(model, f"[[fail:500:1]][[error:bad {KEY} or sk-te****cdef here]]")

    assert "bad [key] or [key] here" in fault.detail
    assert KEY not in all_text(fault)


async def test_an_error_sent_with_status_200_is_still_a_fault(model):
    fault = await fault_of(model, "[[fail:200:1]][[error:upstream broke]]")

    assert (fault.code, flags(fault)) == ("provider_error", {"transient", "maybe_billed"})
    assert "upstream broke" in fault.detail


@pytest.mark.parametrize("kind", ["openai_compatible"], indirect=True)
async def test_an_answer_that_the_server_gave_up_on_is_not_taken_for_whole(model, on_text):
    fault = await fault_of(model, "[[stop:abort]]", on_text)

    assert (fault.code, flags(fault)) == ("provider_error", {"transient", "maybe_billed"})


async def test_a_dropped_answer_may_have_been_billed(model, on_text):
    fault = await fault_of(model, "[[drop:1]]", on_text)

    assert (fault.code, flags(fault)) == ("provider_dropped", {"transient", "maybe_billed"})


async def test_a_server_that_is_down_has_billed_nothing(kind, settings):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        settings.ALLOW_PRIVATE = [address]

        fault = await fault_of(model_at(f"http://{address}/v1", kind))

    assert (fault.code, flags(fault)) == ("provider_unreachable", {"transient"})


@pytest.mark.django_db(transaction=True)
async def test_a_blocked_address_halts_and_says_what_to_allow(model, server, settings):
    settings.ALLOW_PRIVATE = []

    fault = await fault_of(model)

    assert (flags(fault), fault.blocked_address) == ({"halts"}, server.address)
    assert server.address in fault.message
    assert server.stats()["calls"] == 0


async def test_a_key_saved_under_another_secret_key_halts(model, settings):
    settings.SECRET_KEY = "another"

    fault = await fault_of(model)

    assert fault.halts
    assert "SAYSO_SECRET_KEY" in fault.message


async def test_broken_unicode_is_a_fault_of_that_call_alone(model):
    fault = await fault_of(model, "\ud83d")

    assert (fault.code, flags(fault)) == ("prompt_unwritable", set())


@pytest.mark.parametrize("kind", ["openai_compatible"], indirect=True)
async def test_a_prompt_that_ollama_cut_is_too_long(server, kind, on_text):
    ollama, other = (model_at(server.url, kind, name=name) for name in ("small:8b", "small"))
    whole, cut = (f"[[say:ok]][[usage:{tokens}:1]]" + " word" * 3000 for tokens in (3010, 2050))

    fault = await fault_of(ollama, cut, on_text)

    assert fault.code == "prompt_too_long"
    assert "OLLAMA_CONTEXT_LENGTH" in fault.message
    for model, text in ((ollama, whole), (other, cut)):
        assert (await model.prepare(Prompt("", [UserText(text)])).send(on_text)).text == "ok"
