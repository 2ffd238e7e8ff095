"""Importing a file of clients, and downloading them all."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args
from uuid import UUID, uuid4

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from sales.importing.columns import Target
from sales.importing.reading import Unmatched
from sales.operations.transfer import export_clients, get_client_import, import_clients
from sales.views.clients import sales_page
from sayso.accounts.grants import Grant
from sayso.dashboard.tables import csv_response
from sayso.errors import Invalid, NotFound, SaysoError, TooLarge
from sayso.registry.invoke import invoke
from sayso.spreadsheets import write_pages

_LARGEST_FILE = 24 * 2**20
_COLUMN = "column:"
_LABELS = {"field": "Custom field", "text": "Custom field, as written", "skip": "Do not import"}


@sales_page
def import_file(request: HttpRequest, grant: Grant) -> HttpResponse:
    """The file stays in the browser, which sends it for each preview and for the import."""
    if request.method != "POST":
        return render(request, "sales/import.html")
    context: dict[str, Any] = {"import_id": uuid4(), "sent": request.POST}
    try:
        result = context["result"] = invoke(grant, import_clients, _import_request(request))
        context["columns"] = list(result.columns.items())
        context["sample"] = [row | {"fields": row["fields"].items()} for row in result.sample]
    except SaysoError as refusal:
        context |= {"refusal": refusal, "asks": [problem.path for problem in refusal.problems]}
        context["columns"] = list(_chosen_columns(request).items())
        if isinstance(refusal, Unmatched):
            context["columns"] = list(refusal.columns.items())
    context["targets"] = [
        (target, _LABELS.get(target, target.replace("_", " ").capitalize()))
        for target in get_args(Target)
    ]
    return render(request, "sales/_import_result.html", context)


def _import_request(request: HttpRequest) -> dict[str, Any]:
    if (file := request.FILES.get("file")) is None:
        raise Invalid("Choose a file.")
    if (file.size or 0) > _LARGEST_FILE:
        raise TooLarge(f"The file is larger than the limit of {_LARGEST_FILE >> 20} MB. Split it.")
    return {
        name: request.POST.get(name) or None for name in ("date_order", "sheet", "import_id")
    } | {
        "filename": file.name,
        "content_base64": b64encode(file.read()).decode(),
        "preview": "confirmed" not in request.POST,
        "start_automation": "start_automation" in request.POST,
        "columns": _chosen_columns(request),
    }


def _chosen_columns(request: HttpRequest) -> dict[str, Any]:
    sent = request.POST.dict().items()
    return {name.removeprefix(_COLUMN): value for name, value in sent if name.startswith(_COLUMN)}


@sales_page
def progress(request: HttpRequest, grant: Grant, import_id: UUID) -> HttpResponse:
    context: dict[str, Any] = {"import_id": import_id}
    with suppress(NotFound):
        context["progress"] = invoke(grant, get_client_import, {"import_id": import_id})
    return render(request, "sales/_import_progress.html", context)


@sales_page
def export(request: HttpRequest, grant: Grant) -> HttpResponse:
    def pages(cursor: str | None = None) -> Iterator[dict[str, Any]]:
        while True:
            yield vars(page := invoke(grant, export_clients, {"cursor": cursor}))
            if (cursor := page.next_cursor) is None:
                return

    response = csv_response("clients.csv")
    write_pages(pages(), response)
    return response
