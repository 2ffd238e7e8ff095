import asyncio
import gzip
from dataclasses import replace

import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sayso.accounts.grants import member_grant
from sayso.accounts.services.accounts import add_account
from sayso.errors import Forbidden, Invalid, NotFound
from sayso.outbound import guard
from sayso.outbound.guard import BlockedAddress, open_connection
from sayso.outbound.http import TIMEOUT, DirectClient, guarded_client
from sayso.outbound.transport import ResponseTooLarge
from sayso.registry.invoke import Call
from sayso.registry.operation import find_operation

pytestmark = pytest.mark.django_db(transaction=True)


class Site(RawTestServer):
    def __init__(self):
        super().__init__(self.answer)
        self.requests = []

    @property
    def address(self):
        return f"127.0.0.1:{self.port}"

    async def answer(self, request):
        self.requests.append(request)
        if "to" in request.query:
            return web.Response(status=302, headers={"Location": request.query["to"]})
        if "zeros" in request.query:
            body = gzip.compress(bytes(int(request.query["zeros"])))
            return web.Response(body=body, headers={"Content-Encoding": "gzip"})
        if "headers" in request.query:
            cookies = [("Set-Cookie", "a=1")] * 150
            return web.Response(headers=[("Content-Security-Policy", "a" * 20_000), *cookies])
        if charset := request.query.get("charset"):
            return web.Response(
                body=await request.read(), content_type="text/plain", charset=charset
            )
        if "garbled" in request.query:
            await (response := web.StreamResponse()).prepare(request)
            await asyncio.sleep(0.1)
            request.transport.write(b"not a chunk\r\n")
            return response
        if "slow" in request.query:
            await asyncio.sleep(1)
        return web.Response(body=await request.read(), headers={"Set-Cookie": "visitor=1"})


@pytest.fixture
async def allowed(settings):
    async with Site() as site:
        settings.ALLOW_PRIVATE = [site.address]
        yield site


@pytest.fixture
async def private():
    async with Site() as site:
        yield site


@pytest.fixture
async def http():
    async with guarded_client(follow_redirects=True) as client:
        yield client


@pytest.fixture
def staff():
    return member_grant(add_account("Shop", "staff@example.com", "correct horse battery"))


async def call(grant, name, **fields):
    return await Call(grant, find_operation(name), fields).make_async()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:7f00:1]", "2130706433"])
async def test_a_private_address_is_refused_however_it_is_written(http, private, host):
    with pytest.raises(BlockedAddress) as raised:
        await http.get(f"http://{host}:{private.port}/")

    assert raised.value.address.endswith(f":{private.port}")
    assert raised.value.address in raised.value.message
    assert private.requests == []


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
async def test_an_allowed_address_is_reached(http, allowed, host):
    response = await http.post(f"http://{host}:{allowed.port}/a%2Fb?q=x%26y", json={"a": "é"})

    assert response.json() == {"a": "é"}
    assert allowed.requests[0].raw_path == "/a%2Fb?q=x%26y"


async def test_a_redirect_to_a_private_address_is_refused(http, allowed, private):
    with pytest.raises(BlockedAddress, match=private.address):
        await http.get(f"http://{allowed.address}/", params={"to": f"http://{private.address}/"})

    assert (len(allowed.requests), private.requests) == (1, [])


async def test_proxy_variables_are_ignored(allowed, private, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://{private.address}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)

    async with guarded_client() as http:
        await http.get(f"http://{allowed.address}/")

    assert (len(allowed.requests), private.requests) == (1, [])


async def test_cookies_are_not_kept(http, allowed):
    await http.get(f"http://localhost:{allowed.port}/")
    await http.get(f"http://localhost:{allowed.port}/")

    assert "Cookie" not in allowed.requests[1].headers


@pytest.mark.parametrize("make_client", [guarded_client, DirectClient])
async def test_the_size_limit_counts_bytes_after_decompression(allowed, make_client):
    async with make_client(timeout=TIMEOUT, max_bytes=100_000) as http:
        fits = await http.get(f"http://{allowed.address}/?zeros=100000")
        with pytest.raises(ResponseTooLarge, match="100,000"):
            await http.get(f"http://{allowed.address}/?zeros=100001")

    assert fits.content == bytes(100_000)


async def test_a_silent_server_times_out(http, allowed):
    with pytest.raises(httpx2.ReadTimeout):
        await http.get(f"http://{allowed.address}/?slow", timeout=httpx2.Timeout(0.05, connect=9))


async def test_a_plain_connection_is_guarded_too(allowed, private):
    reader, writer = await open_connection("localhost", allowed.port)
    writer.write(b"GET / HTTP/1.0\r\n\r\n")
    answer = await reader.read()
    writer.close()

    assert b"200 OK" in answer
    with pytest.raises(BlockedAddress):
        await open_connection("localhost", private.port)


async def test_staff_allow_an_address_at_once_and_removal_reaches_open_connections(
    staff, http, private
):
    url = f"http://localhost:{private.port}/"
    with pytest.raises(BlockedAddress) as raised:
        await http.get(url)

    await call(staff, "allow_address", address=raised.value.address)
    response = await http.get(url)
    listed = await call(staff, "list_allowed_addresses")
    await call(staff, "remove_allowed_address", address=raised.value.address)
    await asyncio.sleep(guard.REMEMBER_SECONDS + 0.1)

    assert response.status_code == 200
    assert [row.address for row in listed.items] == [f"localhost:{private.port}"]
    with pytest.raises(BlockedAddress):
        await http.get(url)


async def test_only_signed_in_staff_change_the_list(staff):
    with pytest.raises(Forbidden):
        await call(replace(staff, signed_in=False), "allow_address", address="localhost:1")
    staff.user.is_staff = False
    with pytest.raises(Forbidden):
        await call(staff, "allow_address", address="localhost:1")


async def test_a_wrong_or_absent_address_is_explained(staff):
    with pytest.raises(Invalid, match="host and port"):
        await call(staff, "allow_address", address="http://localhost")
    with pytest.raises(NotFound, match="SAYSO_ALLOW_PRIVATE"):
        await call(staff, "remove_allowed_address", address="localhost:1")


async def test_an_answer_may_have_long_and_many_headers(allowed, http):
    answer = await http.get(f"http://{allowed.address}/?headers")

    assert len(answer.headers["Content-Security-Policy"]) == 20_000


async def test_a_garbled_body_is_not_waited_for_without_end(allowed, http):
    with pytest.raises(httpx2.TransportError):
        await asyncio.wait_for(http.get(f"http://{allowed.address}/?garbled", timeout=0.5), 20)


@pytest.mark.parametrize(("charset", "really"), [("utf-16", "utf-16-le"), ("hex", "utf-8")])
async def test_text_is_read_whatever_charset_is_declared(allowed, http, charset, really):
    url = f"http://{allowed.address}/?charset={charset}"

    assert (await http.post(url, content="süß".encode(really))).text == "süß"


async def test_a_redirect_to_a_port_that_cannot_be_is_a_transport_error(allowed, http):
    with pytest.raises(httpx2.UnsupportedProtocol, match="65535"):
        await http.get(f"http://{allowed.address}/?to=http://127.0.0.1:99999/")
