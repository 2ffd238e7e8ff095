"""The builder, and conversations about a run."""

import json

import pytest

from tests.agents.test_chats import chat, last_prompt
from tests.support.callers import routine_yaml
from tests.support.installation import eventually

GREET = routine_yaml([{"id": "greet", "agent": "assistant", "task": "Say hello."}], "greet")


def tool(name, /, **arguments):
    return f"[[tool:{name}:{json.dumps(arguments)}]]"


def other(name, /, **arguments):
    return tool("call_operation", name=name, input=arguments)


def build(member, *calls, after=None, **more):
    return chat(member, "".join(calls), after, agent_id="builder", **more)


@pytest.fixture
def builder(owner):
    assert owner.call("set_up_builder")["agent_id"] == "builder"


@pytest.fixture
def schedule(owner):
    owner.draft(GREET)
    staged = owner.call("create_routine_schedule", routine_id="greet", cron="0 9 1 1 *")
    owner.approve(routine_id="greet")
    return {"schedule_id": staged["schedule_id"]}


def test_it_corrects_a_routine_saves_a_draft_and_remembers_it(owner, model, builder):
    wrong = tool("create_routine", yaml=GREET.replace("assistant", "asistant"))

    said = build(owner, wrong, tool("create_routine", yaml=GREET))
    build(owner, "Thanks.", after=said)

    assert 'Did you mean "assistant"?' in said["tool_calls"][0]["result"]
    assert owner.call("get_routine", routine_id="greet")["live_revision"] is None
    remembered = json.loads(last_prompt(model)[0][1].split("- create_routine: ")[1].split("\n")[0])
    assert remembered == {"routine_id": "greet", "revision": 1}
    [event] = owner.call("list_audit_events", action="create_routine")["items"]
    assert event["actor"] == f"builder (agent, for {owner.email})"


def test_it_reads_the_account_drafts_agents_and_explains_a_failure(owner, builder, shop):
    owner.run([{"id": "work", "agent": "assistant", "task": "private[[fail:400:9]][[error:shh]]"}])

    said = build(
        owner,
        tool("list_connectors"),
        tool("search_connector_tools", query="send"),
        tool("read_docs"),
        tool("create_agent", agent_id="clerk", instructions="Help."),
        tool("get_agent", agent_id="clerk"),
        tool("describe_operation", name="create_trigger"),
        tool("list_routine_runs", status="failed"),
    )

    assert [call["is_error"] for call in said["tool_calls"]] == [False] * 7
    [run] = json.loads(said["tool_calls"][-1]["result"])["items"]
    assert (run["error"]["code"], run["error"]["detail"]) == ("provider_rejected", None)


def test_it_previews_a_draft_and_waits_for_the_result(owner, builder):
    owner.draft([{"agent": "assistant", "task": "Hello.[[sleep:1000]]"}])

    said = build(owner, tool("start_routine_dry_run", routine_id="example"))
    run_id = json.loads(said["reply"])["run_id"]
    waited = build(owner, tool("get_routine_run", run_id=run_id, wait_seconds=60), after=said)

    assert json.loads(waited["reply"])["output"] == "echo: Hello."


def test_it_knows_the_language_and_is_told_of_a_wrong_call(owner, model, builder):
    said = build(
        owner,
        tool("call_operation", name="get_account", arguments={}),
        tool("describe_operation", name="approve_review"),
    )

    assert [call["is_error"] for call in said["tool_calls"]] == [True, True]
    assert "name, input" in said["tool_calls"][0]["result"]
    assert "# Routines in brief" in last_prompt(model)[0][1]


def test_it_has_no_owners_operation_and_no_customer_data(owner, model, builder):
    barred = ("approve_review", "create_api_key", "get_routine_session_history", "chat_with_agent")

    said = build(owner, *map(other, barred), other("delete_agent", agent_id="assistant"))
    scopes = json.loads(build(owner, other("get_account"))["reply"])["scopes"]

    assert [call["is_error"] for call in said["tool_calls"]] == [True] * 5
    assert set(scopes) == {
        "read",
        "preview",
        "routines_write",
        "agents_write",
        "agent_design_write",
    }
    assert len(json.dumps(model.requests()[-1]["body"]["tools"])) < 20_000


def test_it_activates_only_while_that_is_ticked(owner, builder, schedule):
    enable = tool("set_routine_schedule_enabled", **schedule, enabled=True)
    edit = tool("update_routine", routine_id="greet", base_revision=1, yaml=GREET + "title: Hi\n")

    said = build(owner, enable)
    assert not owner.call("get_routine_schedule", **schedule)["enabled"]
    owner.call("set_chat_activation", conversation_id=said["conversation_id"], enabled=True)
    moved = tool("reschedule_next_run", **schedule, when="2099-01-01T00:00:00Z")
    done = build(owner, enable, edit, moved, after=said)

    assert [call["is_error"] for call in done["tool_calls"]] == [False] * 3
    assert owner.call("get_routine_schedule", **schedule)["enabled"]


