"""The list of connectors, and the forms that add or change one."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from connectors import catalog
from connectors.kind import CONNECTOR_KINDS, connector_kind
from connectors.operations.setup import create_connector, list_connectors, update_connector
from connectors.services.setup import access_connector
from connectors.views.forms import SettingsForm
from sayso.accounts.grants import Grant
from sayso.dashboard.forms import asked_for, posted
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.errors import SaysoError
from sayso.registry.invoke import invoke
from sayso.registry.operation import Operation


@page(*BUILDERS)
def connectors(request: HttpRequest, grant: Grant) -> HttpResponse:
    listed = invoke(grant, list_connectors, asked_for(request))
    return render(request, "connectors/list.html", {"connectors": listed, "kinds": _kinds()})


@page(*BUILDERS)
def new_connector(request: HttpRequest, grant: Grant) -> HttpResponse:
    data, entry = posted(request), None
    if catalog_id := request.GET.get("catalog"):
        entry = catalog.entry(catalog_id)
        title, fixed = entry.title, {"catalog_id": entry.id}
        form = SettingsForm(
            data, connector_kind(entry.kind), {"connector_id": entry.id}, entry.asks
        )
    elif (name := request.GET.get("kind", "")) in CONNECTOR_KINDS:
        title, fixed = connector_kind(name).title, {"kind": name}
        form = SettingsForm(data, connector_kind(name), {})
    else:
        choices = {"entries": catalog.entries(), "kinds": _kinds()}
        return render(request, "connectors/choose.html", choices)
    context = {"form": form, "title": f"Add a connector: {title}", "entry": entry}
    return _saved(form, grant, create_connector, fixed) or render(
        request, "connectors/settings.html", context
    )


@page(*BUILDERS)
def edit_connector(request: HttpRequest, grant: Grant, connector_id: str) -> HttpResponse:
    row = access_connector(grant, connector_id)
    form = SettingsForm(posted(request), row.implementation, row.settings)
    del form.fields["connector_id"]
    context = {"form": form, "title": f"Settings of {row.slug}", "row": row}
    return _saved(form, grant, update_connector, {"connector_id": row.slug}) or render(
        request, "connectors/settings.html", context
    )


def _kinds() -> dict[str, str]:
    return {name: connector_kind(name).title for name in CONNECTOR_KINDS}


def _saved(
    form: SettingsForm, grant: Grant, operation: Operation[Any], fixed: dict[str, str]
) -> HttpResponse | None:
    if not form.is_valid():
        return None
    payload = {"connector_id": form.cleaned_data.get("connector_id"), "settings": form.settings}
    try:
        return redirect("connector", invoke(grant, operation, payload | fixed).connector_id)
    except SaysoError as error:
        form.show(error)
        return None
