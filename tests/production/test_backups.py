import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest
from django.apps import apps

from tests.inbox.receiver import Receiver
from tests.production.commands import admin, refused, sign_in
from tests.routines.automation.conftest import Trigger, firings, runs_of, schedule
from tests.sales.messaging.desk import Visitor, chats, open_channel, outbox, set_limits
from tests.sales.messaging.test_outbox import quiet_now
from tests.support.callers import routine_yaml
from tests.support.installation import PASSWORD, Installation, eventually
from tests.support.steps import say

KEY = {"SAYSO_SECRET_KEY": "the key of the installation that is backed up"}
SQLITE = {"SAYSO_DATABASE_URL": ""}
ASKS = routine_yaml([{"ask": {"question": "Go on?"}}, {"value": "{previous}"}], "asks")
ADD_ACCOUNT = ("admin", "add-account", "Shop", "--owner", "owner@example.com")
KILLED_RESTORE = """
import os, sys, django
django.setup()
from sayso.cli import main
from sayso.installation import holds
holds.hold_everything = lambda _: os._exit(9)
main(["admin", "restore", sys.argv[1], "--replace"])
"""
CHANGED_BY_THE_HOLD = [
    "accounts_auditevent",
    "django_q_ormq",
    "inbox_delivery",
    "inbox_inboxentry",
    "inbox_notificationchannel",
    "installation_heldrun",
    "installation_hold",
    "messaging_outgoing",
    "routines_firing",
    "routines_schedule",
    "routines_trigger",
    "routines_triggerevent",
    "runs_run",
    "runs_worker",
    "spend_budget",
    "spend_daytotal",
    "spend_ledgerline",
]


@pytest.fixture(scope="module")
def source(tmp_path_factory, _model_server):
    """A backup taken while Sayso ran, with two accounts in the middle of things."""
    folder = tmp_path_factory.mktemp("source")
    with Receiver() as receiver:
        with Installation(folder, environment=KEY) as sayso:
            owner, other = sayso.new_owner(_model_server), sayso.new_owner(_model_server)
            set_limits(owner, **quiet_now())
            visitor = Visitor(open_channel(owner))
            visitor.says("Hello")
            visitor.hears()
            client_id = chats(owner)[0]["client_id"]
            owner.call("send_message", client_id=client_id, text="Offer")
            asking = owner.run(ASKS)["run_id"]
            trigger = Trigger(owner, source="webhook", rate_limit="1/hour")
            trigger.post(1), trigger.post(2)
            eventually(lambda: trigger.call()["held"])
            ticking = schedule(owner, routine_yaml([{"value": 1}], "ticks"), every="1s")
            hook = {"kind": "webhook", "settings": {"url": receiver.url}}
            owner.call("create_notification_channel", name="Hook", **hook)
            other.call("add_sample_data")
            other.run(routine_yaml([say("Paid for")], "paid"))
            busy = other.start([say("[[sleep:60000]]")])
            eventually(lambda: other.call("get_spend")["reserved"])
            said = admin(sayso, "backup", folder / "backup")
            while_running = refused(sayso, "restore", folder / "backup")
        yield SimpleNamespace(**locals(), file=folder / "backup")


@pytest.fixture(scope="module")
def restored(source, tmp_path_factory):
    sayso = Installation(tmp_path_factory.mktemp("restored"), environment=KEY)
    admin(sayso, "restore", source.file)
    admin(sayso, "backup", "as-restored")
    with sayso:
        yield sayso
        assert "Traceback" not in sayso.log(), sayso.log()


