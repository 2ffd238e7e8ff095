import pytest
from playwright.async_api import expect

from connectors import catalog
from connectors.kind import CONNECTOR_KINDS, connector_kind
from connectors.views.forms import SettingsForm
from tests.support.browser import page, sign_in  # noqa: F401


async def test_an_owner_adds_connects_and_reconfirms_a_server(page, sayso, owner, server):  # noqa: F811
    server.required_headers = {"Authorization": "Bearer s3cret-value"}
    await sign_in(page, sayso.url, owner.email, owner.password)
    await page.get_by_role("link", name="Connectors").click()
    await page.get_by_role("link", name="Add a connector").click()
    await page.get_by_role("link", name="MCP server").click()
    await page.get_by_label("Name", exact=True).fill("shop")
    await page.get_by_label("Address").fill(server.url)
    await page.get_by_role("button", name="Save").click()
    await page.get_by_label("Bearer token").fill("s3cret-value")
    await page.get_by_role("button", name="Save and check").click()
    await page.get_by_label("Effect of send").select_option("message")
    await page.get_by_role("button", name="Confirm").click()
    await expect(page.get_by_text("Connected", exact=True)).to_be_visible()

    server.tools["send"]["description"] = "Send <b>two</b> messages."
    await page.get_by_role("button", name="Check it", exact=True).click()

    await expect(page.get_by_role("table", name="Changes")).to_contain_text("Send <b>two</b>")
    await expect(page.get_by_label("Effect of send")).to_have_value("message")
    assert "s3cret-value" not in await page.content()


@pytest.mark.parametrize("action", ["secrets", "confirm"])
def test_a_form_is_refused_if_the_address_changed_behind_it(owner, key, server, action):
    seen = key.call("create_connector", connector_id="shop", kind="mcp", url=server.url)
    key.call("update_connector", connector_id="shop", url=f"{server.url}?other")
    form = {"fingerprint": seen["fingerprint"], "secret-token": "s3cret-value"}

    assert owner.http.post(f"/connectors/shop/{action}/", data=form).status_code == 409
    assert server.headers == []


def test_a_builder_can_look_but_not_connect_and_others_cannot_look(sayso, owner, shop):
    builder, operator = (sayso.new_member(owner, role) for role in ("builder", "operator"))

    assert "Only an owner can confirm" in builder.http.get("/connectors/shop/").text
    for action in ("secrets", "confirm", "disconnect", "delete"):
        assert builder.http.post(f"/connectors/shop/{action}/").status_code == 403
    assert operator.http.get("/connectors/shop/").status_code == 403
    assert sayso.new_owner().http.get("/connectors/shop/").status_code == 404


def test_a_wrong_setting_is_shown_beside_what_was_typed(owner):
    form = {"connector_id": "shop", "url": "ftp://example.com", "auth": "auto"}

    shown = owner.http.post("/connectors/new/?kind=mcp", data=form).text

    assert 'id="id_url_error"' in shown
    assert 'value="ftp://example.com"' in shown


@pytest.mark.parametrize("entry", catalog.entries(), ids=lambda entry: entry.id)
def test_a_catalog_entrys_settings_come_through_their_form_unchanged(owner, entry):
    asked = dict.fromkeys(entry.asks, "owner@example.com")
    owner.http.post(f"/connectors/new/?catalog={entry.id}", data={"connector_id": "it", **asked})
    before = owner.call("get_connector", connector_id="it")
    form = SettingsForm(None, connector_kind(entry.kind), before["settings"])
    shown = {field.name: field.value() for field in form if field.value() not in (None, False)}

    saved = owner.http.post("/connectors/it/settings/", data=shown, follow_redirects=True)

    assert (saved.url.path, saved.status_code) == ("/connectors/it/", 200)
    assert owner.call("get_connector", connector_id="it")["settings"] == before["settings"]


def test_every_kind_and_catalog_entry_has_a_form(owner):
    queries = [f"kind={kind}" for kind in CONNECTOR_KINDS]
    for query in queries + [f"catalog={entry.id}" for entry in catalog.entries()]:
        assert 'name="connector_id"' in owner.http.get(f"/connectors/new/?{query}").text


def test_a_mail_server_is_entered_as_plain_fields_and_may_be_left_out(owner):
    form = {"connector_id": "mail", "address": "shop@example.com", "imap.port": 993}
    form |= {"smtp.host": "127.0.0.1", "smtp.port": 2525, "smtp.security": "tls"}

    owner.http.post("/connectors/new/?kind=email", data=form)

    saved = owner.call("get_connector", connector_id="mail")["settings"]
    assert saved["smtp"] == {"host": "127.0.0.1", "port": 2525, "security": "tls"}
    assert saved.get("imap") is None
    assert 'value="2525"' in owner.http.get("/connectors/mail/settings/").text
