"""A trigger's secret URL."""

import asyncio
import time
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt

from routines.automation import addresses, webhooks
from routines.models import TriggerEvent
from sayso.database import in_thread
from sayso.errors import Invalid, NotFound, SaysoError
from sayso.handler import error_response, later
from sayso.runs.history import RunError
from sayso.runs.models import Run
from sayso.runs.services import output_of
from sayso.runs.watch import until

Outcome = TriggerEvent.Outcome


@csrf_exempt
def hook(request: HttpRequest, token: str) -> HttpResponse:
    if request.method != "POST":
        response = error_response(Invalid("Send an event with POST and a JSON body."))
        response.status_code, response["Allow"] = 405, "POST"
        return response
    try:
        if (trigger := addresses.trigger_at(token)) is None:
            raise NotFound(webhooks.NO_TRIGGER)
        event, is_new = webhooks.receive(trigger, request)
    except SaysoError as refusal:
        return error_response(refusal)
    if not isinstance(event, TriggerEvent):
        return JsonResponse(event)
    receipt = {"event_id": event.id, "duplicate": not is_new}
    if seconds := addresses.in_force(trigger).wait_seconds:
        return later(request, partial(_wait, receipt, time.monotonic() + seconds))
    return JsonResponse(receipt, status=202 if is_new else 200)


async def _wait(receipt: dict[str, Any], deadline: float) -> HttpResponse:
    line = TriggerEvent.objects.filter(id=receipt["event_id"]).defer("payload")
    pause = 0.01
    while (event := await in_thread(line.get)).outcome == Outcome.WAITING:
        if time.monotonic() + pause > deadline:
            break
        await asyncio.sleep(pause)
        pause = min(1.5 * pause, 0.5)
    if event.run_id:
        left = deadline - time.monotonic()
        await until(event.run_id, lambda mark: mark.status not in Run.UNFINISHED, left)
    return await in_thread(_result, receipt, event)


def _result(receipt: dict[str, Any], event: TriggerEvent) -> HttpResponse:
    if (run := event.run) is None:
        codes: dict[str, int] = {Outcome.WAITING: 202, Outcome.FAILED: 422}
        answer = {**receipt, "status": event.outcome, "reason": event.reason}
        return JsonResponse(answer, status=codes.get(event.outcome, 200))
    error = RunError.of(run.error, with_detail=False)
    answer = {
        **receipt,
        "run_id": run.id,
        "status": run.status,
        "output": output_of(run),
        "error": error and error.model_dump(mode="json"),
    }
    return JsonResponse(answer, status=200 if run.has_ended else 202)