def altered(source, path, script="", manifest=None):
    shutil.copy(source.file, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as file:
        file.executescript(script)
        if manifest:
            manifest(saved := json.loads(file.execute("SELECT * FROM manifest").fetchone()[0]))
            file.execute("UPDATE manifest SET json = ?", [json.dumps(saved)])
    return path


def tables_in(backup):
    with closing(sqlite3.connect(backup)) as file:
        names = json.loads(file.execute("SELECT * FROM manifest").fetchone()[0])["tables"]
        return {name: sorted(map(repr, file.execute(f"SELECT * FROM {name}"))) for name in names}


def test_every_table_is_backed_up_and_comes_back_as_it_was(source, restored):
    before, after = tables_in(source.file), tables_in(restored.home / "as-restored")

    models = apps.get_models(include_auto_created=True)
    assert {model._meta.db_table for model in models if model._meta.managed} == set(before)
    assert before["onboarding_samplerecord"]
    assert [n for n in before if before[n] != after[n] and n not in CHANGED_BY_THE_HOLD] == []


def test_a_backup_is_private_and_says_where_the_key_that_it_lacks_is(source):
    assert source.file.stat().st_mode & 0o777 == 0o600
    assert KEY["SAYSO_SECRET_KEY"].encode() not in source.file.read_bytes()
    assert b"sk-test" not in source.file.read_bytes()
    assert "SAYSO_SECRET_KEY" in source.said


def test_a_backup_overwrites_no_other_file(restored, tmp_path):
    (tmp_path / "notes").write_text("Mine")

    assert "is not a Sayso backup" in refused(restored, "backup", tmp_path / "notes")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]
    os.mkfifo(tmp_path / "pipe")
    assert "is not a Sayso backup" in refused(restored, "backup", tmp_path / "pipe")


def test_a_backup_clears_away_what_a_killed_one_left(restored, tmp_path):
    for name in (".killed.sayso-draft", ".under-way.sayso-draft", ".mine"):
        (tmp_path / name).touch()
    for name in (".killed.sayso-draft", ".mine"):
        os.utime(tmp_path / name, (0, 0))

    admin(restored, "backup", tmp_path / "new")

    assert {path.name for path in tmp_path.iterdir()} == {".under-way.sayso-draft", ".mine", "new"}


@pytest.mark.long
def test_a_restore_that_is_killed_changes_nothing_and_leaves_no_copy(source, tmp_path):
    with Installation(tmp_path, environment=KEY).unstarted() as sayso:
        sayso.new_owner()
        before = sayso.stored()
        environment = sayso.environment | {"DJANGO_SETTINGS_MODULE": "sayso.settings"}

        killed = subprocess.run(
            [sys.executable, "-c", KILLED_RESTORE, source.file], env=environment
        )

        assert (killed.returncode, sayso.stored() == before) == (9, True)
        assert "Nobody signs in" in refused(sayso, "set-staff", source.owner.email)
        assert not list((tmp_path / "data").glob("restoring*"))
        admin(sayso, "restore", source.file, "--replace")
        admin(sayso, "set-staff", source.owner.email)


def test_a_restored_account_repeats_nothing_until_its_owner_releases_it(source, restored):
    owner = sign_in(restored, source.owner.email, PASSWORD)
    trigger = source.trigger
    trigger.owner, before = owner, len(runs_of(owner, routine_id="ticks"))
    [message] = outbox(owner, status="unknown")
    assert message["text"] == "Offer"
    assert trigger.outcomes() == ["started", "ignored"]
    assert "Restored from a backup" in owner.http.get("/runs/").text
    assert any("restored" in entry["title"] for entry in owner.inbox("automation"))

    owner.call("answer_run", run_id=source.asking, answer="Yes")
    set_limits(owner)
    owner.call("send_message", client_id=source.client_id, text="Later")
    by_hand = owner.run(routine_yaml([{"notify": {"title": "By hand"}}], "tells"))
    seen = len(firings(owner, source.ticking))

    assert "restored" in firings(owner, source.ticking, seen + 3)[-1]["reason"]
    assert by_hand["status"] == "succeeded"
    held = owner.wait(source.asking)
    assert (held["status"], "restored" in held["warnings"][0]) == ("waiting", True)
    assert len(runs_of(owner, routine_id="ticks")) == before
    assert [each["text"] for each in outbox(owner, status="queued")] == ["Later"]
    assert not [each for each in source.receiver.tried if b"By hand" in each.body]
    assert owner.new_key().refusal("release_hold", runs="resume")["code"] == "forbidden"

    released = owner.call("release_hold", runs="resume")

    assert any("`unknown`" in line for line in released["may_have_happened"])
    run = owner.result(source.asking)
    assert (run["status"], run["output"], run["warnings"]) == ("succeeded", "Yes", [])
    eventually(lambda: len(runs_of(owner, routine_id="ticks")) > before)
    eventually(lambda: "Later" in [each["text"] for each in outbox(owner, status="sent")])
    eventually(lambda: [each for each in source.receiver.taken if b"By hand" in each.body])
    assert outbox(owner, status="unknown") == [message]
    assert "Restored from a backup" not in owner.http.get("/runs/").text
    assert owner.refusal("release_hold", runs="resume")["code"] == "conflict"
    owner.call("stop_everything")


