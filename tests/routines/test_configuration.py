import json
from base64 import b64decode, b64encode

from sayso.archives import unzip, zipped
from tests.support.callers import routine_yaml

FOLDER = {
    "sayso.yaml": "format: 1\n",
    "README.md": "Ours.\n",
    "routines/a-parent.yaml": routine_yaml([{"routine": "z-child"}], "a-parent"),
    "routines/z-child.yaml": routine_yaml(
        [{"agent": "greeter", "task": "Hello"}, {"notify": {"title": "Done"}}], "z-child"
    ),
    "agents/greeter.md": "---\nskills: [manners]\n---\nGreet people.\n",
    "skills/manners/SKILL.md": "---\nname: manners\ndescription: How to greet.\n---\nBe kind.\n",
    "schedules/a-parent/weekly.yaml": 'cron: "0 9 * * MON"\n',
    "triggers/z-child/orders.yaml": "filter: event.total > 100\ninput: {id: '{event.id}'}\n",
}


def packed(files):
    content = zipped({path: text.encode() for path, text in files.items()})
    return {"content_base64": b64encode(content).decode()}


def exported(caller, **query):
    content = b64decode(caller.call("export_configuration", **query)["content_base64"])
    return {path: data.decode() for path, data in unzip(content, "sayso.yaml").items()}


def make_live(owner, files=FOLDER, **decision):
    review = owner.call("import_configuration", **packed(files))["review"]
    owner.call("approve_review", review_id=review["review_id"], **decision)


def test_a_folder_goes_live_by_one_review_with_its_automation_off(owner, key):
    imported = key.call("import_configuration", **packed(FOLDER))
    page = owner.http.get(imported["review"]["url"]).text

    assert (len(imported["created"]), imported["ignored"]) == (6, ["README.md"])
    assert len(owner.inbox("review")) == 1
    assert key.call("get_routine", routine_id="z-child")["live_revision"] is None
    for shown in ("Greet people.", "Schedule of “a-parent”", "in the routine “z-child”"):
        assert shown in page

    owner.call("approve_review", review_id=imported["review"]["review_id"])
    [schedule] = key.call("list_routine_schedules")["items"]
    assert (schedule["approved"], schedule["enabled"]) == (True, False)
    assert owner.run("a-parent")["status"] == "succeeded"
    assert key.call("import_configuration", **packed(FOLDER))["review"] is None
    owner.call("delete_routine", routine_id="a-parent")


def test_the_cli_carries_an_account_to_another_byte_for_byte(sayso, owner, key, model, tmp_path):
    make_live(owner)
    other, folder = sayso.new_owner(model).new_key(), str(tmp_path / "config")

    sayso.run("configuration", "export", "--output", folder, SAYSO_API_KEY=key.key)
    done = sayso.run("configuration", "import", folder, "--json", SAYSO_API_KEY=other.key)

    assert json.loads(done.stdout)["unchanged"] == 1  # The assistant.
    assert exported(other) == exported(key)
    assert "a-parent" not in str(exported(other, live=True))
    [trigger] = key.call("list_triggers")["items"]
    url = owner.call("get_trigger_url", trigger_id=trigger["trigger_id"])["url"]
    assert url.rstrip("/").rpartition("/")[2] not in str(exported(key))


def test_every_problem_is_listed_and_nothing_is_saved(key):
    before = exported(key)
    wrong = {
        "routines/lost.yaml": routine_yaml([{"agent": "nobody", "task": "Hi"}], "lost"),
        "routines/loop.yaml": routine_yaml([{"routine": "loop"}], "loop"),
        "routines/renamed.yaml": routine_yaml([{"value": 1}], "other"),
        "routines/broken.yaml": "steps: [",
        "routines/stray.yml": "",
        "agents/odd.md": "---\nmodel: nothing\n---\nWork.",
        "agents/bare.md": "Work.",
        "schedules/a-parent/bad.yaml": "cron: never\n",
        "triggers/absent/hook.yaml": "source: webhook\n",
    }

    refusal = key.refusal("import_configuration", **packed(FOLDER | wrong))

    assert {problem["path"].partition(":")[0] for problem in refusal["problems"]} == set(wrong)
    assert exported(key) == before


def test_a_refused_import_leaves_the_waiting_review_as_it_was(key):
    review = key.call("import_configuration", **packed(FOLDER))["review"]
    for step in ({"routine": "a-parent"}, {"agent": "nobody", "task": "Hi"}, {"tool": "no.such"}):
        wrong = {"routines/z-child.yaml": routine_yaml([step], "z-child")}

        assert key.refusal("import_configuration", **packed(FOLDER | wrong))["code"] == "invalid"

    assert key.call("get_review", review_id=review["review_id"])["status"] == "pending"


def test_a_changed_schedule_waits_for_the_review_even_if_an_owner_imports_it(owner):
    make_live(owner)
    live = exported(owner, live=True)
    change = {"schedules/a-parent/weekly.yaml": "every: 2h\n"}

    imported = owner.call("import_configuration", **packed(FOLDER | change))

    assert (imported["created"], imported["updated"]) == ([], list(change))
    assert exported(owner, live=True) == live
    [schedule] = owner.call("list_routine_schedules")["items"]
    review_id = imported["review"]["review_id"]
    owner.call("approve_review", review_id=review_id, enable=[schedule["schedule_id"]])
    assert "every: 2h" in str(exported(owner, live=True))
    assert owner.call("list_routine_schedules")["items"][0]["enabled"]


def test_the_review_goes_stale_when_a_member_moves(owner, key):
    review = key.call("import_configuration", **packed(FOLDER))["review"]
    key.call("delete_routine", routine_id="a-parent")

    assert owner.refusal("approve_review", review_id=review["review_id"])["code"] == "conflict"


def test_each_kind_needs_its_own_scope(owner):
    key = owner.new_key("read", "routines_write")

    assert key.refusal("import_configuration", **packed(FOLDER))["code"] == "forbidden"


def test_an_agents_file_means_the_same_after_git_on_windows(owner, key):
    make_live(owner)
    saved = FOLDER["agents/greeter.md"].replace("---", "--- ").replace("\n", "\r\n")

    again = key.call("import_configuration", **packed(FOLDER | {"agents/greeter.md": saved}))

    assert again["review"] is None
