from tests.support.pages import read, send, words

AGENT = {"instructions": "Be brief.", "model": "default", "max_turns": 3}
ALIAS = {"alias": "default", "model": "mock", "max_output_tokens": 100}


def add_provider(owner, model, **fields):
    return send(owner, "/models/-/new/", kind="openai_compatible", base_url=model.url, **fields)


def test_a_refused_key_says_so_and_is_never_shown(sayso, model):
    model.configure(api_key="the-right-key")

    page = add_provider(sayso.new_owner(), model, api_key="a-wrong-key")

    assert "Change the key or address" in words(page)
    assert "a-wrong-key" not in page.text


def test_an_unknown_price_is_asked_for_and_a_free_model_then_runs(sayso, model):
    owner = sayso.new_owner()
    assert 'name="alias" value="default"' in add_provider(owner, model).text

    assert "The price of mock is unknown" in words(send(owner, "/models/local/", ALIAS))
    assert "$0.00 in, $0.00 out" in words(send(owner, "/models/local/", ALIAS, free="on"))
    assert owner.run([{"agent": "assistant", "task": "Hi"}])["output"] == "echo: Hi"


def test_adding_a_provider_never_replaces_one(owner, model):
    assert "already" in words(add_provider(owner, model, provider_id="scripted"))
    assert owner.call("list_model_providers")["items"][0]["has_key"]


def test_only_staff_see_or_change_the_allowed_addresses(owner, model):
    assert "Allowed private addresses" not in read(owner, "/models/")
    assert send(owner, "/models/-/allow/", address=model.address).status_code == 403


def test_an_agent_is_created_as_a_draft(owner):
    shown = words(send(owner, "/agents/-/new/", AGENT, agent_id="writer", delegates="assistant"))

    assert "Draft: revision 1" in shown
    assert "May ask assistant" in shown
    assert owner.call("get_agent", agent_id="writer")["draft"]["max_turns"] == 3


def test_an_edit_is_shown_against_live_and_a_conflict_keeps_both_texts(owner):
    edit = "/agents/assistant/edit/"
    assert "Changes from live" in words(send(owner, edit, AGENT, base_revision=1))

    shown = words(send(owner, edit, AGENT, instructions="Be thorough.", base_revision=1))

    assert "Save mine over theirs" in shown
    assert "Be thorough." in shown
    assert "Be brief." in shown
    assert owner.call("get_agent", agent_id="assistant")["revision"] == 2


def test_editing_a_provider_keeps_its_key_unseen(owner, model):
    model.configure(api_key="sk-test")
    assert "sk-test" not in owner.http.get("/models/scripted/edit/").text

    form = {"kind": "openai_compatible", "base_url": model.url, "max_in_flight": 7}
    send(owner, "/models/scripted/edit/", form)

    assert owner.call("list_model_providers")["items"][0]["max_in_flight"] == 7
    assert owner.run([{"agent": "assistant", "task": "Hi"}])["output"] == "echo: Hi"


def test_an_alias_is_edited_and_deleted_and_then_its_provider(owner):
    assert 'value="mock"' in owner.http.get("/models/scripted/?alias=default").text
    priced = send(owner, "/models/scripted/?alias=default", ALIAS, input_price=2, output_price=3)
    assert "$2.00 in, $3.00 out" in words(priced)

    send(owner, "/models/-/delete-alias/", alias="default")
    assert owner.call("list_model_aliases")["items"] == []

    assert "its key are deleted" in words(send(owner, "/models/scripted/delete/"))
    assert owner.call("list_model_providers")["items"] == []


def test_an_agent_is_deleted_only_once_nothing_live_uses_it(owner):
    owner.call("create_agent", agent_id="writer", instructions="Write.")
    owner.publish([{"agent": "writer", "task": "Hi"}])
    assert "used by what is live" in words(send(owner, "/agents/writer/delete/"))

    owner.call("delete_routine", routine_id="example")

    assert "“writer” is deleted" in words(send(owner, "/agents/writer/delete/"))
    assert owner.http.get("/agents/writer/").status_code == 404


def test_an_agent_a_skill_and_a_source_are_deleted_from_their_pages(owner):
    owner.call("create_agent", agent_id="old", instructions="Help.")
    owner.call("create_skill", skill_id="old", description="Old.", instructions="Help.")
    owner.call("create_knowledge_source", source_id="old", text="Old.")

    for kind in ("agent", "skill", "source"):
        path = f"/{kind}s/old/"
        assert f'action="{path}delete/"' in owner.http.get(path).text
        assert f"The {kind} “old” is deleted." in send(owner, f"{path}delete/").text
        assert owner.http.get(path).status_code == 404
