import asyncio
import subprocess
import sys

import psutil
import pytest

from sayso.errors import Failure
from sayso.sandbox.checks import check_script
from sayso.sandbox.scripts import run_script


async def test_a_script_reads_its_variables_and_gives_json():
    code = 'from datetime import date\n(steps["judge"]["action"], {1: date(2027, 1, 2)})'

    result = await run_script(code, {"steps": {"judge": {"action": "call"}}})

    assert result == ["call", {"1": "2027-01-02"}]


async def test_scripts_run_side_by_side_and_share_nothing():
    results = await asyncio.gather(*(run_script("x = n * 2\nx", {"n": n}) for n in range(50)))

    assert results == [n * 2 for n in range(50)]
    with pytest.raises(Failure, match="NameError"):
        await run_script("x", {})


async def test_an_error_keeps_data_out_of_its_message():
    with pytest.raises(Failure) as failure:
        await run_script("x = 1\nint(name)", {"name": "Secret"})

    assert failure.value.message == "The script raised ValueError on its line 2."
    assert "Secret" in failure.value.detail


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('"x" * 10**9', "256 MB"),
        ('["x" * 1000] * 100_000', "10 MB"),
        ("a = []\nfor _ in range(150): a = [a]\na", "100 levels"),
        ("{1, 2}", "a set"),
        ('{"names": {"a": 1}.keys()}', "a dict_keys"),
        ("map(str, [1])", "a map"),
        ("range(3)", "a range"),
        ('float("nan")', "out of range"),
    ],
)
async def test_a_script_past_a_limit_fails_with_the_cause(code, words):
    with pytest.raises(Failure, match=words):
        await run_script(code, {})


async def test_an_endless_script_is_stopped():
    with pytest.raises(Failure, match="longer than the limit"):
        await run_script("while True: pass", {}, seconds=0.1)


async def test_a_script_cannot_read_a_file(tmp_path):
    (file := tmp_path / "note.txt").write_text("private")

    with pytest.raises(Failure, match="PermissionError"):
        await run_script("open(path).read()", {"path": str(file)})


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\nx +", "not valid Python"),
        ("x = 1\nimport numpy", "import numpy"),
        ("x = 1\ndel x", "'del'"),
        ("x = 1\nprevoius", 'Did you mean "previous"'),
        ("x = 1\njson.dumps(x)", "Add `import json`"),
    ],
)
def test_what_cannot_run_is_found_on_save(code, words):
    (problem,) = check_script(code, ["previous"])

    assert problem.line == 2
    assert words in str(problem)


def test_checking_does_not_run_the_script():
    assert (
        check_script("def f(a): return [b for b in a]\nwhile True: f(previous)", ["previous"]) == []
    )


def test_workers_end_when_their_process_is_killed():
    program = "from sayso.sandbox.checks import *; check_script('1', []); print(flush=1); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.readline()
        workers = psutil.Process(process.pid).children()
        process.kill()

    _, left = psutil.wait_procs(workers, timeout=3)
    assert workers
    assert [worker for worker in left if worker.status() != psutil.STATUS_ZOMBIE] == []


async def test_a_given_text_that_looks_like_an_object_stays_text():
    assert await run_script("texts[0]", {"texts": ["<map object>"]}) == "<map object>"
