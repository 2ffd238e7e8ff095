import pytest

from tests.production.commands import refused
from tests.support.installation import Installation

RECORDER = """
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
MigrationRecorder(connection).{}
"""
SET_STAFF = ("set-staff", "owner@example.com")


def test_a_database_from_a_newer_release_is_left_alone(tmp_path):
    with Installation(tmp_path).unstarted() as sayso:
        sayso.execute(RECORDER.format("record_applied('runs', '9999_later')"))

        started = sayso.run("worker")

        assert (started.returncode, "from a newer release" in started.stderr) == (1, True)


@pytest.mark.long
def test_nothing_is_migrated_under_a_release_that_still_runs(own_sayso):
    own_sayso.execute(RECORDER.format("record_unapplied('onboarding', '0001_initial')"))

    assert "Stop Sayso on every host" in refused(own_sayso, *SET_STAFF)
