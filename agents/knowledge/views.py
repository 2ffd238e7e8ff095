"""A knowledge source's page, its whole text, its editor, and search."""

from collections import Counter
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.knowledge import operations
from agents.knowledge.editions import passages_of, text_of
from agents.knowledge.embedding import embedding_model, name_of
from agents.knowledge.models import Edition
from agents.knowledge.sources import SOURCE, about_of, edition_of
from sayso.accounts.grants import Grant
from sayso.dashboard.files import attachment, sent_file
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.services.drafts import access_revision
from sayso.reviews.views.subjects import draft_saved, overtaken, subject_context
from sayso.runs.services import runs

_PASSAGES_PER_PAGE = 50
_LINES_PER_PAGE = 300
_LONGEST_EDITED = 500_000


class SourceForm(forms.Form):
    title = forms.CharField(max_length=200, required=False, help_text="What answers cite it as.")
    description = forms.CharField(
        max_length=2000, required=False, help_text="What an agent can find in it."
    )
    file = forms.FileField(
        required=False, help_text="Text, Markdown, PDF, DOCX, HTML, CSV or XLSX."
    )
    url = forms.CharField(label="Or a web address", required=False, help_text="Fetched on saving.")
    text = forms.CharField(label="Or its text", required=False, widget=forms.Textarea({"rows": 12}))

    def clean(self) -> None:
        """The editor opens with the present content, which anything newly given replaces."""
        given = [name for name in ("file", "url", "text") if self.cleaned_data.get(name)]
        changed = [name for name in given if self._is_new(name)]
        if len(chosen := changed or given) != 1:
            raise forms.ValidationError("Give one of a file, a web address and a text.")
        for name in set(given) - set(chosen):
            del self.cleaned_data[name]

    def _is_new(self, name: str) -> bool:
        value = self.cleaned_data[name]
        return name == "file" or value.replace("\r\n", "\n") != self.initial.get(name)


class NewSourceForm(SourceForm):
    source_id = forms.CharField(
        label="Name", help_text="How agents name it, such as handbook. It cannot be changed."
    )
    field_order = ["source_id"]


class SourceEditForm(SourceForm):
    base_revision = forms.IntegerField(widget=forms.HiddenInput)


@page(*BUILDERS)
def source(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, SOURCE, slug)
    context = subject_context(request, grant, subject)
    revision = context["revision"]
    edition = edition_of(grant.account.id, slug, revision.id)
    model, run_id = embedding_model(grant.account.id), edition.embedding_run
    context |= {
        "about": about_of(revision.id),
        "opening": "".join(row.text for row in passages_of(edition)[:5]),
        "model": model,
        "embedded": edition.embedded if model and name_of(model) == edition.embedding_model else 0,
        "embedding_run": run_id and runs(grant).filter(id=run_id).first(),
    }
    return render(request, "sources/source.html", context)


@page(*BUILDERS)
def contents(request: HttpRequest, grant: Grant, slug: str, number: int) -> HttpResponse:
    subject = access_subject(grant, SOURCE, slug)
    revision = access_revision(grant, subject, number)
    edition = edition_of(grant.account.id, slug, revision.id)
    live_id = subject.live_id if subject.live_id != revision.id else None
    context: dict[str, Any] = {"subject": subject, "revision": revision, "differs": bool(live_id)}
    if live_id and "changes" in request.GET:
        lines = _changes(edition_of(grant.account.id, slug, live_id), edition)
        context["changes"] = True
        context["page"] = Paginator(lines, _LINES_PER_PAGE).get_page(request.GET.get("page"))
    else:
        pages = Paginator(passages_of(edition), _PASSAGES_PER_PAGE)
        context["page"] = shown = pages.get_page(request.GET.get("page"))
        context["text"] = "".join(row.text for row in shown)
    return render(request, "sources/contents.html", context)


def _changes(before: Edition, after: Edition) -> list[tuple[str, str]]:
    """Lines that are gone, then lines that are new. A true diff of long texts takes too long."""
    old, new = (Counter("".join(text_of(each)).splitlines()) for each in (before, after))
    sides = (("removed", old - new), ("added", new - old))
    return [(kind, line) for kind, lines in sides for line in lines.elements() if line.strip()]


@page(*BUILDERS)
def search(request: HttpRequest, grant: Grant) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    found = invoke(grant, operations.search_knowledge, {"query": query}).items if query else None
    return render(request, "sources/search.html", {"found": found})


@page(*BUILDERS)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = NewSourceForm(posted(request), request.FILES or None)
    if form.is_valid() and (
        saved := submit(form, grant, operations.create_knowledge_source, **sent_file(request))
    ):
        return redirect("source", saved.source_id)
    return render(request, "sources/editor.html", {"form": form})


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, SOURCE, slug)
    draft = subject.latest
    initial = about_of(draft.id) | {"base_revision": draft.number}
    if "url" not in initial and initial["characters"] <= _LONGEST_EDITED:
        initial["text"] = "".join(text_of(edition_of(grant.account.id, slug, draft.id)))
    form = SourceEditForm(posted(request), request.FILES or None, initial=initial)
    theirs = overtaken(form, subject) if form.is_valid() else None
    fixed = {"source_id": slug, **sent_file(request)}
    if saved := submit(form, grant, operations.update_knowledge_source, **fixed):
        return draft_saved(request, subject, saved.revision)
    context = {"form": form, "subject": subject, "theirs": theirs}
    return render(request, "sources/editor.html", context)


@page(*BUILDERS)
def export(request: HttpRequest, grant: Grant, slug: str, number: int) -> HttpResponse:
    wanted = {"source_id": slug, "revision": number}
    return attachment(invoke(grant, operations.export_knowledge_source, wanted))
