"""Prometheus metrics. All are read from the database, so any web host gives the whole picture."""

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.conf import settings
from django.db.models import Count, Min, QuerySet, Sum
from django.db.models.functions import Now
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET

from routines.models import Trigger
from sales.messaging.models import Outgoing
from sayso.accounts.grants import bearer_token
from sayso.accounts.models import Account
from sayso.inbox.models import InboxEntry
from sayso.runs.models import Run, Worker
from sayso.spend.models import DayTotal
from sayso.spend.money import nanos

_TOTALS = ("calls", "input_tokens", "output_tokens", "cost")
_WATCHED_IN_OUTBOX = ("draft", "queued", "sending", "failed", "unknown")


@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    token = bearer_token(request.headers.get("Authorization", "")) or ""
    if not constant_time_compare(token, settings.METRICS_TOKEN):
        text = "Send SAYSO_METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(text, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse("".join(_metrics()), "text/plain; version=0.0.4; charset=utf-8")


def _metrics() -> Iterator[str]:
    now = time.time()
    yield _metric("runs", "Stored runs.", _counts(Run.objects.all(), "status", Run.Status.values))
    due = Run.objects.filter(wake_at__lte=now).aggregate(count=Count("*"), since=Min("wake_at"))
    yield _metric("runs_due", "Runs that wait only for a worker.", due["count"])
    age = now - (due["since"] or now)
    yield _metric("queue_age_seconds", "How long the oldest of those has been due.", age)
    workers = Worker.objects.filter(expires_at__gt=Now()).count()
    yield _metric("workers", "Workers with a live lease.", workers)

    spent = _spent()
    yield _metric("model_calls_total", "Model calls.", spent["calls"])
    tokens = {f'{{direction="{way}"}}': spent[f"{way}_tokens"] for way in ("input", "output")}
    yield _metric("model_tokens_total", "Tokens of model calls.", tokens)
    yield _metric("model_cost_dollars_total", "Cost of model calls.", spent["cost"] / nanos(1))

    events = Trigger.objects.filter(deleted=False).aggregate(all=Sum("waiting", default=0))["all"]
    yield _metric("events_waiting", "Events that have yet to start a run.", events)
    outbox = _of_all(Outgoing.objects.filter(status__in=_WATCHED_IN_OUTBOX))
    unsent = _counts(outbox, "status", _WATCHED_IN_OUTBOX)
    yield _metric("outbox_messages", "Messages to customers that are not known to be sent.", unsent)
    inbox = _counts(InboxEntry.objects.filter(resolved_at=None), "kind", InboxEntry.Kind.values)
    yield _metric("inbox_entries", "Open inbox entries.", inbox)


def _metric(name: str, meaning: str, value: float | Mapping[str, float]) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    samples = value if isinstance(value, Mapping) else {"": value}
    lines = "".join(f"sayso_{name}{labels} {number}\n" for labels, number in samples.items())
    return f"# HELP sayso_{name} {meaning}\n# TYPE sayso_{name} {kind}\n{lines}"


def _counts(rows: QuerySet[Any], column: str, values: Iterable[str]) -> dict[str, float]:
    found = dict(rows.values_list(column).annotate(rows=Count("*")).order_by())
    return {f'{{{column}="{value}"}}': found.get(value, 0) for value in values}


def _of_all(rows: QuerySet[Any]) -> QuerySet[Any]:
    """The same rows, found through an index that starts with the account."""
    return rows.filter(account__in=Account.objects.values("id"))


def _spent() -> dict[str, int]:
    sums = DayTotal.objects.aggregate(*map(Sum, _TOTALS))
    return {name: int(sums[f"{name}__sum"] or 0) for name in _TOTALS}
