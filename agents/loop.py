"""The agent loop: one agent, one task, and as many model turns and tool calls as that takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from pydantic_core import from_json, to_json

from agents.calls import Caller
from agents.config import AGENT, config_of
from agents.providers.messages import Message, OnText, Prompt, Reply, ToolCall, ToolResult, UserText
from agents.purse import Purse
from agents.toolbox import AgentTool, Equipping, Toolbox, ToolFailed, toolbox_for
from agents.worker_models import model_named
from sayso.errors import Failure, Invalid
from sayso.reviews.models import reference
from sayso.runs.interrupts import Halt, Release, Suspended
from sayso.runs.journal import DONE, FAILED, Place, digest_of
from sayso.schemas import Schema, check_value, read_structured

_UNUSABLE = {
    "refused": "The model refused the task.",
    "cut_off": "The reply was cut off. Raise the alias's max_output_tokens, or ask for less.",
}


@dataclass(slots=True)
class Task:
    agent_id: str
    text: str
    """The user message, whole and alone."""
    model: str | None = None
    tools: Sequence[str] | None = None
    schema: Schema | None = None
    read: Callable[[str], Any] | None = None
    """Turns the reply into the result. Its `Invalid` gets the model one more try."""
    notes: Sequence[str] = ()
    """For the system prompt."""
    own_tools: Sequence[AgentTool] = ()
    """Offered beside the agent's, also in a preview, so none of them may act."""
    history: Sequence[Message] = ()
    on_text: OnText | None = None
    on_attempt: Callable[[], None] | None = None
    """Called before each try at a model call, whose text then starts from nothing."""
    on_tool: Callable[[str, str, ToolCall, ToolResult | None], None] | None = None
    """Given a call's key and the text that led to it: as it begins, and with its result."""
    attempt: Sequence[int] = ()
    instead: str | None = None
    """A system prompt for Sayso's own chore, in place of the agent's instructions and tools."""
    if_cut_off: str | None = None
    """With it, a reply that was cut off is the result all the same, and this is added to it."""


async def call_agent(purse: Purse, place: Place, task: Task) -> Any:
    """One Agent call. It resumes after its last finished tool call, and is never made twice."""
    execution = purse.execution
    digest = digest_of(task.text)
    if found := execution.journal.find(place, digest):
        return found.value
    call = _AgentCall(purse, place, task, digest)
    for allowance in purse.allowances:
        try:
            allowance.check_calls()
        except Failure as reached:
            reached.step = place.step
            # Not `execution.stop`: the calls that the limit allowed must be made, and finish.
            raise Halt(reached) from None
    for allowance in purse.allowances:
        allowance.calls += 1
    try:
        return await call.make()
    except BaseException as error:
        will_resume = isinstance(error, Suspended) or isinstance(execution.stopping, Release)
        if not isinstance(error, Failure) and (will_resume or not call.has_begun):
            for allowance in purse.allowances:
                allowance.calls -= 1
        else:
            call.record_failure()
        raise


