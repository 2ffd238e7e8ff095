"""The manual's nginx configuration, in a real nginx, with a certificate that the client checks."""

import re
import ssl
import subprocess
from contextlib import suppress

import aiohttp
import httpx2
import pytest

from tests.support.callers import Member
from tests.support.installation import ROOT, Installation, eventually, free_port
from tests.support.oauth import OAuthClient
from tests.support.programs import require

NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    {}
}}
"""
CERTIFICATE = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=localhost "
    "-addext subjectAltName=DNS:localhost -keyout key.pem -out fullchain.pem"
)
MB = 2**20


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    """The installation, its public URL, and what trusts its certificate."""
    tmp_path = tmp_path_factory.mktemp("proxied")
    nginx, port = require("nginx"), free_port()
    url = f"https://localhost:{port}"
    subprocess.run([require("openssl"), *CERTIFICATE.split()], cwd=tmp_path, check=True)
    trust = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")

    def answers():
        with suppress(httpx2.ConnectError):
            return httpx2.get(f"{url}/healthz", verify=trust).is_success

    with Installation(tmp_path, environment={"SAYSO_PUBLIC_URL": url}) as sayso:
        guide = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.S)[1]
        here = {
            "443": f"127.0.0.1:{port}",
            "8000": str(sayso.port),
            "/etc/ssl/sayso": str(tmp_path),
        }
        site = re.sub("|".join(here), lambda found: here[found[0]], guide)
        (tmp_path / "nginx.conf").write_text(NGINX.format(site))
        with subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                eventually(answers)
                yield sayso, url, trust
            finally:
                proxy.terminate()


async def test_signing_in_oauth_and_websockets_work_behind_nginx(proxied):
    sayso, url, trust = proxied
    made = sayso.new_owner()
    with httpx2.Client(base_url=url, verify=trust, headers={"Origin": url}) as browser:
        token = browser.get("/login/").cookies["csrftoken"]
        form = {"username": made.email, "password": made.password, "csrfmiddlewaretoken": token}
        signed_in = browser.post("/login/", data=form)
        challenge = browser.post("/mcp").headers["WWW-Authenticate"]
        resource = browser.get(re.search('resource_metadata="(.*?)"', challenge)[1]).json()
    assert all(cookie.secure for cookie in signed_in.cookies.jar)
    assert (resource["resource"], resource["authorization_servers"]) == (f"{url}/mcp", [url])

    session = signed_in.cookies["sessionid"]
    owner = Member(url, email=made.email, password="", account_id=made.account_id, session=session)
    owner.http.headers["Origin"] = url
    client = OAuthClient(url)
    assert client.call(client.sign_in(owner), "list_routines")["items"] == []

    run = owner.run([{"id": "pause", "wait": "2s"}])
    assert run["url"].startswith(url)
    headers = {"Cookie": f"sessionid={session}", "Origin": url}
    async with aiohttp.ClientSession(headers=headers) as http:
        socket = await http.ws_connect(f"{url}/ws/runs/{run['run_id']}/", ssl=trust)
        updates = [message.json() async for message in socket]
    assert updates[-1]["status"] == "succeeded"


@pytest.fixture
def caller(proxied):
    sayso, url, trust = proxied
    owner = sayso.new_owner()
    owner.http.headers["Origin"] = url
    headers = {"Authorization": f"Bearer {owner.new_key().key}"}
    with httpx2.Client(base_url=url, verify=trust, headers=headers, timeout=60) as client:
        yield client


def test_bodies_have_saysos_own_limit_behind_nginx(caller):
    def post(content):
        return caller.post("/api/v1/list_routines", content=content)

    too_large = b"{}".ljust(32 * MB + 1)
    for refusal in (post(too_large), post(iter([too_large]))):
        assert (refusal.status_code, "at most 32 MB" in refusal.text) == (413, True)
    assert post(b"{}".ljust(32 * MB)).status_code == 200
    assert post(b" " * 40 * MB).status_code == 413


def test_addresses_and_headers_have_saysos_own_limit_behind_nginx(caller):
    assert caller.get("/healthz", headers={"X-Long": "a" * 15_000}).status_code == 200
    # The way back from the sign-in page repeats the address, in a header of the answer.
    assert caller.get(f"/runs/?q={'%20' * 3000}").status_code == 302
    refusal = caller.get(f"/healthz?{'a' * 17_000}")
    assert (refusal.status_code, "at most 16 KB" in refusal.text) == (431, True)


def test_the_doctor_checks_the_proxy_and_its_certificate(proxied):
    sayso, url, _ = proxied

    trusting = sayso.run("doctor", SSL_CERT_FILE=str(sayso.home / "fullchain.pem"))

    assert f"ok       {url} answers" in trusting.stdout
    assert "CERTIFICATE_VERIFY_FAILED" in sayso.run("doctor").stdout
