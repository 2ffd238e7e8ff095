import re

import pytest
from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.test import Client

from sayso.dashboard.csp import allow_form_action
from sayso.dashboard.formats import STATUS_LOOKS
from sayso.dashboard.forms import problems_shown_on
from sayso.dashboard.navigation import NAVIGATION
from sayso.errors import Invalid, Problem
from tests.dashboard.sample_site import Document

pytestmark = [pytest.mark.urls("tests.dashboard.sample_site"), pytest.mark.django_db]


def test_a_visitor_is_sent_to_sign_in_and_back(client):
    assert client.get("/keys/").url == "/login/?next=/keys/"


@pytest.mark.parametrize("url", ["/keys/", "/keys/new/"])
def test_a_builder_is_neither_offered_nor_served_an_owners_page(as_builder, url):
    response = as_builder.get(url)

    assert response.status_code == 403
    assert "This is for owners" in response.text
    assert f'href="{url}"' not in as_builder.get("/settings/").text


def test_the_sidebar_marks_the_section_of_the_page(as_owner):
    def marked(path):
        return re.findall(r'href="(\S+)" aria-current', as_owner.get(path).text)

    assert marked("/keys/new/") == ["/settings/", "/keys/"]
    assert marked("/skills/") == ["/agents/", "/skills/"]
    assert marked("/skills/-/new/") == ["/agents/"]


def test_times_are_in_the_accounts_zone(as_owner):
    assert ">1 Jul 2020, 15:00<" in as_owner.get("/sample/noon/").text


def test_a_refused_button_returns_to_its_page_with_the_reason(as_owner):
    came_from = {"Referer": "http://testserver/keys/"}

    response = as_owner.post("/sample/stale/", headers=came_from, follow=True)

    assert response.request["PATH_INFO"] == "/keys/"
    assert "Somebody else got there first." in response.text


def test_a_refusal_never_redirects_to_another_site(as_owner):
    response = as_owner.post("/sample/stale/", headers={"Referer": "https://example.com/"})

    assert response.status_code == 409


def test_an_operations_problem_is_shown_beside_its_field_with_the_text_kept(as_owner):
    html = as_owner.post("/sample/free_text/", {"name": "<b>New</b>", "timezone": "Mars"}).text

    assert re.search(r'id="id_timezone_error".*Mars.* is not a time zone', html)
    assert 'value="&lt;b&gt;New&lt;/b&gt;"' in html


def test_an_unknown_address_gets_a_styled_page(client):
    response = client.get("/nowhere/")

    assert response.status_code == 404
    assert "There is nothing here" in response.text


def test_a_crash_gets_a_page_with_no_internal_detail(as_owner):
    as_owner.raise_request_exception = False

    response = as_owner.get("/sample/broken/")

    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "an internal detail" not in response.text


def test_a_form_without_its_token_is_refused_with_advice():
    response = Client(enforce_csrf_checks=True).post("/login/")

    assert response.status_code == 403
    assert "reload the page" in response.text


def test_pages_allow_no_inline_code(client):
    policy = client.get("/login/")["Content-Security-Policy"]

    assert policy.startswith("default-src 'self';")
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("url", "source"),
    [
        ("http://127.0.0.1:4000/back?x=1", "http://127.0.0.1:4000"),
        ("https://example.com; script-src */", "https://example.com%3B%20script-src%20%2A"),
    ],
)
def test_a_view_widens_form_action_by_one_origin_only(url, source):
    policy = allow_form_action(HttpResponse(), url)["Content-Security-Policy"]

    assert policy.endswith(f"; form-action 'self' {source}")


def test_every_icon_that_is_named_is_in_the_sprite():
    sprite = (settings.RESOURCES / "static/icons/lucide.svg").read_text()
    named = {entry.icon for entry in NAVIGATION} | {icon for _, icon in STATUS_LOOKS.values()}
    for template in (settings.RESOURCES / "templates").rglob("*.html"):
        named.update(re.findall(r'(?:<c-icon name| icon)="([\w-]+)"', template.read_text()))

    assert named - set(re.findall(r'<symbol id="([\w-]+)"', sprite)) == set()


def test_a_problem_within_a_document_goes_to_the_document_whatever_its_path():
    form = Document({"yaml": "name: Two Words"})
    form.fields["name"] = forms.CharField(required=False)

    with problems_shown_on(form, "yaml"):
        raise Invalid("Not valid.", [Problem("name", "Use a slug.", line=1)])

    assert form.errors["yaml"] == ["name (line 1): Use a slug."]
    assert "name" not in form.errors
