"""One call of a tool in a run, for a step or an agent: checked, journalled and never made twice."""

import asyncio
import time
from functools import partial
from typing import Any

from connectors.kind import RATE_LIMITED, ConnectorFault, ToolUse
from connectors.services import links
from connectors.tools import LOCAL_WRITE, Effect, Tool
from sayso.errors import Failure
from sayso.inbox.services import entries as inbox
from sayso.outbound.retrying import backoff, spread
from sayso.runs import intents, tombstones, waits
from sayso.runs.execution import Execution
from sayso.runs.interrupts import Halt
from sayso.runs.journal import DONE, RUNNING, WAITING, Place, Record, digest_of
from sayso.runs.models import Run
from sayso.schemas import check_value

TOOL = "tool"
UNMADE = "would_have_sent"
"""The one field of the result of a call that a rehearsal only recorded."""
HAPPENED, DID_NOT_HAPPEN = "It happened", "It did not happen"
CALL_TIMEOUT_S = 120
_KEY_TRUSTED_S = 23 * 3600
"""Other systems forget idempotency keys, commonly after a day."""
_MAX_RETRIES = 3
_MAX_RETRIES_WHEN_THROTTLED = 8
"""Their pauses add up to a minute, which is what most limits are counted over."""
_LONGEST_DETAIL = 4000
_LONGEST_PAUSE_S = 120


class UnknownOutcome(Failure):
    """Calling again at the same place asks a person first, unless the tool is idempotent."""


def usable_tool(execution: Execution, full_name: str) -> tuple[links.Confirmed, Tool]:
    """Without it the whole run stops, since every item would meet the same fault."""
    connector_id, _, name = full_name.partition(".")
    try:
        connector = links.confirmed(execution.run.account_id, connector_id)
        return connector, connector.tool(name)
    except links.Unusable as unusable:
        raise execution.stop(Halt(unusable)) from None


async def call(
    execution: Execution,
    place: Place,
    full_name: str,
    arguments: dict[str, Any],
    *,
    ask_at_once: bool = False,
    step_timeout: float | None = None,
) -> Any:
    """With `ask_at_once`, an unknown outcome waits for a person instead of failing.

    The caller enforces `step_timeout`. Given here, a long one lifts the usual limit on a call.
    """
    digest = digest_of(full_name, arguments)
    if found := execution.journal.find(place, digest):
        return found.value
    seconds = max(CALL_TIMEOUT_S, step_timeout or 0)
    make = partial(_Call, execution, place, full_name, arguments, digest, seconds)
    try:
        return await make().make()
    except UnknownOutcome:
        if not ask_at_once:
            raise
    return await make().make(trust_key=False)