def test_it_cannot_enable_what_no_owner_approved(owner, builder, schedule):
    staged = owner.call("create_routine_schedule", routine_id="greet", every="1h")["schedule_id"]

    enable = tool("set_routine_schedule_enabled", schedule_id=staged, enabled=True)

    assert build(owner, enable, may_activate=True)["tool_calls"][0]["is_error"]


def test_it_follows_its_members_role_as_it_is_now(sayso, owner, model, builder):
    member = sayso.new_member(owner, "builder")
    [row] = [m for m in owner.call("list_members")["items"] if m["email"] == member.email]
    ticked = {"agent_id": "builder", "message": "hi", "may_activate": True}
    assert member.refusal("chat_with_agent", **ticked)["code"] == "forbidden"
    assert not build(member, tool("create_routine", yaml=GREET))["tool_calls"][0]["is_error"]
    model.reset()

    build(member, "[[sleep:2000]]", other("delete_routine", routine_id="greet"), wait_seconds=0)
    eventually(lambda: model.stats()["calls"])
    with model.frozen():
        owner.call("set_member_role", member_id=row["member_id"], role="operator")
    eventually(lambda: model.stats()["calls"] == 2)

    assert "needs the scope" in last_prompt(model)[-1][1]
    assert owner.call("get_routine", routine_id="greet")


def test_a_key_a_routine_and_a_delegate_get_no_operations(owner, model, builder, hire):
    hire("boss", delegates=["builder"])

    build(owner.new_key("chat", "read", "routines_write"), "hi")
    owner.run([{"agent": "builder", "task": "hi"}])
    chat(owner, tool("builder", question="hi"), agent_id="boss")

    assert model.stats()["calls"] == 5
    assert {"call_operation", "list_routines"}.isdisjoint(model.stats()["tools_offered"])


def test_a_write_that_a_crash_kept_from_the_journal_is_not_repeated(own_sayso, model):
    owner = own_sayso.new_owner(model)
    owner.call("set_up_builder")
    owner.draft(GREET)
    stage = tool("create_routine_schedule", routine_id="greet", every="1h")
    said = build(owner, stage, "[[sleep:1500]]", wait_seconds=0)
    eventually(lambda: model.stats()["calls"] == 2)

    with model.frozen():
        own_sayso.kill()
    own_sayso.execute("""
        from sayso.runs.models import Entry
        written = Entry.objects.get(kind="operation")
        result = Entry.objects.filter(number__gte=written.number).delete()[0]
    """)
    own_sayso.start()

    mine = {"conversation_id": said["conversation_id"]}
    [reply] = eventually(lambda: owner.call("get_chat", **mine)["items"][:-1])
    [staged] = owner.call("list_routine_schedules")["items"]
    assert (len(reply["tool_calls"]), staged["schedule_id"] in reply["text"]) == (1, True)


def test_setting_it_up_takes_an_owner_and_publishes_no_other_draft(sayso, owner, key):
    key.call("create_agent", agent_id="builder", instructions="Unreviewed.", builder=True)
    member = sayso.new_member(owner, "builder")

    assert key.refusal("set_up_builder")["code"] == "forbidden"
    assert member.refusal("set_up_builder")["code"] == "conflict"
    assert [each.call("set_up_builder")["agent_id"] for each in (owner, member)] == [
        "builder-2"
    ] * 2
    assert owner.call("get_agent", agent_id="builder")["live"] is None


def test_an_owner_asks_about_a_run_a_page_at_a_time_and_it_is_audited(owner, model, builder):
    steps = [{"foreach": {"items": "{input}", "steps": [{"agent": "assistant", "task": "{item}"}]}}]
    about = {"about_run_id": owner.run(steps, ["x" * 700] * 22)["run_id"]}
    parts = [{"part": part} for part in ("status", "steps", "output")]
    parts.append({"part": "output", "start": 12_000})

    said = chat(owner, "".join(tool("read_run", **part) for part in parts), **about)

    status, listed, first, rest = (call["result"] for call in said["tool_calls"])
    assert (json.loads(status)["status"], len(json.loads(listed)["steps"])) == ("succeeded", 20)
    assert json.loads(first.rpartition("\n[Of")[0] + rest) == ["echo: " + "x" * 700] * 22
    assert len(owner.call("list_audit_events", action="read_run_data")["items"]) == 4
    assert build(owner, tool("read_run", part="output"), **about)["tool_calls"] == []
    asked = {"agent_id": "assistant", "message": "?", **about}
    assert owner.new_key("chat").refusal("chat_with_agent", **asked)["code"] == "forbidden"
