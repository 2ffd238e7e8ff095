"""One run: how far it is, what it made, and what to do if it went wrong."""

from copy import copy
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from agents.conversations.views.chats import to_conversation_of
from routines.definitions import ROUTINE, routine_of
from routines.language import walk
from routines.operations.runs import cancel_routine_run, retry_failed_items
from routines.places import in_words
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role, Scope
from sayso.accounts.services.audit import audit
from sayso.dashboard.pages import is_redraw, page
from sayso.dashboard.tables import csv_download
from sayso.errors import NotFound
from sayso.inbox.models import InboxEntry
from sayso.registry.invoke import invoke
from sayso.reviews.catalog import revision_by_id
from sayso.runs import services
from sayso.runs.history import RunError, faults_of, may_read_data
from sayso.runs.journal import DONE, FAILED, digest_of, step_ids
from sayso.runs.models import Run
from sayso.runs.views.advice import Advice, advice_for
from sayso.runs.views.items import chosen_items, items_tab, items_table
from sayso.runs.views.progress import diagram_with_progress
from sayso.runs.views.questions import AnswerForm
from sayso.runs.views.results import result_tab, table_asked_for
from sayso.runs.views.steps import steps_tab
from sayso.runs.views.tally import Tally, tally_of

_QUESTIONS_SHOWN = 3
_FAULTS_SHOWN = 3
_REDRAWS_AUDITED_EVERY_S = 600


@page()
def run(request: HttpRequest, grant: Grant, run_id: UUID) -> HttpResponse:
    shown = services.access_run(grant, run_id)
    if shown.program != ROUTINE:
        return to_conversation_of(grant, shown)
    readable = may_read_data(grant, shown)
    if readable:
        _audit_read(grant, shown, again=is_redraw(request))
    with tally_of(shown) as tally:
        nodes = diagram_with_progress(shown, tally)
        tab = _tab(request, shown, tally, readable)
        context = _counts(tally) | {"nodes": nodes, "tab": tab}
        if tab == "items":
            context |= items_tab(request, shown, tally, readable=readable)
        elif tab == "steps":
            context |= steps_tab(request, shown, tally, nodes, readable=readable)
    if tab not in ("items", "steps"):
        context |= result_tab(request, shown, tab)

    successor = Run.objects.filter(predecessor=shown).only("id").first()
    can_retry = retry_failed_items.allows(grant) and shown.status in Run.RETRIABLE and not successor
    context |= {
        "run": shown,
        "revision": revision_by_id(shown.revision_id),
        "seconds": ((shown.ended_at or timezone.now()) - shown.created_at).total_seconds(),
        "readable": readable,
        "has_output": readable and shown.has_output,
        "advice": _advice(grant, shown, readable),
        "successor": successor,
        "can_retry": can_retry,
        "acted": _steps_that_acted(shown) if can_retry else [],
        "can_cancel": not shown.has_ended and _may_cancel(grant, shown),
        "open_questions": 0 if shown.has_ended else services.open_questions(shown).count(),
        "answer_forms": AnswerForm.for_run(grant, shown, _QUESTIONS_SHOWN),
    }
    if grant.role == Role.OPERATOR:
        context |= _in_the_inbox(grant, shown)
    return render(request, "runs/run.html", context)


@page()
def output_csv(request: HttpRequest, grant: Grant, run_id: UUID) -> HttpResponse:
    """The run's output or, with `row`, one step's result."""
    shown = _to_download(grant, run_id)
    if (table := table_asked_for(request, shown)) is None:
        raise NotFound("This result is not a list, so it has no table.")
    _audit_read(grant, shown)
    return csv_download(table, f"{shown.slug}-{shown.id.hex[:8]}.csv")


@page()
def items_csv(request: HttpRequest, grant: Grant, run_id: UUID) -> HttpResponse:
    shown = _to_download(grant, run_id)
    with tally_of(shown, whole=True) as tally:
        items = [copy(item) for item in chosen_items(request, tally)[1]]
    _audit_read(grant, shown)
    return csv_download(items_table(shown, items), f"{shown.slug}-{shown.id.hex[:8]}-items.csv")


