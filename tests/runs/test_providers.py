"""What a run does when a provider limits it, fails, or refuses its key."""

from types import SimpleNamespace

from tests.support.callers import routine_yaml
from tests.support.installation import eventually, free_port
from tests.support.steps import each, say

ITEMS = [f"n{n}" for n in range(120)]
BATCH = [each("{input}", say("{item}"), concurrency=60)]


def test_a_batch_backs_off_on_429_and_all_items_finish(owner, model):
    model.configure(max_in_flight=10, latency_ms=50)

    run = owner.run(BATCH, ITEMS)

    assert (run["status"], run["output"]) == ("succeeded", [f"echo: {item}" for item in ITEMS])
    # Sixty at a time without backing off would be refused some three hundred times.
    assert 0 < model.stats()["throttled"] < 150


def test_the_limit_on_calls_in_flight_recovers_after_a_429(owner, model):
    owner.run(routine_yaml([say("alone[[fail:429:1]]")], "throttled"))
    model.configure(latency_ms=30)

    owner.run(BATCH, ITEMS * 3)

    assert model.stats()["peak_in_flight"] >= 10


def test_a_passing_fault_is_retried_within_one_agent_call(owner, model):
    run = owner.run([say("a[[fail:503:2]]"), say("b[[drop:1]]")])

    assert (run["output"], run["agent_calls"], model.stats()["calls"]) == ("echo: b", 2, 5)


def test_a_refused_key_stops_the_run_at_once_says_which_and_can_be_retried(owner, model):
    model.configure(api_key="sk-new")

    run = owner.run([each("{input}", say("{item}", retries=3, on_error="continue"))], ITEMS)

    assert (run["status"], run["error"]["code"], run["failed_items"]) == (
        "failed",
        "provider_key",
        0,
    )
    assert '"scripted"' in run["error"]["message"]
    assert model.stats()["calls"] <= 5
    owner.use_model(model, provider={"api_key": "sk-new"})
    assert len(owner.retry(run)["output"]) == len(ITEMS)


def test_a_provider_that_stays_unreachable_stops_the_run(owner):
    owner.use_model(SimpleNamespace(url=f"http://127.0.0.1:{free_port()}/v1"))

    run = owner.run(BATCH, ITEMS)

    assert (run["error"]["code"], run["failed_items"], run["cost"]) == (
        "provider_unreachable",
        0,
        0,
    )


def test_a_large_batch_shares_the_providers_limit_and_starves_nobody(sayso, owner, model):
    owner.use_model(model, provider={"max_in_flight": 4})
    model.configure(latency_ms=100)
    batch = owner.start(
        routine_yaml([each("{input}", say("{item}"), concurrency=200)], "big"), ITEMS * 40
    )
    eventually(lambda: model.stats()["calls"])

    assert owner.run([say("mine")])["status"] == "succeeded"
    order = list(model.stats()["by_message"])
    assert model.stats()["peak_in_flight"] == 4
    assert sayso.new_owner(model).run([say("theirs")])["status"] == "succeeded"

    assert "mine" in order
    assert owner.call("get_routine_run", run_id=batch)["status"] == "running"
    owner.call("cancel_routine_run", run_id=batch)
    owner.wait(batch)


def test_a_large_batch_does_not_starve_a_chat(owner, model):
    owner.use_model(model, provider={"max_in_flight": 4})
    items = each("{input}", say("{item}[[sleep:200]]"), concurrency=200, max_items=5000)
    batch = owner.start(routine_yaml([items], "big"), list(range(5000)))
    eventually(lambda: model.stats()["calls"])

    owner.call("chat_with_agent", agent_id="assistant", message="Hi.")

    # In line behind the batch's calls that were waiting, it would have come after 200 of them.
    assert list(model.stats()["by_message"]).index("Hi.") < 150
    assert owner.call("get_routine_run", run_id=batch)["status"] == "running"
    owner.call("cancel_routine_run", run_id=batch)
    owner.wait(batch)
