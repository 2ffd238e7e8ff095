"""A connector's page, and what its buttons do."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from connectors import catalog
from connectors.kind import AUTHORIZED
from connectors.models import Connector
from connectors.operations.owner import (
    confirm_connector,
    disconnect_connector,
    set_connector_secrets,
)
from connectors.operations.setup import delete_connector, probe_connector, update_connector
from connectors.services import authorizing
from connectors.services.setup import access_connector
from connectors.tools import Effect
from connectors.views.changes import changes
from connectors.views.forms import SecretsForm
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import Conflict
from sayso.outbound.secrets import UnreadableSecret
from sayso.registry.invoke import invoke
from sayso.reviews.models import reference
from sayso.reviews.views.subjects import users_of
from sayso.yaml_text import as_yaml

_LONGEST_SETTING = 600
_EFFECTS = {
    Effect.READ: "Only reads",
    Effect.WRITE: "Changes data",
    Effect.MESSAGE: "Sends a message",
    Effect.CALL: "Makes a call",
    Effect.PUBLISH: "Publishes",
    Effect.DELETE: "Deletes",
}


def _brief(setting: object) -> object:
    """One can be a whole API document."""
    return setting if len(str(setting)) <= _LONGEST_SETTING else "See the exact text."


@page(*BUILDERS)
def connector(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    row = access_connector(grant, connector_id)
    kind = row.implementation
    try:
        stored = set(row.link(row.settings).secrets)
    except UnreadableSecret as unreadable:
        messages.error(request, unreadable.message)
        stored = set()
    context = {
        "row": row,
        "entry": catalog.entry(row.catalog_id) if row.catalog_id else None,
        "addresses": row.addresses(row.settings),
        "live_addresses": row.is_confirmed and row.addresses(row.live_settings),
        "settings": as_yaml(row.settings),
        "brief_settings": as_yaml({name: _brief(each) for name, each in row.settings.items()}),
        "live_settings": as_yaml(row.live_settings) if row.is_confirmed else "",
        "secrets_form": SecretsForm(kind.secrets(kind.Settings(**row.settings)), stored),
        "authorize_url": row.can_authorize and authorizing.url_for_owner(row),
        "is_authorized": AUTHORIZED in stored,
        "tools": changes(row, "tools"),
        "events": changes(row, "events"),
        "effects": _EFFECTS,
        "users": users_of(grant, reference("connector", row.slug)),
    }
    return render(request, "connectors/connector.html", context)


@require_POST
@page(Role.OWNER)
def save_secrets(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    given = {"secrets": _prefixed(request, "secret-"), **_as_seen(request, connector_id)}
    invoke(grant, set_connector_secrets, given)
    messages.success(request, "The secrets are stored.")
    return _probed(request, grant, connector_id)


@require_POST
@page(*BUILDERS)
def probe(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    return _probed(request, grant, connector_id)


@require_POST
@page(Role.OWNER)
def confirm(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    given = {"effects": _prefixed(request, "effect-"), **_as_seen(request, connector_id)}
    invoke(grant, confirm_connector, given)
    messages.success(request, "It is confirmed. Runs can use these tools.")
    return redirect("connector", connector_id)


@require_POST
@page(*BUILDERS)
def discard_change(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    live = access_connector(grant, connector_id).live_settings
    invoke(grant, update_connector, {"connector_id": connector_id, "settings": live})
    return redirect("connector", connector_id)


@require_POST
@page(Role.OWNER)
def disconnect(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    invoke(grant, disconnect_connector, {"connector_id": connector_id})
    messages.success(request, "It is disconnected, and its secrets are forgotten.")
    return redirect("connector", connector_id)


@require_POST
@page(*BUILDERS)
def delete(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    invoke(grant, delete_connector, {"connector_id": connector_id})
    messages.success(request, f"The connector “{connector_id}” is deleted.")
    return redirect("connectors")


@page(Role.OWNER)
def authorize(
    request: HttpRequest, grant: Grant, connector_id: str, destination: str
) -> HttpResponse:
    row = access_connector(grant, connector_id)
    try:
        return redirect(authorizing.start(row, destination, request.session.session_key or ""))
    except Conflict as refusal:
        return _back_with(request, row, refusal)


@page(Role.OWNER)
def authorized(request: HttpRequest, grant: Grant, connector_id: str, issuer: str) -> HttpResponse:
    row = access_connector(grant, connector_id)
    callback_url = settings.PUBLIC_URL + request.get_full_path()
    try:
        authorizing.finish(grant, row, request.session.session_key or "", callback_url)
    except Conflict as refusal:
        return _back_with(request, row, refusal)
    messages.success(request, "It is authorized.")
    return _probed(request, grant, connector_id)


def _probed(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    try:
        found = invoke(grant, probe_connector, {"connector_id": connector_id})
        messages.success(request, f"It answered. Tools: {len(found.tools)}.")
    except Conflict as refusal:
        messages.error(request, refusal.message)
    return redirect("connector", connector_id)


def _back_with(request: HttpRequest, row: Connector, refusal: Conflict) -> HttpResponse:
    messages.error(request, refusal.message)
    return redirect(row.path)


def _as_seen(request: HttpRequest, connector_id: str) -> dict[str, str]:
    return {"connector_id": connector_id, "fingerprint": request.POST.get("fingerprint") or "none"}


def _prefixed(request: HttpRequest, prefix: str) -> dict[str, object]:
    fields = request.POST.items()
    return {name[len(prefix) :]: v for name, v in fields if name.startswith(prefix) and v}
