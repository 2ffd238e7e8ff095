"""The builder's tools: the registry's operations, called for the member who is talking to it."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

from pydantic_core import to_json

from agents.conversations.models import Conversation
from agents.conversations.speaker import members_own_chat, speaker_now
from agents.providers.messages import ToolSpec
from agents.toolbox import AgentTool, Equipping, Toolbox
from sayso import manual
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import DEFAULT_SCOPES, Scope
from sayso.database import in_thread
from sayso.errors import Failure, SaysoError, did_you_mean
from sayso.registry.contract import brief, input_schema
from sayso.registry.invoke import Call
from sayso.registry.operation import FOR_ROUTINES, Operation, Surface, all_operations
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place, digest_of
from sayso.runs.models import Entry

MAX_RESULT_LENGTH = 40_000
_OPERATION = "operation"
_REMEMBERED = 40
_AT_HAND = {*FOR_ROUTINES, "list_connectors", "list_routines"} - {"get_routine_authoring_context"}
"""Tools of their own. The other operations cost the prompt only their names."""
_NAME = {"name": {"type": "string"}}
_NAME_SHAPE = {"type": "object", "properties": _NAME, "required": ["name"]}
_CALL_SHAPE = _NAME_SHAPE | {
    "properties": _NAME | {"input": {"type": "object"}},
    "additionalProperties": False,
}
_NOT_HERE = (
    "Here you cannot look at or change the account. You can do that only when a signed-in member "
    "talks to you directly, under Chats in the dashboard."
)
_NO_ACTIVATION = (
    "You cannot turn automation on or off, or reschedule it, unless an owner ticks "
    '"Let it turn automation on and off" under the message box.'
)


def builder_grant(chat: Conversation) -> Grant:
    """Read afresh for each call. It is no sign-in, so nothing that is only an owner's takes it."""
    member = speaker_now(chat)
    is_ticked = Conversation.objects.filter(id=chat.id, may_activate=True).exists()
    most = {*DEFAULT_SCOPES, Scope.ACTIVATE} if is_ticked else set(DEFAULT_SCOPES)
    actor = f"{chat.agent.slug} (agent, for {member.actor})"
    return replace(member, scopes=member.scopes & most, actor=actor, signed_in=False)


def add_operations(equipping: Equipping, toolbox: Toolbox) -> None:
    if not equipping.config.builder:
        return
    if (chat := members_own_chat(equipping)) is None:
        toolbox.notes.append(_NOT_HERE)
        return
    try:
        grant = builder_grant(chat)
    except SaysoError as refusal:
        raise Failure(refusal.code, refusal.message) from None
    call = partial(_call, equipping.purse.execution, chat)
    allowed = {
        name: operation
        for name, operation in all_operations().items()
        if Surface.AGENTS in operation.surfaces and operation.allows(grant)
    }
    for name, operation in allowed.items():
        if name in _AT_HAND:
            toolbox.tools[name] = AgentTool(_spec(operation), partial(call, operation))

    def named(given: dict[str, Any]) -> Operation[Any]:
        if found := allowed.get(given["name"]):
            return found
        hint = did_you_mean(given["name"][:80], allowed) or "call_operation lists them."
        raise Failure("not_found", f"You have no such operation. {hint}")

    async def describe(place: Place, given: dict[str, Any]) -> Any:
        return _spec(named(given))

    async def call_other(place: Place, given: dict[str, Any]) -> Any:
        return await call(named(given), place, given.get("input", {}))

    others = ", ".join(name for name in allowed if name not in _AT_HAND)
    about = f"Call another operation, once describe_operation has given its input: {others}."
    toolbox.tools["call_operation"] = AgentTool(
        ToolSpec("call_operation", about, _CALL_SHAPE), call_other
    )
    spec = ToolSpec("describe_operation", "What an operation does, and its input.", _NAME_SHAPE)
    toolbox.tools[spec.name] = AgentTool(spec, describe)

    toolbox.notes.append(manual.read_page("routine-guide").text)
    today = equipping.purse.execution.run.created_at.astimezone(grant.account.zone)
    toolbox.notes.append(
        f"The account's time zone is {today.tzinfo}. Today is {today:%A %Y-%m-%d}."
    )
    if Scope.ACTIVATE not in grant.scopes:
        toolbox.notes.append(_NO_ACTIVATION)
    if saved := _saved_earlier(chat):
        toolbox.notes.append("What you did earlier in this conversation, oldest first:\n" + saved)


@cache
def _spec(operation: Operation[Any]) -> ToolSpec:
    schema = brief(input_schema(operation))
    schema["properties"].pop("idempotency_key", None)
    description = " ".join(operation.description.split())
    return ToolSpec(operation.name, description, schema)


async def _call(
    execution: Execution,
    chat: Conversation,
    operation: Operation[Any],
    place: Place,
    given: dict[str, Any],
) -> Any:
    digest, writes = digest_of(operation.name, given), not operation.read_only
    if found := execution.journal.find(place, digest):
        return found.value
    if writes:
        # The model's choice is durable first, so a replay comes back here with the same key.
        await execution.synced()
    execution.check()
    key = f"builder:{digest_of(execution.run.origin, place.key, digest)}"
    try:
        grant = await in_thread(builder_grant, chat)
        result = await Call(grant, operation, given | {"idempotency_key": key}).make_async()
    except SaysoError as refusal:
        unsaid = [str(each) for each in refusal.problems if str(each) not in refusal.message]
        raise Failure(refusal.code, refusal.message, "\n".join(unsaid)) from None
    text = result.model_dump_json()
    if len(text) > MAX_RESULT_LENGTH:
        text = f"{text[:MAX_RESULT_LENGTH]}\n[The rest is cut off. Ask for less at once.]"
    named = {
        name: value
        for name, value in vars(result).items()
        if value is not None and name.endswith(("_id", "revision"))
    }
    named |= {name: given[name] for name in ("enabled", "when") if name in given}
    detail = {"did": f"{operation.name}: {to_json(named).decode()}"}
    execution.journal.record(
        place, _OPERATION, DONE, text, digest=digest, effect=writes, detail=detail
    )
    return text


def _saved_earlier(chat: Conversation) -> str:
    """History keeps only what was said, and a model may not have said what it saved."""
    turns = chat.messages.exclude(run_id=None).values("run_id")
    writes = Entry.objects.filter(run_id__in=turns, kind=_OPERATION, effect=True)
    latest = writes.order_by("-at", "-number").values_list("detail", flat=True)[:_REMEMBERED]
    return "\n".join(f"- {detail['did']}" for detail in reversed(list(latest)))