class _AgentCall:
    def __init__(self, purse: Purse, place: Place, task: Task, digest: str) -> None:
        execution = purse.execution
        self.journal, self.place, self.task, self.digest = execution.journal, place, task, digest
        self.config = config_of(UUID(execution.run.pins[reference(AGENT, task.agent_id)]))
        model = model_named(execution, task.model or self.config.model)
        self.caller = Caller(purse, task.agent_id, model, place.step, self.config.daily_tokens)
        equipping = Equipping(purse, task.agent_id, self.config, task.tools)
        self.toolbox = Toolbox() if task.instead else toolbox_for(equipping)
        self.toolbox.tools |= {tool.spec.name: tool for tool in task.own_tools}
        self.acted = False
        self.reply: Reply | None = None
        # Once it has acted, it must finish the conversation that it began, whatever has changed.
        if self.toolbox.tools and (begun := self.journal.find(place.within("task"), digest)):
            task.text, self.digest, self.acted = begun.value, begun.digest, True

    @property
    def has_begun(self) -> bool:
        """Whether a model has been given the task. Until then it only waits for its turn."""
        return self.caller.has_sent or self._part("turn 1").key in self.journal.latest

    async def make(self) -> Any:
        task, tools = self.task, self.toolbox.tools
        system = [task.instead or self.config.instructions, *self.toolbox.notes, *task.notes]
        if task.schema is not None:
            shape = to_json(task.schema).decode()
            system.append(f"Reply with only a JSON value that fits this JSON Schema:\n{shape}")
        messages: list[Message] = [*task.history, UserText(task.text)]
        specs = [tool.spec for tool in tools.values()]
        schema = None if task.schema is None else dict(task.schema)
        prompt = Prompt("\n\n".join(system), messages, specs, schema)
        reply = await self._converse(prompt, messages)
        try:
            result = self._read(reply)
        except Invalid as wrong:
            result = await self._repair(prompt, messages, reply, wrong)
        self._record(self.place, "agent", DONE, result, self.digest, self.acted, calls=1)
        return result

    async def _converse(self, prompt: Prompt, messages: list[Message]) -> Reply:
        """Until the model answers without calling a tool."""
        for turn in range(self.config.max_turns):
            place = self._part(f"turn {turn + 1}")
            found = self.journal.find(place, self.digest)
            if not found and (rejected := self.journal.latest.get(self._rejection().key)):
                return Reply.from_json(rejected.value)
            reply = Reply.from_json(found.value) if found else await self._ask(prompt)
            if reply.stop not in ("tool_calls", "paused"):
                return reply
            if not found:
                self._record(place, "turn", DONE, reply.as_json(), self.digest)
            if turn + 1 < self.config.max_turns:
                messages.append(reply)
                for number, call in enumerate(reply.tool_calls, 1):
                    messages.append(await self._use_in_view(place, number, call, reply.text))
        raise Failure(
            "max_turns",
            f'The agent "{self.task.agent_id}" was still calling tools at its max_turns of '
            f"{self.config.max_turns}. Raise that, or give it a smaller task.",
        )

    async def _ask(self, prompt: Prompt) -> Reply:
        self.reply = await self.caller.ask(prompt, self.task.on_text, self.task.on_attempt)
        return self.reply

    def _read(self, reply: Reply) -> Any:
        if reply.stop == "cut_off" and reply.text and self.task.if_cut_off:
            return reply.text + self.task.if_cut_off
        if reply.stop in _UNUSABLE:
            raise Failure(reply.stop, _UNUSABLE[reply.stop], reply.text[:2000])
        if self.task.read:
            return self.task.read(reply.text)
        schema = self.task.schema
        return reply.text if schema is None else read_structured(reply.text, schema)

    async def _repair(
        self, prompt: Prompt, messages: list[Message], reply: Reply, wrong: Invalid
    ) -> Any:
        if (place := self._rejection()).key not in self.journal.latest:
            self._record(place, "turn", DONE, reply.as_json())
        messages += [reply, UserText(f"{wrong.message} Reply again, with only what was asked for.")]
        try:
            return self._read(await self._ask(prompt))
        except Invalid as still:
            message = "The model's reply did not have the form asked for, also on a second try."
            raise Failure("wrong_output", message, still.message) from None

    async def _use_in_view(self, turn: Place, number: int, call: ToolCall, said: str) -> ToolResult:
        if (show := self.task.on_tool) is None:
            return await self._use_tool(turn, number, call)
        shown = f"{turn.key}/{number}", said if number == 1 else "", call
        show(*shown, None)
        show(*shown, result := await self._use_tool(turn, number, call))
        return result

    async def _use_tool(self, turn: Place, number: int, call: ToolCall) -> ToolResult:
        """The model is told of its mistakes and of the tool's failures, so that it can go on."""
        tool = self.toolbox.tools.get(call.name)
        if tool is None:
            return ToolResult(call.id, "There is no such tool.", is_error=True)
        try:
            arguments = from_json(call.arguments or "{}", allow_inf_nan=False)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            return ToolResult(call.id, "The arguments must be a JSON object.", is_error=True)
        if problems := check_value(arguments, tool.spec.parameters):
            return ToolResult(call.id, " ".join(map(str, problems)), is_error=True)

        place = Place(f"{turn.key}/{number}", f"{turn.step}/{call.name}")
        try:
            value = await tool.use(self.journal, place, arguments, self.digest, self._begin_acting)
        except ToolFailed as failed:
            return ToolResult(call.id, str(failed), is_error=True)
        return ToolResult(call.id, value if isinstance(value, str) else to_json(value).decode())

    def _begin_acting(self) -> None:
        if not self.acted:
            self.acted, begun = True, self.place.within("task")
            self.journal.record(
                begun, "task", DONE, self.task.text, digest=self.digest, effect=True
            )

    def record_failure(self) -> None:
        said = self.reply.text if self.reply else None
        self._record(self._part("call", self.task.attempt), "turn", FAILED, said, calls=1)

    def _part(self, name: str, attempt: Sequence[int] = ()) -> Place:
        """The digest keeps conversations that began with different tasks apart."""
        key = f"{self.place.key}/{name}.{self.digest[:6]}{attempt or ''}"
        return Place(key, f"{self.place.step}/{name}")

    def _rejection(self) -> Place:
        """Where a reply of the wrong form is kept. A later attempt asks anew."""
        return self._part("wrong reply", self.task.attempt)

    def _record(
        self,
        place: Place,
        kind: str,
        status: str,
        value: Any,
        digest: str = "",
        effect: bool = False,
        calls: int = 0,
    ) -> None:
        detail: dict[str, Any] = {"agent": self.task.agent_id, "model": self.caller.model.name}
        if calls:
            detail["task"] = self.task.text
        if self.reply:
            detail["input_tokens"] = self.reply.usage.all_input_tokens
            detail["output_tokens"] = self.reply.usage.output_tokens
        self.reply, cost = None, self.caller.take_cost()
        self.journal.record(
            place,
            kind,
            status,
            value,
            digest=digest,
            effect=effect,
            detail=detail,
            calls=calls,
            cost=cost,
        )
