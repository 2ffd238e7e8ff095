"""The inbox: each entry with the action that resolves it."""

from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event
from pydantic_core import from_json

from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.pages import is_redraw, page
from sayso.dashboard.tables import Table, csv_download, table_of
from sayso.errors import NotFound
from sayso.inbox.models import InboxEntry
from sayso.inbox.operations.entries import dismiss_inbox_entry, pass_inbox_entry
from sayso.inbox.services.entries import PASSABLE, PROBLEMS, Kind, entries
from sayso.registry.invoke import invoke
from sayso.registry.paging import PageRequest, paginate
from sayso.runs.history import RunError
from sayso.runs.models import Question, Run
from sayso.runs.views.advice import Advice, advice_for
from sayso.runs.views.listing import run_rows
from sayso.runs.views.questions import AnswerForm, answer_in_words

_PAGE_SIZE = 25
_ROWS_SHOWN = 10
_LOOKS: dict[str, tuple[str, str, str]] = {
    Kind.REVIEW: ("Review", "clipboard-check", "accent"),
    Kind.QUESTION: ("Question", "message-square", "info"),
    Kind.RUN: ("Run", "circle-x", "danger"),
    Kind.LIMIT: ("Spending limit", "wallet", "warning"),
    Kind.NOTICE: ("Message", "bell", "neutral"),
    Kind.CONNECTOR: ("Connector", "unplug", "warning"),
    Kind.AUTOMATION: ("Automation", "calendar-clock", "warning"),
    Kind.CONVERSATION: ("Customer", "user", "info"),
    Kind.OUTBOX: ("Outbox", "send", "info"),
    Kind.CHANNEL: ("Notifications", "bell", "warning"),
}
_GROUPS: dict[str, tuple[str, tuple[str, ...]]] = {
    Kind.QUESTION: ("Questions", (Kind.QUESTION,)),
    Kind.REVIEW: ("Reviews", (Kind.REVIEW,)),
    "customer": ("Customers", (Kind.CONVERSATION, Kind.OUTBOX)),
    "problem": ("Problems", PROBLEMS),
    Kind.NOTICE: ("Messages", (Kind.NOTICE,)),
}
_OPEN_TO_OPERATORS = ("/runs/", "/questions/", "/conversations/", "/outbox/", "/clients/")


@dataclass
class Shown:
    entry: InboxEntry
    grant: Grant
    run: Run | None = None
    form: AnswerForm | None = None
    question: Question | None = None
    advice: Advice | None = None
    table: Table | None = None
    rows: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        look = _LOOKS.get(self.entry.kind, ("Notice", "triangle-alert", "warning"))
        self.label, self.icon, self.tone = look

    @property
    def title(self) -> str:
        """With a routine's title in place of its id."""
        if self.run and self.entry.kind == Kind.RUN and (title := vars(self.run)["title"]):
            return self.entry.title.replace(f'"{self.run.slug}"', f"“{title}”", 1)
        return self.entry.title

    @property
    def url(self) -> str:
        """Where it is dealt with, if this member may go there."""
        url = self.entry.url
        is_closed = self.grant.role == Role.OPERATOR and not url.startswith(_OPEN_TO_OPERATORS)
        return "" if is_closed else url

    @property
    def answer(self) -> str:
        return answer_in_words(self.question) if self.question else ""

    @property
    def can_dismiss(self) -> bool:
        waits_for_a_decision = self.entry.kind in (Kind.REVIEW, Kind.QUESTION)
        is_open = self.entry.resolved_at is None and not waits_for_a_decision
        is_theirs = self.grant.is_owner or self.entry.kind not in PROBLEMS
        return is_open and is_theirs and dismiss_inbox_entry.allows(self.grant)

    @property
    def can_pass(self) -> bool:
        is_open = self.entry.resolved_at is None and self.entry.kind in PASSABLE
        return is_open and self.grant.role == Role.OPERATOR


