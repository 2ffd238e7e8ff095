import os
import sys

import pytest

from tests.support import postgresql
from tests.support.installation import Installation
from tests.support.programs import missing, require
from tests.support.web_site import WebSite

A_MINUTE_AHEAD = """
import sys, time
from sayso.cli import main
time.time = lambda now=time.time: now() + 60
sys.exit(main(sys.argv[1:]))
"""
ON_A_SMALL_DISK = """
mkdir -p small && mount -t tmpfs -o size=$0,mode=700 none small && cp data/* small &&
SAYSO_HOME=small exec "$@"
"""


@pytest.fixture
def idle(tmp_path):
    settings = {"SAYSO_PUBLIC_URL": "", "SAYSO_SECRET_KEY": "long enough for the doctor to pass it"}
    with Installation(tmp_path, environment=settings).unstarted() as sayso:
        (tmp_path / "data").mkdir(mode=0o700, exist_ok=True)
        (tmp_path / "data" / "migrate.lock").touch()
        yield sayso


def test_the_doctor_creates_nothing_where_there_is_no_installation(tmp_path):
    seen = Installation(tmp_path, environment={"SAYSO_DATABASE_URL": ""}, empty=True).run("doctor")

    assert (seen.returncode, "There is no data folder" in seen.stdout) == (1, True)
    assert list(tmp_path.iterdir()) == []


def test_the_doctor_passes_a_sound_installation_and_names_each_fault(own_sayso, model):
    sayso, owner = own_sayso, own_sayso.new_owner(model)
    sound = sayso.run("doctor")
    assert (sound.returncode, "FAULT" in sound.stdout) == (0, False), sound.stdout
    owner.call("save_model_alias", alias="odd", provider_id="scripted", model="unheard-of")
    owner.call("stop_everything")
    sayso.new_owner()
    (sayso.home / "data" / "secret_key").chmod(0o644)
    sayso.stop()
    before = sayso.stored()

    with WebSite() as other:
        seen = sayso.run("doctor", SAYSO_ALLOW_PRIVATE="", SAYSO_PUBLIC_URL=other.url)

    expected = [
        "secret_key is open to other users",
        "not with Sayso's sign-in page",
        "No worker is live",
        "is stopped",
        "has no model",
        '"odd" of "Example Shop" has no price',
        '"scripted" of "Example Shop" is at a blocked address',
    ]
    assert [text for text in expected if text not in seen.stdout] == [], seen.stdout + seen.stderr
    assert (seen.returncode, seen.stdout.count("Fix: ") >= len(expected)) == (1, True)
    assert sayso.stored() == before


def test_the_doctor_finds_a_clock_that_is_off_from_a_database_servers(idle):
    idle.command = [sys.executable, "-c", A_MINUTE_AHEAD]

    seen = idle.run("doctor").stdout

    if postgresql.SERVER:
        assert "FAULT    This host's clock is 60 s off" in seen
    else:
        assert "The database, SQLite, is up to date" in seen
        assert "host's clock" not in seen


@pytest.mark.long
@pytest.mark.parametrize(("size", "level"), [("50m", "FAULT"), ("500m", "warning")])
def test_the_doctor_finds_a_disk_that_is_filling(idle, size, level):
    if os.geteuid() != 0:
        missing("making a file system needs root")
    idle.command[:0] = [require("unshare"), "--mount", "sh", "-c", ON_A_SMALL_DISK, size]

    assert f"{level:8} The data folder's disk has 0." in idle.run("doctor").stdout


def test_the_doctor_finds_a_sandbox_that_cannot_start(idle, tmp_path):
    (tmp_path / "not-executable").touch()

    seen = idle.run("doctor", MONTY_BIN=str(tmp_path / "not-executable"))

    assert "FAULT    The sandbox cannot run scripts" in seen.stdout, seen.stdout + seen.stderr


def test_a_database_url_that_cannot_be_read_is_explained_and_not_shown(idle):
    seen = idle.run("doctor", SAYSO_DATABASE_URL="postgresql://sayso:hid/den#@localhost/sayso")

    assert ("%2F" in seen.stdout, "hid" in seen.stdout, seen.stderr) == (True, False, "")
