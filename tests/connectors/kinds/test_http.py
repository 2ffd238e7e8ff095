import json
from urllib.parse import parse_qsl

import pytest
from pydantic import ValidationError

from tests.connectors.kinds.linked import Linked
from tests.support.installation import free_port
from tests.support.web_site import DROP, HANG, Answer

TOKEN = "the/secret+token"
ANY = {}
REQUESTS = {
    "get": {"path": "/things/{id}", "query": {"q": ANY}, "headers": {"X-Note": ANY}},
    "read": {"path": "/it"},
    "add": {"method": "POST", "path": "/it", "body": {"name": ANY}},
    "put": {"method": "PUT", "path": "/it"},
    "form": {"method": "POST", "path": "/it", "body": {"a": ANY, "b": ANY}, "encoding": "form"},
    "list": {"path": "/it", "query": {"q": ANY}, "paging": {}},
    "walk": {"path": "/it", "paging": {"items": "results", "next_url": "next"}},
}


def api(site, **settings):
    usual = {"url": site.url, "auth": {"type": "bearer"}, "requests": REQUESTS}
    return Linked("http", usual | settings, token=TOKEN, username="shop", password=TOKEN)


def redirect(url, status=302):
    return Answer(status=status, headers={"Location": url})


async def test_values_stay_text_wherever_they_go(site):
    text = "a/b?c=d&e#f %41 {id} é"

    await api(site).call("get", id=text, q=[text, True])
    await api(site).call("add", name=text)
    await api(site, lists="brackets").call("form", a={"k": text}, b=[1, {"c": False}])

    got, added, form = site.requests
    assert got.path == "/things/a%2Fb%3Fc%3Dd%26e%23f%20%2541%20%7Bid%7D%20%C3%A9"
    assert got.query == [("q", text), ("q", "true")]
    assert json.loads(added.body) == {"name": text}
    assert parse_qsl(form.body.decode()) == [("a[k]", text), ("b[0]", "1"), ("b[1][c]", "false")]


@pytest.mark.parametrize(
    "arguments",
    [{"id": bad} for bad in ("", ".", "..", "a/../b", "%2e%2e", "..;x")]
    + [{"id": 1, "X-Note": "a\r\nX-Admin: yes"}],
)
async def test_a_value_that_would_leave_its_place_is_not_sent(site, arguments):
    assert (await api(site).fault("get", **arguments)).code == "bad_arguments"
    assert site.requests == []


@pytest.mark.parametrize(
    ("auth", "sent"),
    [
        ({"type": "bearer"}, f"Bearer {TOKEN}"),
        ({"type": "basic"}, "Basic c2hvcDp0aGUvc2VjcmV0K3Rva2Vu"),
        ({"type": "header", "name": "Authorization", "prefix": "Token "}, f"Token {TOKEN}"),
        ({"type": "query", "name": "key"}, TOKEN),
    ],
)
async def test_the_secret_is_sent_and_never_comes_back(site, auth, sent):
    def secret_of(request):
        return request.headers["Authorization"] or dict(request.query)["key"]

    site.answers["/it"] = lambda request: {"echo": secret_of(request)}

    result = await api(site, auth=auth).call("read")

    assert secret_of(site.requests[0]) == sent
    assert result["echo"].endswith("[secret]")


@pytest.mark.parametrize("auth", [{"type": kind, "name": "key"} for kind in ("header", "query")])
async def test_a_secret_follows_a_redirect_only_within_its_origin(site, other_site, auth):
    site.answers["/it"] = redirect("/moved")
    site.answers["/moved"] = lambda request: redirect(
        f"{other_site.url}/file?{'&'.join(map('='.join, request.query))}"
    )
    other_site.answers["/file"] = [1]

    assert await api(site, auth=auth).call("read") == [1]
    assert TOKEN in (site.requests[1].headers["key"], dict(site.requests[1].query).get("key"))
    assert (other_site.requests[0].headers["key"], other_site.requests[0].query) == (None, [])


async def test_a_write_is_not_sent_on_to_another_origin(site, other_site):
    site.answers["/it"] = redirect(other_site.url, 307)

    fault = await api(site).fault("add", name="x")

    assert (fault.code, fault.maybe_done, other_site.requests) == ("redirected", False, [])


async def test_a_redirect_to_a_private_address_is_refused(site, private_site):
    site.answers["/it"] = redirect(private_site.url)

    fault = await api(site).fault("read")

    assert (fault.code, private_site.requests) == ("blocked_address", [])
    assert private_site.address in fault.message


@pytest.mark.parametrize("target", ["/it", "mailto:owner@example.com", "http://127.0.0.1:no-port/"])
async def test_a_redirect_that_leads_nowhere_is_one_fault(site, target):
    site.answers["/it"] = redirect(target)

    assert (await api(site).fault("read")).code == "redirected"


