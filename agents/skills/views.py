"""A skill's page, its files, and its editor."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from agents.skills import operations
from agents.skills.bundles import SKILL, as_text, file_of, listing_of
from agents.skills.format import SKILL_MD, read_skill_md
from sayso.accounts.grants import Grant
from sayso.dashboard.files import attachment, sent_file
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.navigation import BUILDERS
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke
from sayso.reviews.access import access_subject
from sayso.reviews.services.drafts import access_revision
from sayso.reviews.views.subjects import draft_saved, overtaken, subject_context

_LONGEST_HIGHLIGHTED = 100_000


class NewSkillForm(forms.Form):
    skill_id = forms.CharField(
        label="Name", help_text="Such as refund-rules. It cannot be changed."
    )
    description = forms.CharField(
        max_length=1024, help_text="What it does and when to use it. An agent always sees this."
    )
    instructions = forms.CharField(
        strip=False,
        widget=forms.Textarea({"rows": 12}),
        help_text="In Markdown. An agent loads them when it needs them.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(label="Zip archive", help_text=f"Of a folder with a {SKILL_MD}.")
    base_revision = forms.IntegerField(widget=forms.HiddenInput, required=False)


class FileForm(forms.Form):
    path = forms.CharField(help_text="Such as scripts/count.py or references/terms.md.")
    text = forms.CharField(strip=False, widget=forms.Textarea({"rows": 20, "class": "mono"}))
    base_revision = forms.IntegerField(widget=forms.HiddenInput)


@page(*BUILDERS)
def skill(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, SKILL, slug)
    context = subject_context(request, grant, subject)
    revision = context["revision"]
    context |= {
        "skill_md": read_skill_md(as_text(file_of(revision.id, SKILL_MD))),
        "files": listing_of(revision.id).items(),
        "form": ImportForm(initial={"base_revision": subject.latest.number}),
    }
    return render(request, "skills/skill.html", context)


@page(*BUILDERS)
def contents(request: HttpRequest, grant: Grant, slug: str, number: int) -> HttpResponse:
    subject = access_subject(grant, SKILL, slug)
    revision, path = access_revision(grant, subject, number), request.GET.get("path", SKILL_MD)
    text, listing = as_text(file_of(revision.id, path)), listing_of(revision.id)
    live = listing_of(subject.live_id) if subject.live_id else listing
    is_code = path.endswith(".py") and len(text or "") < _LONGEST_HIGHLIGHTED
    context = {
        "subject": subject,
        "revision": revision,
        "files": listing.items(),
        "changed": [name for name, listed in listing.items() if live.get(name) != listed],
        "path": path,
        "text": text,
        "language": "python" if is_code else "text",
    }
    return render(request, "skills/contents.html", context)


@page(*BUILDERS)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = NewSkillForm(posted(request))
    if saved := submit(form, grant, operations.create_skill):
        return redirect("skill", saved.skill_id)
    return render(request, "skills/form.html", {"form": form, "title": "New skill"})


@page(*BUILDERS)
def import_skill(request: HttpRequest, grant: Grant) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid() and (
        saved := submit(form, grant, operations.import_skill, **sent_file(request))
    ):
        return draft_saved(request, access_subject(grant, SKILL, saved.skill_id), saved.revision)
    return render(request, "skills/form.html", {"form": form, "title": "Import a skill"})


@page(*BUILDERS)
def edit(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject, path = access_subject(grant, SKILL, slug), request.GET.get("path", "")
    draft = subject.latest
    text = as_text(file_of(draft.id, path)) if path else ""
    form = FileForm(
        posted(request), initial={"path": path, "text": text, "base_revision": draft.number}
    )
    context: dict[str, Any] = {"form": form, "subject": subject, "path": path}
    if form.is_valid():
        typed = form.cleaned_data["text"].replace("\r\n", "\n")
        keep = [name for name in listing_of(draft.id) if name != path]
        change = {"skill_id": slug, "keep": keep, "files": {form.cleaned_data["path"]: typed}}
        if theirs := overtaken(form, subject):
            context |= {"theirs": theirs, "their_text": text}
        elif saved := submit(form, grant, operations.update_skill, **change):
            return draft_saved(request, subject, saved.revision)
    return render(request, "skills/editor.html", context)


@require_POST
@page(*BUILDERS)
def remove_file(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    subject = access_subject(grant, SKILL, slug)
    keep = [name for name in listing_of(subject.latest.id) if name != request.GET.get("path")]
    change = {"skill_id": slug, "base_revision": subject.latest.number, "keep": keep}
    return draft_saved(request, subject, invoke(grant, operations.update_skill, change).revision)


@page(*BUILDERS)
def export(request: HttpRequest, grant: Grant, slug: str, number: int) -> HttpResponse:
    wanted = {"skill_id": slug, "revision": number}
    return attachment(invoke(grant, operations.export_skill, wanted))
