"""One whole value of a run: its input, its output, or the result of a step."""

from typing import Any

from django.http import HttpRequest

from routines.places import in_words
from sayso.dashboard.tables import Table
from sayso.errors import NotFound
from sayso.runs import services
from sayso.runs.models import Entry, Run
from sayso.runs.views.values import shown, taken_apart
from sayso.runs.views.windows import PAGE_SIZE, number_in, window_of

_LONGEST_SHOWN = 2**26


def result_tab(request: HttpRequest, run: Run, tab: str) -> dict[str, Any]:
    context: dict[str, Any] = {}
    if tab == "output":
        value = services.output_of(run)
    else:
        entry = _entry(run, number_in(request, "row") if tab == "result" else 0)
        value, detail = entry.value, entry.detail or {}
        context = {"row": entry.number, "place": entry.step, "place_words": in_words(entry.step)}
        context["given"] = detail.get("task") or detail.get("arguments") or detail.get("question")
    table, fields = taken_apart(value)
    if table is None:
        return context | {"value": None if value in (None, []) else shown(value, _LONGEST_SHOWN)}
    window = window_of(request, len(table.records))
    rows = list(table.rows(window.start, PAGE_SIZE))
    return context | {"table": table, "rows": rows, "fields": fields, "window": window}


def table_asked_for(request: HttpRequest, run: Run) -> Table | None:
    if "row" in request.GET:
        return taken_apart(_entry(run, number_in(request, "row")).value)[0]
    return taken_apart(services.output_of(run))[0]


def _entry(run: Run, number: int | None) -> Entry:
    if number is None or (entry := run.entries.filter(number=number).first()) is None:
        raise NotFound("This run has no such result.")
    return entry