@require_POST
@page()
def cancel(request: HttpRequest, grant: Grant, run_id: UUID) -> HttpResponse:
    invoke(grant, cancel_routine_run, {"run_id": run_id})
    return redirect("run", run_id)


@require_POST
@page()
def retry(request: HttpRequest, grant: Grant, run_id: UUID) -> HttpResponse:
    wanted = {"run_id": run_id, "repeat": request.POST.getlist("repeat")}
    started = invoke(grant, retry_failed_items, wanted)
    messages.success(request, "This run goes on from the earlier one. Finished work is kept.")
    return redirect("run", started.run_id)


def _tab(request: HttpRequest, run: Run, tally: Tally, readable: bool) -> str:
    """The one that was asked for, or else the one with most to say."""
    offered = ["output"] if readable and run.has_output else []
    offered += ["items", "steps"] if tally.batches and not run.error else ["steps", "items"]
    offered += ["input", "result"] if readable else []
    return asked if (asked := request.GET.get("show", "")) in offered else offered[0]


def _counts(tally: Tally) -> dict[str, Any]:
    outer = {batch.path for batch in tally.batches.values() if batch.within is None}
    return {
        "last": tally.last,
        "is_behind": tally.is_behind,
        "has_items": bool(outer),
        "total_items": sum(tally.totals[path] for path in outer),
        "done_items": sum(tally.item_counts[path][DONE] for path in outer),
        "failed_items": sum(tally.item_counts[path][FAILED] for path in outer),
    }


def _advice(grant: Grant, run: Run, readable: bool) -> list[tuple[str, Advice]]:
    """For each way in which it failed: where, in words, and what to do."""
    if not run.has_ended:
        return []
    errors = [RunError.of(run.error, with_detail=readable), *faults_of(run, with_detail=readable)]
    found = [error for error in errors if error][:_FAULTS_SHOWN]
    return [(in_words(error.step), advice_for(grant, run, error)) for error in found]


def _in_the_inbox(grant: Grant, run: Run) -> dict[str, Any]:
    """What an operator has of a run: its problem to pass on, and its messages to read."""
    waiting = InboxEntry.of(grant).filter(resolved_at=None)
    told = waiting.filter(kind=InboxEntry.Kind.NOTICE, run_id=run.id, passed_by="")
    return {"entry": waiting.filter(about=f"run:{run.id}").first(), "has_told": told.exists()}


def _to_download(grant: Grant, run_id: UUID) -> Run:
    found = services.access_run(grant, run_id, program=ROUTINE)
    if not may_read_data(grant, found):
        grant.require(Scope.RUN_DATA_READ, "Downloading the results of a run")
    return found


def _audit_read(grant: Grant, run: Run, *, again: bool = False) -> None:
    """A page that follows a run redraws many times a minute, which would bury the audit."""
    if run.mode != Run.Mode.PREVIEW:
        key = f"read:{run.id}:{digest_of(grant.actor)}"
        if cache.add(key, True, _REDRAWS_AUDITED_EVERY_S) or not again:
            audit(grant, "read_run_data", run_id=str(run.id))


def _may_cancel(grant: Grant, run: Run) -> bool:
    return (Scope.PREVIEW if run.mode == Run.Mode.PREVIEW else Scope.ACTIVATE) in grant.scopes


def _steps_that_acted(run: Run) -> list[str]:
    """The ids that `repeat` can name: for each effect, the routine's own step that made it."""
    routines = (UUID(id) for ref, id in run.pins.items() if ref.startswith(f"{ROUTINE}:"))
    known = {step.id for id in routines for step in walk(routine_of(id).steps)}
    acted = set()
    for place in run.entries.filter(effect=True).values_list("step", flat=True).iterator():
        acted.update([name for name in step_ids(place) if name in known][-1:])
    return sorted(acted)
