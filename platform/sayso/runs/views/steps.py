"""The timeline of a run or of one item, and what happened within the steps that are open."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from django.http import HttpRequest

from routines.language.wording import spaced
from routines.places import in_words, path_of
from routines.views.diagram import Node, all_nodes
from sayso.runs.history import RunError
from sayso.runs.intents import INTENT
from sayso.runs.journal import CHILD, DONE, FAILED, RETRIED, RUNNING, WAITING
from sayso.runs.models import Entry, Run
from sayso.runs.views.items import row_of
from sayso.runs.views.tally import Item, Tally
from sayso.runs.views.timeline import Row, Span, Timeline, state_of
from sayso.runs.views.values import AT_ONCE, Shown, entries_at, questions_at, shown
from sayso.runs.views.windows import window_of

_OPEN_TOGETHER = 4
_MOST_PARTS = 40
_THINNEST_BAR = 0.8


class Part(NamedTuple):
    """One thing that a step was given, did or gave."""

    title: str
    number: int
    values: list[tuple[str, Shown]]
    error: RunError | None = None
    tool: str = ""
    cost: int = 0


@dataclass
class Line:
    place: str
    name: str
    depth: int
    state: str
    began: datetime
    seconds: float
    left: float
    width: float
    cost: int
    summary: str
    batch: str
    """Its path, if it has items."""
    is_open: bool = False
    facts: dict[str, Any] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)
    left_out: int = 0


def steps_tab(
    request: HttpRequest, run: Run, tally: Tally, nodes: list[Node], *, readable: bool
) -> dict[str, Any]:
    """`under` names a step or an item, and decides whose timeline this is."""
    under = request.GET.get("under", "")
    item, timeline = tally.item_at(under), tally.timeline
    context: dict[str, Any] = {}
    if item:
        ending = entries_at(run, [item.ending]).get(item.ending) if item.ending else None
        row = row_of(run, item, ending, readable=readable)
        timeline = _timeline_of(run, item, row.began)
        given = shown(ending.value) if readable and ending and ending.value is not None else None
        context = {"item": row, "item_value": given, "batch": item.batch.path}
        context["item_row"] = item.ending
    ordered = timeline.in_order()
    opened = _opened(under, [span for _, span in ordered], is_item=bool(item))
    first_open = next((n for n, (_, span) in enumerate(ordered) if span.step in opened), 0)
    window = window_of(request, len(ordered), first_open)

    now = run.ended_at.timestamp() if run.ended_at else time.time()
    ends = {s.step: now if s.status in (RUNNING, WAITING) else s.ended for _, s in ordered}
    start = min((span.began for _, span in ordered), default=now)
    length = max(max(ends.values(), default=now) - start, 0.001)
    batches = [batch for batch in tally.batches.values() if batch.within is item]
    costs = Timeline()
    for batch in batches:
        costs.charge(batch.place, batch.cost)
    by_path = {node.path: node for node in all_nodes(nodes)}
    unmade = _unmade(run, [span for _, span in ordered[window.part]])
    lines = []
    for depth, span in ordered[window.part]:
        seconds = max(0.0, ends[span.step] - span.began)
        width = max(_THINNEST_BAR, 100 * seconds / length)
        name, summary = _words(span, by_path.get(path_of(span.step)), item)
        line = Line(
            place=span.step,
            name=name,
            depth=min(depth, 3),
            state=state_of(span.status, run.status),
            began=datetime.fromtimestamp(span.began, UTC),
            seconds=seconds,
            left=round(min(100 * (span.began - start) / length, 100 - width), 2),
            width=round(width, 2),
            cost=timeline.costs[span.step] + costs.costs[span.step],
            summary=unmade.get(span.step, summary),
            batch=path_of(span.step) if span.step in tally.batches else "",
        )
        own = tally.batches.get(span.step)
        if own and line.state == DONE and any(each.status == FAILED for each in own.items):
            line.state = Run.Status.PARTIAL.value
        if span.step in opened:
            _open(line, run, span, readable=readable)
        lines.append(line)
    closed = item.place + "/" if item else "/"
    return context | {"lines": lines, "window": window, "length": length, "closed": closed}


def _timeline_of(run: Run, item: Item, began: float) -> Timeline:
    timeline = Timeline(began)
    for start in range(0, len(item.numbers), AT_ONCE):
        found = run.entries.filter(number__in=item.numbers[start : start + AT_ONCE])
        for row in found.order_by("number").values_list(*Row._fields):
            timeline.add(Row(*row))
    return timeline


def _unmade(run: Run, spans: list[Span]) -> dict[str, str]:
    """What each step of a rehearsal held back, in words."""
    if run.mode != Run.Mode.REHEARSAL:
        return {}
    steps = {number: span.step for span in spans for number in span.numbers[-_MOST_PARTS:]}
    calls = run.entries.filter(number__in=steps, kind="tool", status=DONE)
    return {
        steps[number]: f"Would have sent to {detail['tool']}"
        for number, detail in calls.values_list("number", "detail")
        if detail and detail.get("would_have_sent")
    }


def _opened(under: str, spans: list[Span], *, is_item: bool) -> set[str]:
    """The step that was asked for, or else those most worth a look. A final "/" closes all."""
    if under.endswith("/"):
        return set()
    if named := [s.step for s in spans if f"{under}/".startswith((f"{s.step}/", f"{s.step}>"))]:
        return {max(named, key=len)}
    if len(spans) <= (_OPEN_TOGETHER if is_item else 1):
        return {span.step for span in spans}
    return set([span.step for span in spans if span.status == FAILED][-1:])


def _words(span: Span, node: Node | None, item: Item | None) -> tuple[str, str]:
    """Its name and what it does. A child routine's step is in no diagram."""
    own = span.step.removeprefix(item.place) if item else span.step
    around, _, id = own.replace(CHILD, "/").rpartition("/")
    name, summary = spaced(id).capitalize(), span.kind.capitalize()
    if node:
        name, summary = (node.name, node.summary) if node.name else (node.summary, "")
    if around.endswith("]"):
        name += f", pass {int(around[:-1].rpartition('[')[2]) + 1}"
    return name, summary


