"""What is left to set up after using a template, with a password asked for in place."""

from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from connectors import catalog
from connectors.kind import Secret
from connectors.models import Connector
from connectors.operations.owner import confirm_connector
from onboarding.gallery.needs import Needs
from onboarding.gallery.template import template_named
from routines.automation.access import automation_of
from routines.definitions import ROUTINE
from sayso.accounts.grants import Grant
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject


@dataclass(frozen=True)
class SignIn:
    row: Connector
    secrets: list[Secret]
    addresses: list[str]
    guide: str


@page(*BUILDERS)
def set_up(request: HttpRequest, grant: Grant, template_id: str, slug: str) -> HttpResponse:
    template, routine = template_named(template_id), access_subject(grant, ROUTINE, slug)
    if request.method == "POST":
        _connect(request, grant)
        return redirect(request.path)
    used = [ref.partition(":")[2] for ref in routine.latest.uses if ref.startswith("connector:")]
    used += [each.draft.get("source") for each in automation_of(routine)]
    connectors = Connector.of(grant).filter(slug__in=used).order_by("slug")
    needs = Needs(grant).after_use(template, connectors)
    sign_ins = {row.path: _sign_in(row) for row in connectors if grant.is_owner}
    context = {
        "template": template,
        "routine": routine,
        "steps": [(need, sign_ins.get(need.path)) for need in needs],
        "is_ready": all(need.ready for need in needs),
    }
    return render(request, "onboarding/set_up.html", context)


def _connect(request: HttpRequest, grant: Grant) -> None:
    sent = request.POST
    secrets = {k.removeprefix("secret-"): sent[k] for k in sent if k.startswith("secret-")}
    seen = {"connector_id": sent.get("connector_id"), "fingerprint": sent.get("fingerprint", "-")}
    invoke(grant, confirm_connector, seen | {"secrets": secrets})
    messages.success(request, "It is connected.")


def _sign_in(row: Connector) -> SignIn | None:
    """Only where the tools are Sayso's own. Any others have to be read on the connector's page."""
    kind, entry = row.implementation, catalog.entry(row.catalog_id) if row.catalog_id else None
    settings = kind.Settings(**row.settings)
    is_usual = row.kind == "email" or (
        entry and settings == kind.Settings(**entry.settings | {"url": row.settings.get("url")})
    )
    secrets = [each for each in kind.secrets(settings) if each.required]
    if row.is_confirmed or not is_usual or not secrets:
        return None
    return SignIn(row, secrets, kind.addresses(settings), entry.guide if entry else "")
