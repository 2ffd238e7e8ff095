import json
import lzma
import subprocess
import sys

import pytest

from tests.production.commands import admin, refused, sign_in
from tests.production.releases.reading import FOLDER
from tests.routines.automation.conftest import Trigger
from tests.support.installation import PASSWORD, Installation
from tests.support.steps import say

OLD, NEW = (
    "the key that is being given up, at long last",
    "the key that takes over from the old one",
)
KILLED_PARTWAY = """
import os, django
django.setup()
from sayso.cli import main
from sayso.installation import keys
keys._AT_ONCE, encrypt, calls = 1, keys.encrypt, iter(range(9))
keys.encrypt = lambda secret: os._exit(9) if next(calls) == 2 else encrypt(secret)
main(["admin", "rotate-key"])
"""


def test_a_rotation_that_was_killed_is_finished_by_the_next(own_sayso, model):
    sayso, owner = own_sayso, own_sayso.new_owner(model)
    trigger = Trigger(owner, source="webhook")
    url = trigger.call("get_trigger_url")
    made = owner.call("create_api_key", name="Once", idempotency_key="once")
    in_json = "from sayso.outbound.secrets import *; from sayso.accounts.models import User\n"
    sayso.execute(f"{in_json}User.objects.update(recovery_codes=[encrypt('Anywhere')])")
    assert "Stop it first" in refused(sayso, "rotate-key")
    sayso.stop()
    old_key = (sayso.home / "data" / "secret_key").read_text()
    environment = sayso.environment | {"DJANGO_SETTINGS_MODULE": "sayso.settings"}
    assert subprocess.run([sys.executable, "-c", KILLED_PARTWAY], env=environment).returncode == 9

    said = admin(sayso, "rotate-key")

    assert said.startswith("5 stored secrets")
    assert "unsubscribe" in said
    assert old_key in (sayso.home / "data" / "fallback_keys").read_text()
    sayso.start()
    owner = trigger.owner = sign_in(sayso, owner.email, PASSWORD)
    assert owner.call("create_api_key", name="Once", idempotency_key="once") == made
    (sayso.home / "data" / "fallback_keys").unlink()
    assert "Every stored secret can be read" in sayso.run("doctor").stdout
    assert trigger.call("get_trigger_url") == url


@pytest.mark.long
def test_with_the_key_lost_everything_opens_and_secrets_can_be_entered_again(tmp_path, model):
    fixture = json.loads((FOLDER / "0.1.0.json").read_text())
    (tmp_path / "backup").write_bytes(lzma.decompress((FOLDER / "0.1.0.xz").read_bytes()))
    with Installation(tmp_path, empty=True).unstarted() as sayso:
        (tmp_path / "data").mkdir(mode=0o700)
        (key := tmp_path / "data" / "secret_key").write_text(fixture["secret_key"])
        admin(sayso, "restore", "backup")
        key.unlink()
        assert "--old-key-lost" in refused(sayso, "rotate-key")

        said = admin(sayso, "rotate-key", "--old-key-lost")

        for kind in ("model providers' keys: 1 (scripted)", "triggers' URLs", "notification"):
            assert kind in said
        sayso.start()
        owner = sign_in(sayso, fixture["email"], fixture["password"])
        reads = {name: owner.post(name, **fields) for name, fields, _ in fixture["reads"]}
        assert [name for name, answer in reads.items() if answer.is_error] == ["get_trigger_url"]
        [trigger] = [fields for name, fields, _ in fixture["reads"] if name == "get_trigger_url"]
        assert (
            owner.http.get(f"/automation/triggers/{trigger['trigger_id']}/").text.count("Rotate it")
            == 1
        )
        owner.call("rotate_trigger_url", **trigger)
        for channel in reads["list_notification_channels"].json()["items"]:
            owner.call("delete_notification_channel", channel_id=channel["channel_id"])
        owner.use_model(model)
        assert owner.run([say("Hi")])["status"] == "succeeded"
        assert "Every stored secret can be read" in sayso.run("doctor").stdout
        assert ("fingerprint" in sayso.log(), "Traceback" in sayso.log()) == (False, False)


def test_hosts_that_share_a_key_change_it_while_they_run(tmp_path, model):
    with Installation(tmp_path, environment={"SAYSO_SECRET_KEY": OLD}) as sayso:
        email = sayso.new_owner(model).email
        stranger = refused(sayso, "reset-password", email, SAYSO_SECRET_KEY=NEW)
        assert "is not this database's" in stranger
        assert "--old-key-lost" in refused(sayso, "rotate-key", SAYSO_SECRET_KEY=NEW)
        assert "On every host" in refused(sayso, "rotate-key")
        sayso.stop()
        sayso.environment |= {"SAYSO_SECRET_KEY": NEW, "SAYSO_FALLBACK_KEYS": OLD}
        sayso.start()

        admin(sayso, "rotate-key")

        assert sign_in(sayso, email, PASSWORD).run([say("Hi")])["status"] == "succeeded"
        assert sayso.run("doctor", SAYSO_FALLBACK_KEYS="").returncode == 0
        behind = sayso.run("doctor", SAYSO_SECRET_KEY=OLD, SAYSO_FALLBACK_KEYS="").stdout
        assert "wrong secret key" in behind
        assert "model providers' keys: 1 (scripted)" in behind
