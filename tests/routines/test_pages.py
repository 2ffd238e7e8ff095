import re

from tests.support.callers import routine_yaml
from tests.support.pages import read, run_id_of, send, words

INPUTS = {
    "days": {"type": "integer", "minimum": 1, "default": 30},
    "urgent": {"type": "boolean"},
    "tone": {"enum": ["warm", 2]},
    "code": {"type": "string"},
    "tags": {"type": "array", "default": []},
}
TYPED = {"run": "on", "input.urgent": "false", "input.tone": "2", "input.code": "007"}


def giving(value, **top):
    return routine_yaml([{"id": "give", "value": value}], **top)


def test_the_run_form_gives_each_input_its_type_and_leaves_defaults(owner):
    owner.publish(giving("{input}", inputs=INPUTS))

    started = send(owner, "/routines/example/", TYPED | {"input.tags": '["a"]'})

    output = owner.result(run_id_of(started))["output"]
    assert output == {"days": 30, "urgent": False, "tone": 2, "code": "007", "tags": ["a"]}


def test_a_wrong_input_is_shown_at_its_field_and_starts_nothing(owner):
    owner.publish(giving("{input}", inputs=INPUTS))

    refused = send(owner, "/routines/example/", TYPED | {"input.days": "0"})

    assert 'id="run_input.days_error"' in refused.text
    assert 'value="0"' in refused.text
    assert owner.call("list_routine_runs")["items"] == []


def test_a_preview_takes_a_stand_in_and_a_rehearsal_runs_the_draft(owner):
    owner.draft([{"id": "ok", "ask": {"question": "Go?"}}, {"value": "{previous}!"}])
    preview = send(owner, "/routines/example/", {"preview": "on", "samples.ok": "yes"})
    assert owner.wait(run_id_of(preview))["output"] == "yes!"

    owner.draft(giving("drafted"))
    run = owner.result(run_id_of(send(owner, "/routines/example/", rehearse="on")))
    assert (run["mode"], run["output"]) == ("rehearsal", "drafted")


def test_the_page_says_which_revision_it_shows(owner):
    owner.publish(giving("approved text"))
    owner.draft(giving("edited text"))

    live, draft = (read(owner, f"/routines/example/{query}") for query in ("", "?show=draft"))

    assert "Live: revision 1" in live
    assert "edited text" not in live
    assert "Draft: revision 2 Live runs still use revision 1." in draft
    assert "edited text" in draft


def test_an_edit_conflict_shows_both_texts_and_can_then_be_saved(owner):
    owner.draft(giving("first"))
    owner.draft(giving("their words"))
    edit = "/routines/example/edit/"

    refused = send(owner, edit, yaml=giving("my words"), base_revision=1)

    editor, _, below = refused.text.partition('id="theirs"')
    assert "my words" in editor
    assert 'name="base_revision" value="2"' in editor
    assert "their words" in words(refused)
    assert 'class="removed"' in below
    assert owner.call("get_routine", routine_id="example")["revision"] == 2
    saved = send(owner, edit, yaml=giving("my words"), base_revision=2)
    assert "Saved as draft revision 3" in words(saved)


def test_wrong_yaml_is_kept_in_the_editor_with_its_problem(owner):
    text = routine_yaml([{"agent": "nobody", "task": "Keep me"}])

    shown = words(send(owner, "/routines/-/new/", yaml=text))

    assert "Keep me" in shown
    assert "(line 3)" in shown
    assert owner.call("list_routines")["items"] == []


def test_the_list_is_searched_by_description_and_filtered_by_state(owner):
    owner.publish(giving(1, name="payments", description="<b>Chase</b> invoices"))
    owner.draft(giving(1, name="leads"))

    found, drafts = read(owner, "/routines/?q=INVOICE"), read(owner, "/routines/?state=draft")

    assert ("<b>Chase</b>" in found, "leads" in found) == (True, False)
    assert ("payments" in drafts, "leads" in drafts) == (False, True)


def test_a_routine_is_turned_off_and_deleted(owner):
    owner.publish(giving(1))

    assert "is turned off" in words(send(owner, "/routines/example/switch/", enabled="false"))
    assert owner.refusal("start_routine_run", routine_id="example")["code"] == "conflict"
    assert "No routines yet" in words(send(owner, "/routines/example/delete/"))


def test_a_builder_is_not_offered_a_live_run_and_cannot_start_one(sayso, owner):
    owner.publish(giving(1))
    builder = sayso.new_member(owner, "builder")

    assert "Start the run" not in words(send(builder, "/routines/example/", run="on"))
    assert owner.call("list_routine_runs")["items"] == []


def test_a_list_of_texts_is_typed_one_on_each_line(owner):
    inputs = {"names": {"type": "array", "items": {"type": "string"}}}
    owner.publish(giving("{input.names}", inputs=inputs))

    started = send(owner, "/routines/example/", {"run": "on", "input.names": "a, b\r\n\r\n[c]"})

    assert owner.result(run_id_of(started))["output"] == ["a, b", "[c]"]


def test_the_list_says_what_starts_each_routine_and_how_it_last_ran_live(owner):
    owner.draft(giving(1))
    schedule = owner.call("create_routine_schedule", routine_id="example", every="2d")
    owner.approve([schedule["schedule_id"]], routine_id="example")
    owner.run("example")
    owner.draft([{"script": "1 / 0"}])
    owner.preview("example")
    owner.call("request_review", routine_id="example")

    shown = read(owner, "/routines/")

    assert re.search("example Live In review Every 2 days Next in .* Succeeded", shown)


def test_a_runbook_describes_the_live_revision_and_names_who_approved_it(owner):
    owner.draft(giving("approved text", name="child", inputs=INPUTS, limits={"timeout": "90m"}))
    given = {"urgent": True, "tone": 2, "code": "x"}
    owner.draft([{"routine": "child", "input": given}])
    assert "This describes a draft" in read(owner, "/routines/child/runbook/")
    review = owner.call("request_review", routine_id="example")
    owner.call("approve_review", review_id=review["review_id"], comment="Fine by me")
    owner.draft(giving("edited text", name="child"))

    shown = read(owner, "/routines/child/runbook/")

    assert re.search(f"Approved By {owner.email}, .*: “Fine by me”", shown)
    assert "When it is called for the routine “example”." in shown
    assert "Days A whole number 30 Urgent Yes or no It is required" in shown
    assert "after 1 hour 30 minutes of work" in shown
    assert ("approved text" in shown, "edited text" in shown) == (True, False)