@pytest.mark.parametrize(
    ("answer", "code", "flags"),
    [
        (Answer({"why": "customer data"}, 422), "http_error", set()),
        (Answer(status=401), "lapsed", {"lapsed"}),
        (Answer(status=403), "http_error", set()),
        (Answer(status=403, headers={"X-RateLimit-Remaining": 0}), "rate_limited", {"transient"}),
        (Answer(status=429), "rate_limited", {"transient"}),
        (Answer(status=529), "rate_limited", {"transient"}),
        (Answer(status=400, headers={"Stripe-Should-Retry": "true"}), "http_error", {"transient"}),
        (
            Answer(status=500, headers={"Stripe-Should-Retry": "false"}),
            "http_error",
            {"maybe_done"},
        ),
        (Answer(status=502), "http_error", {"transient", "maybe_done"}),
        (Answer("{", headers={"Content-Type": "application/json"}), "bad_answer", {"maybe_done"}),
        (Answer(bytes(5_000_000)), "too_large", {"maybe_done"}),
        (DROP, "disconnected", {"transient", "maybe_done"}),
    ],
)
async def test_a_failed_write_says_what_is_known_and_is_sent_once(site, answer, code, flags):
    site.answers["/it"] = answer

    fault = await api(site).fault("put")

    assert fault.code == code
    assert {flag for flag in ("maybe_done", "transient", "lapsed") if getattr(fault, flag)} == flags
    assert "customer data" not in fault.message
    assert len(site.requests) == 1


async def test_a_server_that_hangs_may_have_acted_and_one_that_is_down_has_not(site, settings):
    site.answers["/it"] = HANG
    settings.ALLOW_PRIVATE = [site.address, closed := f"127.0.0.1:{free_port()}"]

    hung = await api(site, timeout=1).fault("add")
    down = await api(site, url=f"http://{closed}").fault("add")

    assert (hung.code, hung.maybe_done) == ("timeout", True)
    assert (down.code, down.maybe_done, down.transient) == ("unreachable", False, True)


@pytest.mark.parametrize(
    ("answer", "wait"),
    [
        (Answer(status=429, headers={"Retry-After": 7}), 7),
        (Answer(status=429, headers={"Retry-After": "2.5"}), 2.5),
        (Answer(status=503, headers={"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}), 0),
        (Answer(status=429, headers={"Retry-After": "nan"}), None),
        (Answer({"message": "You have exceeded a secondary rate limit."}, 403), 60),
    ],
)
async def test_the_wait_that_an_api_asks_for_is_passed_on(site, answer, wait):
    site.answers["/it"] = answer

    fault = await api(site).fault("read")

    assert (fault.transient, fault.retry_after) == (True, wait)


@pytest.mark.parametrize(
    ("answer", "result"),
    [
        (Answer(status=204), None),
        (Answer("a,b", headers={"Content-Type": "text/csv"}), "a,b"),
        (redirect("/made/1", 303), {"location": "/made/1"}),
        (
            Answer(b"\xff", headers={"Content-Type": "image/png"}),
            {"content_type": "image/png", "base64": "/w=="},
        ),
    ],
)
async def test_an_answer_need_not_be_json(site, answer, result):
    site.answers["/it"] = answer

    assert await api(site).call("add") == result


async def test_only_posts_and_patches_take_the_idempotency_key(site):
    keyed = api(site, idempotency_header="Idempotency-Key")

    await keyed.call("add")

    assert site.requests[0].headers["Idempotency-Key"] == "key-1"
    assert [name for name, tool in (await keyed.tools()).items() if tool.idempotent] == [
        "add",
        "form",
    ]


async def test_pages_follow_the_link_header_with_a_cursor_that_cannot_be_forged(site):
    site.answers["/it"] = Answer([1], headers={"Link": f'<{site.url}/2?q=x&p=2>; rel="next"'})
    site.answers["/2"] = [2]
    connector = api(site, auth={"type": "query", "name": "key"})

    assert await connector.all_pages("list", q="x") == [1, 2]
    assert site.requests[1].query == [("q", "x"), ("p", "2"), ("key", TOKEN)]
    assert (await connector.fault("list", cursor="/admin")).code == "bad_arguments"


async def test_a_next_page_at_another_origin_is_refused(site, other_site):
    site.answers["/it"] = {"results": [1], "next": other_site.url}

    assert "not at the connector's address" in (await api(site).fault("walk")).message


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"url": "ftp://example.com"}, "https://"),
        ({"url": "https://example.com?key=1"}, "`auth`"),
        ({"headers": {"X-Api-Key": "abc"}}, "belongs in `auth`"),
        ({"auth": {"type": "header"}}, "`name`"),
        ({"requests": {}}, "openapi_url"),
        ({"requests": {"a": {"path": "@example.com"}}}, "starts with"),
        ({"requests": {"a": {"path": "/{id}", "query": {"id": {}}}}}, "more than one"),
        ({"requests": {"a": {"path": "/", "required": ["id"]}}}, "no argument"),
        ({"requests": {"a": {"path": "/", "query": {"id": {"type": "text"}}}}}, "JSON Schema"),
    ],
)
def test_wrong_settings_are_explained(site, wrong, cause):
    with pytest.raises(ValidationError, match=cause):
        api(site, **wrong)


async def test_a_long_whole_number_keeps_every_digit(site):
    number = 123456789012345678901234567891
    site.answers["/it"] = {"id": number}

    assert await api(site).call("read") == {"id": number}
    await api(site).call("get", id="a", q=number)
    assert site.requests[-1].query == [("q", str(number))]
