"""Runs the tests in offline/, in a network namespace that has only loopback.

There, other people's programs can reach Sayso and the scripted model, and nothing else.
"""

import os
import subprocess
import sys

import pytest

from tests.mcp_gateway.offline.programs import isolated
from tests.support.installation import ROOT


@pytest.mark.long
@pytest.mark.timeout(900)
def test_claude_code_codex_and_the_conformance_suite_work_with_sayso(tmp_path):
    files = [f"tests/mcp_gateway/offline/{name}.py" for name in ("coding_agents", "conformance")]
    inner = [sys.executable, "-m", "pytest", "-q", f"--basetemp={tmp_path}", *files]

    ran = subprocess.run(
        [*isolated(), *inner],
        cwd=ROOT,
        env=os.environ | {"SAYSO_TEST_POSTGRESQL": ""},  # It cannot be reached from there.
        capture_output=True,
        text=True,
    )

    assert ran.returncode == 0, ran.stdout + ran.stderr
