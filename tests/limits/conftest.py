import re
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest


def _megabytes(pid, name):
    return int(re.search(rf"{name}:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())[1]) >> 10


@pytest.fixture
def memory(sayso):
    """`with memory(100):` the server stays healthy, and none of its processes grows by 100 MB."""
    if not psutil.LINUX:
        pytest.skip("Only Linux lets a process's peak of memory be reset.")

    @contextmanager
    def within(megabytes):
        server, before = psutil.Process(sayso.process.pid), {}
        for process in (server, *server.children(recursive=True)):
            with suppress(OSError, TypeError):  # Left by another test, and ending just now.
                Path(f"/proc/{process.pid}/clear_refs").write_text("5")
                before[process.pid] = _megabytes(process.pid, "VmRSS")
        logged = len(sayso.log())
        yield
        assert sayso.is_healthy()
        assert "Traceback" not in sayso.log()[logged:]
        grown = [_megabytes(server.pid, "VmHWM") - before[server.pid]]
        for pid, size in before.items():
            with suppress(OSError, TypeError):
                grown.append(_megabytes(pid, "VmHWM") - size)
        assert max(grown) < megabytes

    return within
