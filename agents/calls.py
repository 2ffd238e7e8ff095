"""One model call: through the provider's gate, within limits, and again after a passing fault."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from agents.gate import gate_for
from agents.providers.adapter import PreparedCall
from agents.providers.faults import ProviderFault
from agents.providers.messages import OnText, Prompt, Reply
from agents.providers.model import Model
from agents.purse import Purse
from sayso.errors import Failure
from sayso.monitoring.tracing import Attributes, traced
from sayso.outbound.retrying import backoff, spread
from sayso.runs.interrupts import Halt
from sayso.runs.meter import Hold
from sayso.spend.till import NO_CHARGE, Charge, Payer
from sayso.spend.tokens import OUT_OF_TOKENS, OutOfTokens, TokenClaim

_MAX_RETRIES = 5
_MAX_RETRIES_WHEN_THROTTLED = 20


def _span(caller: "Caller", *_: object) -> tuple[str, Attributes]:
    model = caller.model.name
    return f"chat {model}", {"gen_ai.request.model": model, "gen_ai.agent.name": caller.agent_id}


def _usage(reply: Reply) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": reply.usage.all_input_tokens,
        "gen_ai.usage.output_tokens": reply.usage.output_tokens,
    }


@dataclass(slots=True)
class Caller:
    """Makes one agent's model calls at one step, and keeps count of what they cost."""

    purse: Purse
    agent_id: str
    model: Model
    step: str
    daily_tokens: int | None = None
    has_sent: bool = field(default=False, init=False)
    _unjournalled: int = field(default=0, init=False)

    def take_cost(self) -> int:
        """What was spent since the last time, for the next journal row."""
        cost, self._unjournalled = self._unjournalled, 0
        return cost

    async def ask(
        self,
        prompt: Prompt,
        on_text: OnText | None = None,
        on_attempt: Callable[[], None] | None = None,
    ) -> Reply:
        return await self.make(partial(self.model.prepare, prompt), on_text, on_attempt)

    async def make(
        self,
        prepare: Callable[[], PreparedCall],
        on_text: OnText | None = None,
        on_attempt: Callable[[], None] | None = None,
    ) -> Reply:
        execution = self.purse.execution
        retries, call = 0, None
        while True:
            if on_attempt:
                on_attempt()
            try:
                call = call or prepare()
                return await self._send(call, on_text)
            except OutOfTokens:
                raise self._out_of_tokens() from None
            except ProviderFault as fault:
                fault.step = self.step
                most = _MAX_RETRIES_WHEN_THROTTLED if fault.rate_limited else _MAX_RETRIES
                if fault.halts or (retries >= most and fault.code == "provider_unreachable"):
                    raise execution.stop(Halt(fault)) from None
                if not fault.transient or retries >= most:
                    raise
                retries += 1
                pause = fault.retry_after or backoff(retries)
            await execution.pause(spread(pause))

    def _out_of_tokens(self) -> BaseException:
        failure = Failure(
            OUT_OF_TOKENS,
            f'The agent "{self.agent_id}" has used its daily_tokens budget of '
            f"{self.daily_tokens:,} for today. It starts again at midnight, or an owner can "
            "approve a larger one.",
        )
        failure.step = self.step
        # Every item would meet it, unless the agent is only somebody's tool.
        return failure if self.purse.depth else self.purse.execution.stop(Halt(failure))

    @traced(_span, _usage)
    async def _send(self, call: PreparedCall, on_text: OnText | None) -> Reply:
        purse, model = self.purse, self.model
        execution, run = purse.execution, purse.execution.run
        name = f"{model.provider_id}/{model.name}"
        payer = Payer(
            run.account_id.hex, run.id.hex, purse.routine, self.agent_id, name, run.by_key
        )
        tokens = TokenClaim(call.most_tokens, self.daily_tokens) if self.daily_tokens else None
        gate, hold = gate_for(run.account_id, model), Hold(execution, call.ceiling, tokens)
        await gate.enter(execution)
        try:
            await hold.take(payer, purse.allowances, self.step)
            self.has_sent = True
            # If the call is cut short, the provider may still bill all of it.
            charge, epoch = Charge(call.ceiling, estimated=True), gate.epoch
            try:
                reply = await call.send(on_text)
                usage = reply.usage
                used = usage.all_input_tokens, usage.output_tokens
                charge = Charge(model.cost(usage), *used, usage.estimated)
                gate.succeeded()
                return reply
            except ProviderFault as fault:
                if fault.rate_limited:
                    gate.throttled(epoch)
                charge = charge if fault.maybe_billed else NO_CHARGE
                raise
            finally:
                hold.settle(charge)
                self._unjournalled += charge.cost
        finally:
            gate.leave()