def _open(line: Line, run: Run, span: Span, *, readable: bool) -> None:
    numbers = span.numbers
    if len(numbers) > _MOST_PARTS:
        line.left_out = len(numbers) - _MOST_PARTS
        numbers = numbers[: _MOST_PARTS // 2] + numbers[-_MOST_PARTS // 2 :]
    entries = list(entries_at(run, numbers).values())
    line.is_open, line.facts = True, _facts(entries, span.step)
    if not readable:
        failed = ((entry.number, _error(entry, with_detail=False)) for entry in entries)
        line.parts = [Part("", number, [], error) for number, error in failed if error]
        return
    own = (e for e in entries if e.step in (span.step, f"{span.step}/call", f"{span.step}/$route"))
    if asked := next((entry for entry in own if "task" in (entry.detail or {})), None):
        line.parts.append(Part("Prompt", asked.number, [("", shown(asked.detail["task"]))]))
    finished = {entry.step for entry in entries if entry.kind == "tool" and entry.status == DONE}
    for entry in entries:
        is_settled = entry.kind == INTENT and entry.step.rpartition("/")[0] in finished
        if not is_settled and (part := _part(entry, span.step)):
            line.parts.append(part)
    if span.status == WAITING:
        for number, text in questions_at(run, numbers[-1:]).items():
            line.parts.append(Part("Question", number, [("", shown(text, len(text)))]))


def _facts(entries: list[Entry], step: str) -> dict[str, Any]:
    """What holds no customer data."""
    facts: dict[str, Any] = {"input_tokens": 0, "output_tokens": 0}
    for entry in entries:
        detail = entry.detail or {}
        for name in ("input_tokens", "output_tokens"):
            facts[name] += detail.get(name, 0)
        if entry.step in (step, f"{step}/call", f"{step}/$route"):
            names = ("model", "reused", "sample", "skipped", "answered_by", "items", "sent")
            facts |= {name: detail[name] for name in names if name in detail}
            facts["until"] = "until" in detail and datetime.fromtimestamp(detail["until"], UTC)
    facts["count"] = facts.pop("items", None)
    return facts


def _error(entry: Entry, *, with_detail: bool) -> RunError | None:
    return RunError.of((entry.detail or {}).get("error"), with_detail=with_detail)


def _part(entry: Entry, step: str) -> Part | None:
    detail, value, number = entry.detail or {}, entry.value, entry.number
    if error := _error(entry, with_detail=True):
        return Part("", number, [], error)
    if entry.kind == INTENT and entry.status == RUNNING:
        return Part("Began a call to", number, [("With", shown(value))], tool=detail["tool"])
    if entry.status in (RUNNING, WAITING, RETRIED) or entry.kind in (INTENT, "task"):
        return None
    if "arguments" in detail:
        given = [("With", shown(detail["arguments"]))] if detail["arguments"] else []
        if detail.get("would_have_sent"):
            return Part("Would have sent to", number, given, tool=detail["tool"])
        return Part("Called", number, [*given, ("It gave", shown(value))], tool=detail["tool"])
    if entry.kind == "turn":
        value = value.get("text") if isinstance(value, dict) else value
        title = "A reply that could not be used" if "/turn " not in entry.step else "The agent said"
        return Part(title, number, [("", shown(value))], cost=entry.cost) if value else None
    if "question" in detail:
        asked = [("", shown(detail["question"])), ("Answer", shown(value))]
        return Part("Question", number, asked)
    if value is None:
        return None
    titles = {"agent": "Reply", "notify": "Message", "error": "The tool failed", "claims": "Items"}
    title = titles.get(entry.kind, "Result")
    if entry.step != step and entry.kind not in ("error", "claims"):
        title += f" of {in_words(entry.step.removeprefix(step)) or 'the choice of a route'}"
    return Part(title, number, [("", shown(value))])
