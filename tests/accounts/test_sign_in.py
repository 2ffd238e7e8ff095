import time
from contextlib import suppress
from uuid import uuid4

import pyotp
import pytest

from sayso.accounts.grants import member_grant
from sayso.accounts.models import AuditEvent
from sayso.accounts.rate_limit import count_call
from sayso.accounts.services.keys import create_key
from sayso.errors import RateLimited
from tests.accounts.conftest import EMAIL, PASSWORD


def sign_in(client, password=PASSWORD, then="", **request):
    return client.post(
        "/login/", {"username": EMAIL, "password": password, "next": then}, **request
    )


def is_in(client):
    return client.get("/settings/").status_code == 200


@pytest.fixture
def two_step(client, user):
    """The next code of the person's app, and their recovery codes."""
    sign_in(client)
    app = pyotp.TOTP(client.get("/settings/two-step/").context["offer"]["secret"])
    made = client.post("/settings/two-step/", {"code": app.now(), "password": PASSWORD})
    client.logout()
    return app.at(time.time() + 30), made.context["codes"].split()


def test_guessing_is_throttled_without_shutting_out_other_addresses(client, user):
    assert {sign_in(client, "guess").status_code for _ in range(10)} == {200}

    refused = sign_in(client)

    assert (refused.status_code, is_in(client)) == (429, False)
    assert 0 < int(refused["Retry-After"]) <= 900
    assert sign_in(client, REMOTE_ADDR="127.0.0.2").status_code == 302
    actions = list(AuditEvent.objects.order_by("id").values_list("action", flat=True))
    assert actions[-11:] == ["fail_sign_in"] * 10 + ["sign_in"]


def test_signing_in_leads_to_no_other_site(client, user):
    assert sign_in(client, then="//example.com/").url == "/"
    assert sign_in(client, then="/keys/").url == "/keys/"


@pytest.mark.parametrize("recovering", [False, True])
def test_the_second_step_takes_each_code_once(client, two_step, recovering):
    code = two_step[1][0] if recovering else two_step[0]
    for works in (True, False):
        assert sign_in(client).url == "/login/code/"
        assert not is_in(client)
        client.post("/login/code/", {"code": code})
        assert is_in(client) is works
        client.logout()


def test_guessing_codes_is_throttled(client, two_step):
    sign_in(client)
    for _ in range(5):
        client.post("/login/code/", {"code": "guess"})

    assert client.post("/login/code/", {"code": two_step[0]}).status_code == 429


def test_turning_the_second_step_off_takes_the_password(client, user, two_step):
    client.force_login(user)
    for password, stays in (("guess", True), (PASSWORD, False)):
        form = {"code": two_step[0], "password": password, "turn_off": ""}
        client.post("/settings/two-step/", form)
        user.refresh_from_db()
        assert bool(user.totp_secret) is stays


def test_changing_the_password_allows_no_more_guesses_than_signing_in(client, user):
    sign_in(client)
    new = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    for _ in range(10):
        client.post("/settings/", {"old_password": "guess", **new})

    assert "too many tries" in client.post("/settings/", {"old_password": PASSWORD, **new}).text


def test_the_default_rate_limit_lets_a_burst_of_thousands_through():
    credential_id, allowed = uuid4(), 0

    with suppress(RateLimited):
        while allowed < 100_000:
            count_call(credential_id)
            allowed += 1

    assert 20_000 <= allowed < 100_000


def test_each_key_has_its_own_rate_limit(client, user, settings):
    settings.CALLS_PER_MINUTE = "2"
    grant = member_grant(user.memberships.get())
    busy, calm = (create_key(grant, "Key", ["read"])[1] for _ in range(2))

    answers = [
        client.post(
            "/api/v1/get_account", {}, "application/json", HTTP_AUTHORIZATION=f"Bearer {key}"
        )
        for key in (busy, busy, busy, calm)
    ]

    assert [answer.status_code for answer in answers] == [200, 200, 429, 200]
    assert 0 < int(answers[2]["Retry-After"]) <= 30