@page()
def inbox(request: HttpRequest, grant: Grant) -> HttpResponse:
    kind, resolved = request.GET.get("kind", ""), "resolved" in request.GET
    found = entries(grant).filter(resolved_at__isnull=not resolved)
    if kind:
        found = found.filter(kind__in=_GROUPS[kind][1] if kind in _GROUPS else [kind])
    # Questions are a queue: the run that has waited longest comes first.
    is_queue = kind == Kind.QUESTION and not resolved
    order = ("created_at", "id") if is_queue else ("-created_at", "-id")
    paging = PageRequest(cursor=request.GET.get("cursor"), limit=_PAGE_SIZE)
    listed = paginate(found, paging, lambda entry: entry, order)
    counts = dict(
        entries(grant).filter(resolved_at=None).values_list("kind").annotate(n=Count("*"))
    )
    groups = [
        (name, label, sum(counts.get(each, 0) for each in kinds))
        for name, (label, kinds) in _GROUPS.items()
    ]
    newest = found.aggregate(at=Max("created_at"))["at"]
    # An open page asks only for the counts, and for whether anything is new.
    shown = [] if is_redraw(request) else _shown(grant, listed.items)
    context = {
        "entries": shown,
        "next_cursor": listed.next_cursor,
        "kind": kind,
        "resolved": resolved,
        "open_count": sum(counts.values()),
        "groups": [group for group in groups if group[2] or group[0] == kind],
        "newest": newest.timestamp() if newest and not resolved else 0,
        "dismissible": [each.entry.id for each in shown if each.can_dismiss],
    }
    return render(request, "inbox/entries.html", context)


@require_POST
@page()
def dismiss(request: HttpRequest, grant: Grant, entry_id: UUID) -> HttpResponse:
    invoke(grant, dismiss_inbox_entry, {"entry_id": entry_id})
    if "HX-Request" in request.headers:
        return trigger_client_event(render(request, "inbox/_dismissed.html"), "sayso:changed")
    return redirect("inbox")


@require_POST
@page(Role.OPERATOR)
def pass_on(request: HttpRequest, grant: Grant, entry_id: UUID) -> HttpResponse:
    invoke(grant, pass_inbox_entry, {"entry_id": entry_id, "note": request.POST.get("note", "")})
    messages.success(request, "It is passed on, and waits for an owner.")
    return redirect("inbox")


@require_POST
@page(Role.OWNER, Role.OPERATOR)
def dismiss_several(request: HttpRequest, grant: Grant) -> HttpResponse:
    """Those that the page showed, so that none goes unseen."""
    for entry_id in request.POST.getlist("entry")[:_PAGE_SIZE]:
        invoke(grant, dismiss_inbox_entry, {"entry_id": entry_id})
    kind = request.POST.get("kind", "")
    return redirect(reverse("inbox", query={"kind": kind} if kind else None))


@page()
def table_csv(request: HttpRequest, grant: Grant, entry_id: UUID) -> HttpResponse:
    entry = entries(grant).filter(id=entry_id).first()
    if entry is None or (table := _table_in(entry)) is None:
        raise NotFound("The inbox has no such table.")
    return csv_download(table, f"message-{entry.id.hex[:8]}.csv")


def with_runs(grant: Grant, listed: list[InboxEntry]) -> list[Shown]:
    ids = {entry.run_id for entry in listed if entry.run_id}
    runs = run_rows(grant, id__in=ids).select_related("subject").in_bulk()
    return [Shown(entry, grant, runs.get(entry.run_id)) for entry in listed]


def _shown(grant: Grant, listed: list[InboxEntry]) -> list[Shown]:
    asked = [each.about.removeprefix("question:") for each in listed if each.kind == Kind.QUESTION]
    questions = {each.about: each for each in Question.of(grant).filter(id__in=asked)}
    shown = with_runs(grant, listed)
    for each in shown:
        if question := questions.get(each.entry.about):
            each.question = question
            each.form = AnswerForm(question) if question.state == Question.State.OPEN else None
        elif table := _table_in(each.entry):
            each.table, each.rows = table, list(table.rows(0, _ROWS_SHOWN))
        elif each.run and each.entry.about == f"run:{each.run.id}":
            error = RunError.of(each.run.error, with_detail=False)
            each.advice = advice_for(grant, each.run, error) if error else None
    return shown


def _table_in(entry: InboxEntry) -> Table | None:
    with suppress(ValueError):
        return table_of(from_json(entry.body)) if entry.kind == Kind.NOTICE else None
    return None