def test_a_run_that_was_in_flight_is_held_and_can_be_cancelled_from_the_page(source, restored):
    owner = sign_in(restored, source.other.email, PASSWORD)
    assert owner.wait(source.busy)["status"] == "waiting"
    assert owner.call("get_spend")["reserved"] == 0
    by_day, by_run = (owner.call("get_spend_ledger", by=by)["items"] for by in ("day", "run_id"))
    assert len(by_run) == 2
    assert sum(day["cost"] for day in by_day) == pytest.approx(sum(run["cost"] for run in by_run))
    assert f"/runs/{source.busy}/" in owner.http.get("/data/").text

    owner.http.post("/data/release/", data={"runs": "cancel"})

    assert owner.wait(source.busy)["status"] == "cancelled"
    assert owner.call("get_hold")["held"] is False


def test_a_file_that_is_damaged_or_from_a_newer_release_is_refused(source, tmp_path):
    sayso = Installation(tmp_path, environment=SQLITE)
    (tmp_path / "cut").write_bytes(source.file.read_bytes()[:-5000])
    altered(source, tmp_path / "changed", "UPDATE accounts_account SET name = 'Other'")
    altered(source, tmp_path / "newer", manifest=lambda m: m["migrations"].append(["runs", "9999"]))

    assert "is damaged" in refused(sayso, "restore", "cut")
    assert "accounts_account" in refused(sayso, "restore", "changed")
    assert "newer release" in refused(sayso, "restore", "newer")


def test_what_is_there_is_replaced_only_when_asked_and_only_whole(source, own_sayso, tmp_path):
    sayso, owner = own_sayso, own_sayso.new_owner()
    owner.publish(ASKS)
    partial = altered(source, tmp_path / "partial", manifest=lambda m: m["tables"].popitem())

    assert "is running" in source.while_running
    assert "nothing changed" in refused(sayso, "restore", partial, "--replace")
    assert owner.run("asks")["status"] == "waiting"
    said = admin(sayso, "restore", source.file, "--replace")

    assert owner.post("list_routines").status_code == 401
    assert list((sayso.home / "data" / "backups").glob("replaced-*"))
    assert "cannot be read" in said
    assert "model providers' keys: 2 (scripted)" in said
    assert sign_in(sayso, source.owner.email, PASSWORD).call("get_hold")["held"]
    sayso.stop()
    assert "is not empty" in refused(sayso, "restore", source.file)


def test_the_old_key_can_be_supplied_after_a_restore_with_another(source, tmp_path):
    sayso = Installation(tmp_path, environment=SQLITE)
    assert "cannot be read" in admin(sayso, "restore", source.file)

    admin(sayso, "rotate-key", SAYSO_FALLBACK_KEYS=KEY["SAYSO_SECRET_KEY"])

    assert "Every stored secret can be read" in sayso.run("doctor", SAYSO_PUBLIC_URL="").stdout


def test_sqlite_is_backed_up_before_it_is_migrated_and_that_backup_restores(tmp_path):
    sayso = Installation(tmp_path, environment=SQLITE)
    assert "Backed up" not in sayso.run(*ADD_ACCOUNT, input=PASSWORD).stdout
    folder = tmp_path / "data" / "backups"
    folder.mkdir()
    for number in range(3):
        (folder / f"before-migrating-{number}.sayso").touch()
    with closing(sqlite3.connect(tmp_path / "data" / "sayso.sqlite3")) as database:
        ours = database.execute("SELECT name FROM sqlite_master WHERE name GLOB 'installation_*'")
        drops = "".join(f"DROP TABLE IF EXISTS {name};" for (name,) in ours.fetchall())
        database.executescript(f"{drops} DELETE FROM django_migrations WHERE app = 'installation'")
    assert "Migrations are pending" in sayso.run("doctor", SAYSO_PUBLIC_URL="").stdout

    assert "Backed up" in sayso.run(*ADD_ACCOUNT).stdout

    kept = sorted(folder.iterdir(), key=lambda path: path.stat().st_size)
    assert len(kept) == 3
    elsewhere = Installation(tmp_path / "elsewhere", environment=SQLITE)
    admin(elsewhere, "restore", kept[-1])
    assert elsewhere.run("doctor", SAYSO_PUBLIC_URL="").stdout.count("held after a restore") == 1
