import json

from tests.design_sessions.conftest import AGENT, ALERT, EVERY_KIND, RETURNS, Design, past_chat
from tests.support.installation import eventually
from tests.support.pages import read, send
from tests.support.tool_server import ToolServer


def plan_for(owner, design):
    found = owner.call("list_replay_questions", **design.id)["items"]
    return design.id | {"message_ids": sorted(each["message_id"] for each in found)}


def start(owner, design):
    plan = plan_for(owner, design)
    agreed = owner.call("estimate_design_replay", **plan) | design.shown
    return owner.call("start_design_replay", **plan | agreed)


def replay(owner, design):
    return finished(owner, start(owner, design))


def finished(owner, started):
    return eventually(lambda: (r := owner.call("get_design_replay", **started))["finished"] and r)


def test_questions_are_searched_a_page_of_chats_at_a_time(shop, key):
    asked = [f"Is bike {number} ready?" for number in range(31)]
    for text in [*asked, "Do you sell bells?"]:
        past_chat(shop, text)
    search = Design(key, **EVERY_KIND).id | {"query": "BIKE"}

    first = shop.call("list_replay_questions", **search)
    last = shop.call("list_replay_questions", **search, cursor=first["next_cursor"])

    assert sorted(each["text"] for each in first["items"] + last["items"]) == sorted(asked)
    assert last["next_cursor"] is None


def test_both_sides_answer_and_nothing_reaches_anyone(shop, key, model):
    chats = [past_chat(shop, text) for text in ("I need a repair", "My lawyer wants a return")]
    design, before = Design(key, **EVERY_KIND), key.call("inspect_agent", **AGENT)

    result = replay(shop, design)

    form, threat = result["items"]
    assert form["live"]["reply"] == "echo: I need a repair"
    assert "What is your email?" in form["proposed"]["reply"]
    assert ["Legal threat" in threat[side]["reply"] for side in ("live", "proposed")] == [
        False,
        True,
    ]
    prompts = [json.dumps(each["body"]) for each in model.requests()]
    assert sorted(RETURNS["answer"] in prompt for prompt in prompts) == [False, False, True]
    assert 0 < result["cost"] <= result["max_cost"]
    assert (key.call("inspect_agent", **AGENT), shop.inbox("conversation")) == (before, [])
    for chat in chats:
        said = shop.call("get_conversation", conversation_id=chat["conversation_id"])["messages"]
        assert len(said) == 2
    assert shop.http.get(f"/runs/{form['proposed']['run_id']}/").status_code == 404
    shop.call("delete_agent_design", **design.id)


def test_a_connectors_write_and_memory_are_held(owner):
    with ToolServer() as tools:
        tools.connect(owner)
        owner.call("create_agent", **AGENT, instructions="Help.", tools=["shop.send"], memory=True)
        owner.approve(**AGENT)
        note = json.dumps({"path": "notes/a.md", "text": "b"})
        past_chat(owner, f'[[tool:send:{{"to": "x"}}]][[tool:write_file:{note}]]')

        [row] = replay(owner, Design(owner, alerts=[ALERT]))["items"]

        assert row["proposed"]["reply"].count("This is a rehearsal") == 2
        assert tools.calls == []


def test_a_replay_starts_only_within_the_cost_agreed_to(shop, key, model):
    past_chat(shop)
    design = Design(key, qa=[RETURNS])
    plan = plan_for(shop, design)
    agreed = shop.call("estimate_design_replay", **plan) | design.shown
    shop.use_model(model, input_price=2)

    assert shop.refusal("start_design_replay", **plan | agreed)["code"] == "conflict"
    assert key.refusal("start_design_replay", **plan | agreed)["code"] == "forbidden"
    assert model.stats()["calls"] == 0


def test_an_answer_is_stopped_at_its_limit(shop, key):
    search = '[[tool:search_knowledge:{"query": "return"}]]'
    past_chat(shop, f"{search * 9}[[usage:30000:10]]")

    result = replay(shop, Design(key, qa=[RETURNS]))

    assert "a replayed answer" in result["items"][0]["live"]["error"]


def test_a_replay_can_be_stopped(shop, key):
    past_chat(shop, "Hello [[sleep:200000]]")
    design = Design(key, qa=[RETURNS])
    started = start(shop, design)
    assert shop.refusal("delete_agent_design", **design.id)["code"] == "conflict"

    send(shop, f"/replays/{started['replay_id']}/", stop="yes")

    assert finished(shop, started)["items"][0]["proposed"]["status"] == "cancelled"


def test_a_check_is_offered_to_later_proposals_until_its_client_is_erased(sayso, shop, key):
    chat = past_chat(shop, "Is the zeppelin waterproof?")
    result = replay(shop, Design(key, qa=[RETURNS]))
    [row] = result["items"]
    shop.call("set_replay_check", **AGENT, message_id=row["message_id"])
    later = Design(key, alerts=[ALERT])
    assert "1 kept check to replay" in read(shop, later.path)
    assert f'value="{row["message_id"]}" checked' in shop.http.get(f"{later.path}replay/").text
    journalled = (
        "from sayso.runs.models import Entry\n"
        f"rows = Entry.objects.filter(run__account={shop.account_id!r})\n"
        "result = str(list(rows.values('value', 'detail')))"
    )
    assert "zeppelin" in sayso.execute(journalled)

    shop.call("erase_client", client_id=chat["client_id"])

    assert shop.call("list_replay_questions", **later.id)["items"] == []
    assert shop.call("get_design_replay", replay_id=result["replay_id"])["items"] == []
    assert "zeppelin" not in sayso.execute(journalled)


def test_proposed_answers_are_found_by_meaning_as_live_ones_are(shop, key, model):
    shop.use_model(model, alias="embedding")
    # The scripted model embeds a text by its letters.
    past_chat(shop, "listen")
    entries = [RETURNS | {"artifact_key": f"k{n}", "question": f"Buzz {n}?"} for n in range(20)]
    meant = RETURNS | {"artifact_key": "zz", "question": "silent"}

    [row] = replay(shop, Design(key, qa=[*entries, meant]))["items"]

    assert row["proposed"]["warnings"] == []
    assert sum("Q: silent" in json.dumps(each["body"]) for each in model.requests()) == 1
