import os
import subprocess
import sys

import pytest

from tests.production.isolated.network import postgresql_programs
from tests.support.installation import ROOT
from tests.support.programs import missing, require


@pytest.mark.long
@pytest.mark.timeout(900)
def test_several_hosts_come_through_faults(tmp_path):
    """It runs in namespaces of its own, so that its network and its disk touch nothing else."""
    if os.geteuid() != 0:
        missing("making hosts and a file system needs root")
    if not postgresql_programs():
        missing("PostgreSQL's server is not installed")
    require("ip")
    isolated = [require("unshare"), "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]
    inner = [sys.executable, "-m", "pytest", "-qs", f"--basetemp={tmp_path}"]

    ran = subprocess.run(
        # The shell stays, as the first process, to collect those whose parents are killed.
        [*isolated, "sh", "-c", '"$@"; exit', "sh", *inner, "tests/production/isolated/hosts.py"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )

    print(ran.stdout)
    assert ran.returncode == 0, ran.stderr
