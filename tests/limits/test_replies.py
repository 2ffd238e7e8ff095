"""Other servers that answer with too much."""

import gzip
from functools import cache

import pytest

from tests.support.web_site import Answer, WebSite

MB = 2**20
JSON = {"Content-Type": "application/json"}


@cache
def packed(megabytes):
    """So much once it is unpacked, and very little on the wire."""
    body = gzip.compress(b" " * megabytes * MB, compresslevel=1)
    return Answer(body, headers=JSON | {"Content-Encoding": "gzip"})


@pytest.fixture
def site():
    with WebSite() as started:
        yield started


@pytest.mark.parametrize(
    ("answer", "named"),
    [
        (lambda: Answer(b" " * (64 * MB + 1), headers=JSON), "64 MB"),
        (lambda: packed(300), "64 MB"),
        (lambda: Answer(b"[" + b"{}," * 20 * MB + b"0]", headers=JSON), "3,000,000 values"),
    ],
)
def test_a_models_huge_reply_fails_the_step_and_is_not_asked_for_again(
    owner, site, memory, answer, named
):
    assert owner.run([{"agent": "assistant", "task": "Load the SDK"}])["status"] == "succeeded"
    site.otherwise = answer()
    owner.use_model(site)

    with memory(350):
        error = owner.run("example")["error"]

    assert (error["code"], named in error["message"]) == ("too_large", True)
    assert len(site.requests) == 1


@pytest.mark.parametrize("answer", [lambda: b" " * (4 * MB + 1), lambda: packed(300)])
def test_a_tools_huge_answer_fails_the_step(owner, site, memory, answer):
    site.answers["/stock"] = answer()
    settings = {"requests": {"stock": {"path": "/stock", "description": "The stock."}}}
    shop = {"connector_id": "shop"}
    owner.call("create_connector", **shop, kind="http", url=site.url, settings=settings)
    owner.call("confirm_connector", **shop)

    with memory(100):
        error = owner.run([{"tool": "shop.stock"}])["error"]

    assert (error["code"], "4 MB" in error["message"]) == ("too_large", True)


@pytest.mark.parametrize("answer", [lambda: b" " * (16 * MB + 1), lambda: packed(300)])
def test_a_huge_page_does_not_become_a_knowledge_source(owner, site, memory, answer):
    site.otherwise = answer()
    with memory(100):
        refusal = owner.refusal("create_knowledge_source", source_id="big", url=site.url)

    assert "16 MB" in refusal["message"]