class _Call:
    def __init__(
        self,
        execution: Execution,
        place: Place,
        name: str,
        arguments: dict[str, Any],
        digest: str,
        seconds: float,
    ) -> None:
        self.execution, self.journal, self.seconds = execution, execution.journal, seconds
        self.place, self.name, self.arguments, self.digest = place, name, arguments, digest
        self.connector, self.tool = usable_tool(execution, name)
        self.is_local = bool(self.tool.binding.get(LOCAL_WRITE))
        self.acts = self.tool.effect != Effect.READ or self.is_local
        self.intent, self.outcome = place.within("$intent"), place.within("$outcome")
        earlier = self.journal.last(self.intent)
        # A poll's item may be resumed by a later run, which must send the same key.
        if earlier and earlier.digest == digest:
            self.key, self.keyed_at = earlier.detail["key"], earlier.detail["keyed_at"]
        else:
            self.key, self.keyed_at = (
                digest_of(execution.run.origin, place.key, digest),
                time.time(),
            )
        self.in_doubt = False
        """An earlier try may have acted, so a later one's failure proves nothing."""

    async def make(self, *, trust_key: bool = True) -> Any:
        if self.acts and tombstones.is_among(self.arguments, self.execution.run):
            raise Failure("erased", f"{self.name} was not called for a client who has been erased.")
        if problems := check_value(self.arguments, self.tool.input_schema):
            message = f"The arguments do not fit the tool {self.name}."
            raise Failure("wrong_arguments", message, " ".join(map(str, problems)))
        if self.acts and self.execution.run.mode != Run.Mode.LIVE:
            sent = {"tool": self.name, "arguments": self.arguments}
            return self._finish({UNMADE: sent}, acted=False, would_have_sent=True)
        if self.is_local:
            return await self._write_locally()
        earlier = self.journal.last(self.intent)
        if earlier and earlier.status == RUNNING:
            await self._take_over(earlier)
            was_asked = (asked := self.journal.last(self.outcome)) and asked.status == WAITING
            same_key = self.tool.idempotent and earlier.digest == self.digest
            is_remembered = time.time() - self.keyed_at < _KEY_TRUSTED_S
            self.in_doubt = same_key and is_remembered and trust_key and not was_asked
            if not self.in_doubt and await self._did_happen(earlier):
                self.journal.warn(
                    self.place, "A person said that it happened, so it has no result."
                )
                return self._finish(None, acted=True)
        return self._finish(await self._persist(), acted=self.acts)

    async def _write_locally(self) -> Any:
        """The change and its journal row are one commit, so its outcome is never unknown."""
        kind, link = self.connector.row.implementation, self.connector.link
        use = ToolUse(self.tool, self.arguments, self.key, self.execution)
        await kind.prepare(link, use)
        self.execution.check()
        return await self.execution.transact(
            lambda: self._finish(kind.call_locally(link, use), acted=True)
        )

    async def _persist(self) -> Any:
        """Try again after a passing fault, where that cannot make an effect twice."""
        retries = 0
        while True:
            try:
                return await self._try()
            except ConnectorFault as fault:
                self.connector.link.scrubber.clean_failure(fault)
                fault.detail = fault.detail[:_LONGEST_DETAIL]
                await self._halt_if_hopeless(fault)
                unknown = self.acts and fault.maybe_done
                self.in_doubt |= unknown
                may_repeat = fault.transient and (not unknown or self.tool.idempotent)
                most = _MAX_RETRIES_WHEN_THROTTLED if fault.code == RATE_LIMITED else _MAX_RETRIES
                pause = fault.retry_after or backoff(retries + 1)
                if pause > _LONGEST_PAUSE_S:
                    fault.message += f" It asks for a wait of {pause / 60:,.0f} minutes."
                if not may_repeat or retries >= most or pause > _LONGEST_PAUSE_S:
                    if not self.in_doubt:
                        raise
                    message = f"{fault.message} It is unknown whether {self.name} acted."
                    raise UnknownOutcome("unknown_outcome", message, fault.detail) from None
            await self.execution.pause(spread(pause))
            self.connector, self.tool = usable_tool(self.execution, self.name)
            retries += 1

    async def _try(self) -> Any:
        execution, kind, link = (
            self.execution,
            self.connector.row.implementation,
            self.connector.link,
        )
        use = ToolUse(self.tool, self.arguments, self.key, execution)
        sent = False
        try:
            async with asyncio.timeout(self.seconds):
                await kind.prepare(link, use)
                if self.acts:
                    self._open_intent()
                    await execution.synced()
                execution.check()
                sent = True
                return link.scrubber.clean(await kind.call(link, use))
        except ConnectorFault as fault:
            sent = fault.maybe_done = sent and fault.maybe_done
            raise
        except TimeoutError:
            message = f"The tool {self.name} did not answer within {self.seconds:g} seconds."
            raise ConnectorFault("tool_timeout", message, maybe_done=sent) from None
        finally:
            if self.acts and not sent and not self.in_doubt:
                self._close_intent(acted=False)

    async def _halt_if_hopeless(self, fault: ConnectorFault) -> None:
        if fault.lapsed:
            await self.execution.transact(partial(links.report_lapsed, self.connector.link, fault))
            usable_tool(self.execution, self.name)
            fault.transient = True  # An owner has reconnected it meanwhile.
        elif isinstance(fault, links.Unusable):
            fault.step = self.place.step
            raise self.execution.stop(Halt(fault)) from None

    async def _did_happen(self, intent: Record) -> bool:
        text = (
            f"The outcome of a call to {self.name} is unknown. Did it happen?\n\n"
            f"{intents.describe(self.execution.run, intent)}\n\nNo result came. Look in the other "
            "system. If it happened, the run goes on without its result. If not, it is made now."
        )
        asking, place = waits.Asking(text, [HAPPENED, DID_NOT_HAPPEN]), self.outcome
        question = await waits.ask(self.execution, place, asking, intent.detail["try"])
        detail = {"question": text, "answered_by": question.answered_by}
        self.journal.record(place, "ask", DONE, question.answer, detail=detail)
        if question.answer != HAPPENED:
            self._close_intent(acted=False)
        return bool(question.answer == HAPPENED)

    async def _take_over(self, intent: Record) -> None:
        """A run that this one retries told the inbox of the call. This one now answers for it."""
        if self.intent.key not in self.journal.latest:
            run, number = self.execution.run, intent.detail["try"]
            self._record_intent(RUNNING, intent.value, intent.digest, True, number)
            about = intents.about(run, self.intent.key)
            await self.execution.transact(partial(inbox.resolve, run.account_id, about))

    def _open_intent(self) -> None:
        earlier = self.journal.last(self.intent)
        number = earlier.detail["try"] + 1 if earlier else 1
        self._record_intent(RUNNING, self.arguments, self.digest, True, number)

    def _close_intent(self, *, acted: bool) -> None:
        if (intent := self.journal.last(self.intent)) and intent.status == RUNNING:
            self._record_intent(DONE, None, intent.digest, acted, intent.detail["try"])

    def _record_intent(
        self, status: str, value: Any, digest: str, acted: bool, number: int
    ) -> None:
        detail = {"tool": self.name, "try": number, "key": self.key, "keyed_at": self.keyed_at}
        self.journal.record(
            self.intent, intents.INTENT, status, value, digest=digest, effect=acted, detail=detail
        )

    def _finish(self, value: Any, *, acted: bool, **more: Any) -> Any:
        detail = {
            "tool": self.name,
            "effect": self.tool.effect,
            "arguments": self.arguments,
            **more,
        }
        self.journal.record(
            self.place, TOOL, DONE, value, digest=self.digest, effect=acted, detail=detail
        )
        self._close_intent(acted=acted)
        return value
