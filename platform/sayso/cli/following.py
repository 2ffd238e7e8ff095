"""Following a run to its end: its steps on standard error, then its result."""

import time
from collections import Counter

from sayso.cli import api, output
from sayso.cli.api import Json
from sayso.cli.errors import OK, RUN_FAILED, RUN_PARTIAL, CommandError
from sayso.cli.progress import WAITS, note, show_status

EXIT_STATUS = {
    "succeeded": OK,
    "partial": RUN_PARTIAL,
    "failed": RUN_FAILED,
    "cancelled": RUN_FAILED,
}
_SHORTEST_POLL_S = 0.1
_MOST_FAILED_ITEMS = 10


def follow(run_id: str, after: int = 0) -> Json:
    """What `get_routine_run` says once the run has ended."""
    steps, status = _Steps(), None
    try:
        while True:
            request = {"run_id": run_id, "after": after, "status": status}
            update = api.result_of("follow_run", request | {"wait_seconds": api.POLL_SECONDS})
            for event in update["events"]:
                steps.add(event)
            after, was, status = update["last"], status, update["status"]
            if update["more"]:
                continue
            if status in EXIT_STATUS:
                return api.result_of("get_routine_run", {"run_id": run_id})
            if status == "waiting" != was:
                note(WAITS)
            spent = f"{update['agent_calls']:,} Agent calls, ${update['cost']:.4f}"
            show_status(output.harmless(f"{status}: {steps.under_way()}{spent}"))
            time.sleep(_SHORTEST_POLL_S)
    except KeyboardInterrupt:
        note(f"The run goes on. To stop it: sayso runs cancel {run_id}")
        raise
    except CommandError:
        note(f"This does not stop the run. To follow it again: sayso runs follow {run_id}")
        raise
    finally:
        show_status("")


class _Steps:
    """A line for each step that ends. A batch's items are counted, and its first failures named."""

    def __init__(self) -> None:
        self._running: dict[str, None] = {}
        self._totals: dict[str, int] = {}
        self._items: dict[str, dict[str, str]] = {}
        self._failures_shown = 0

    def add(self, event: Json) -> None:
        step, kind, status = event["step"], event["kind"], event["status"]
        if kind == "count":
            self._totals[step.removesuffix("/$items")] = event["total"]
        elif kind == "item":
            self._items.setdefault(step.rpartition("[")[0], {})[event["key"]] = status
            if status == "failed" and self._failures_shown < _MOST_FAILED_ITEMS:
                self._failures_shown += 1
                self._say(event)
        elif not {"[", "$"}.isdisjoint(event["key"]):
            return
        elif status in ("running", "waiting"):
            self._running[step] = None
        elif step in self._running:
            del self._running[step]
            self._say(event)

    def under_way(self) -> str:
        return "".join(f"{step}{self._tally(step)}, " for step in list(self._running)[-1:])

    def _say(self, event: Json) -> None:
        why = f": {event['error']['message']}" if event["error"] else ""
        step = event["step"]
        note(output.harmless(f"{event['status']:<9} {step}{self._tally(step)}{why}"))

    def _tally(self, step: str) -> str:
        if step not in self._totals:
            return ""
        counts = Counter(self._items.get(step, {}).values())
        failed = f", {counts['failed']:,} failed" if counts["failed"] else ""
        return f" ({counts['done']:,} of {self._totals[step]:,} items done{failed})"
