"""The pages of an agent's folder, and an agent's export and import."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.config import AGENT, config_of
from agents.memory import operations
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.files import attachment, sent_file
from sayso.dashboard.forms import asked_for, posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.views.subjects import draft_saved


class FileForm(forms.Form):
    path = forms.CharField(help_text="Such as notes/preferences.md or documents/style.md.")
    text = forms.CharField(strip=False, widget=forms.Textarea({"rows": 18, "class": "mono"}))
    base_version = forms.IntegerField(widget=forms.HiddenInput, initial=0)


class ImportForm(forms.Form):
    file = forms.FileField(label="Zip archive", help_text="Of a folder with config.json.")
    agent_id = forms.CharField(
        label="Name", required=False, help_text="In place of the one in config.json."
    )


@page(Role.OWNER)
def folder(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, AGENT, slug)
    query = asked_for(request) | {"agent_id": slug}
    context = {
        "subject": subject,
        "is_on": config_of(subject.live_id or subject.latest.id).memory,
        "files": invoke(grant, operations.list_agent_files, query),
    }
    return render(request, "memory/folder.html", context)


@page(Role.OWNER)
def file(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject, where = access_subject(grant, AGENT, slug), _where(request, slug)
    form, held = FileForm(posted(request)), None
    if path := request.GET.get("path"):
        held = invoke(grant, operations.get_agent_file, where | {"path": path})
        form.initial = {"path": held.path, "text": held.text, "base_version": held.version}
        form.fields["path"].disabled = True
    if saved := submit(form, grant, operations.save_agent_file, **where):
        messages.success(request, f"{saved.path} is saved.")
        return redirect("agent_folder", slug)
    return render(request, "memory/file.html", {"subject": subject, "form": form, "file": held})


@require_POST
@page(Role.OWNER)
def delete_file(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    path = request.GET.get("path", "")
    invoke(grant, operations.delete_agent_file, _where(request, slug) | {"path": path})
    messages.success(request, f"{path} is removed.")
    return redirect("agent_folder", slug)


@require_POST
@page(Role.OWNER)
def clear(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    invoke(grant, operations.clear_agent_memory, {"agent_id": slug, "all_clients": True})
    messages.success(request, "Its folder and its memory of clients are empty.")
    return redirect("agent_folder", slug)


@page(*BUILDERS)
def export(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    return attachment(invoke(grant, operations.export_agent, {"agent_id": slug}))


@page(*BUILDERS)
def import_agent(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid() and (
        saved := submit(form, grant, operations.import_agent, **sent_file(request))
    ):
        return draft_saved(request, access_subject(grant, AGENT, saved.agent_id), saved.revision)
    return render(request, "memory/import.html", {"form": form})


def _where(request: HttpRequest, slug: str) -> dict[str, str]:
    return {"agent_id": slug, "client_id": request.GET.get("client", "")}
