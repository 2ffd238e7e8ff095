"""The list of clients, and one client's page."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from sales.operations import clients as operations
from sales.operations.erasing import erase_client
from sales.services import stages
from sales.views.forms import ClientForm, NoteForm
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import posted, problems_shown_on, submit
from sayso.dashboard.pages import page
from sayso.dashboard.tables import cell_text
from sayso.registry.invoke import invoke

sales_page = page(Role.OWNER, Role.OPERATOR)
_FILTERS = ("query", "stage", "tag", "inactive_days")


def stage_names(grant: Grant) -> list[str]:
    return list(stages.in_order(grant).values_list("name", flat=True))


@sales_page
def clients(request: HttpRequest, grant: Grant) -> HttpResponse:
    filters = {name: value for name in _FILTERS if (value := request.GET.get(name))}
    if "unstaged" in request.GET:
        filters["stage"] = ""
    listed = invoke(grant, operations.list_clients, filters | {"cursor": request.GET.get("cursor")})
    context = {"clients": listed, "filters": filters, "stages": stage_names(grant)}
    return render(request, "sales/clients.html", context | {"periods": ["7", "30", "90", "365"]})


@sales_page
def client(request: HttpRequest, grant: Grant, client_id: UUID) -> HttpResponse:
    shown = invoke(grant, operations.get_client, {"client_id": client_id})
    form = NoteForm(posted(request))
    if submit(form, grant, operations.add_client_note, client_id=client_id):
        return redirect("client", client_id)
    query = {"client_id": client_id, "cursor": request.GET.get("cursor")}
    context = {
        "client": shown,
        "fields": [(name, cell_text(value)) for name, value in shown.fields.items()],
        "timeline": invoke(grant, operations.get_client_timeline, query),
        "stages": stage_names(grant),
        "form": form,
    }
    return render(request, "sales/client.html", context)


@sales_page
def edit_client(request: HttpRequest, grant: Grant, client_id: UUID | None = None) -> HttpResponse:
    shown = invoke(grant, operations.get_client, {"client_id": client_id}) if client_id else None
    form = ClientForm(posted(request), shown, stage_names(grant))
    if form.is_valid():
        with problems_shown_on(form):
            saved = invoke(grant, operations.upsert_client, form.changes() | {"id": client_id})
            if not (client_id or saved.created):
                messages.info(request, "This client existed already, and has been updated.")
            return redirect("client", saved.id)
    others = []
    if form.errors and (email := form.cleaned_data.get("email")):
        same = invoke(grant, operations.list_clients, {"email": email}).items
        others = [each for each in same if each.id != client_id]
    context = {"form": form, "client": shown, "others": others}
    return render(request, "sales/edit_client.html", context)


@require_POST
@sales_page
def erase(request: HttpRequest, grant: Grant, client_id: UUID) -> HttpResponse:
    invoke(grant, erase_client, {"client_id": client_id})
    messages.success(request, "The client is erased.")
    return redirect("clients")


@require_POST
@sales_page
def delete_note(request: HttpRequest, grant: Grant, note_id: UUID) -> HttpResponse:
    deleted = invoke(grant, operations.delete_client_note, {"note_id": note_id})
    return redirect("client", deleted.client_id)
