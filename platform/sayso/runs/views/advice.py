"""What a person can do about a run that went wrong, for each code of failure."""

from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from routines.definitions import routine_of
from routines.language import ToolStep, walk
from routines.places import path_of
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.runs.history import RunError
from sayso.runs.models import Run


class Fix(Enum):
    """Where a failure is put right."""

    RETRY = auto()
    MODELS = auto()
    SPEND = auto()
    CONNECTOR = auto()
    ROUTINE = auto()
    AGENT = auto()
    START = auto()
    ITEMS = auto()


_REMEDIES: list[tuple[str, Fix, str]] = [
    (
        "provider_error provider_dropped provider_timeout provider_unreadable",
        Fix.RETRY,
        "The model's provider did not give an answer. That often passes, so try again.",
    ),
    (
        "rate_limited",
        Fix.RETRY,
        "It was asked to slow down. Wait a little, then retry.",
    ),
    (
        "provider_rejected",
        Fix.RETRY,
        "The model's provider would not take this request, and the technical details say why. "
        "Retry, and if it recurs, have the step's task or its model changed.",
    ),
    (
        "provider_key provider_program provider_address provider_unreachable",
        Fix.MODELS,
        "Sayso cannot use the model's provider. Check its key and its address, then retry.",
    ),
    ("provider_quota", Fix.MODELS, "Add credit with the provider, or choose another, then retry."),
    (
        "unknown_alias unknown_model unknown_price",
        Fix.MODELS,
        "Choose a model that the provider offers, with its prices, then retry.",
    ),
    ("cut_off", Fix.MODELS, "Let the model write longer replies, then retry."),
    (
        "blocked_address",
        Fix.MODELS,
        "The address is on a private network. Staff can allow it under Models. Then retry.",
    ),
    ("over_budget", Fix.SPEND, "Raise the limit, or wait until it starts again. Then retry."),
    (
        "daily_tokens",
        Fix.AGENT,
        "The agent has used its allowance for today. Retry tomorrow, or give it more and start "
        "a new run.",
    ),
    (
        "max_turns max_depth",
        Fix.AGENT,
        "The agent did not finish. Give it more turns or a smaller task, then start a new run.",
    ),
    (
        "max_calls",
        Fix.RETRY,
        "The routine made as many calls as one run may. A retry does the rest.",
    ),
    (
        "wrong_output refused",
        Fix.RETRY,
        "A model may do better on another try. If it does not, have the step's task reworded.",
    ),
    (
        "timeout",
        Fix.RETRY,
        "It ran out of time. A retry has the full time again, for what is left.",
    ),
    (
        "connector_unusable lapsed unauthorized disconnected address_not_confirmed no_tool "
        "too_many_tools no_event changed wrong_id bad_document",
        Fix.CONNECTOR,
        "The connector needs an owner. Connect or confirm it again, then retry.",
    ),
    (
        "unreachable connection_lost session_lost tool_timeout",
        Fix.RETRY,
        "The other system did not answer. Retry once it is back.",
    ),
    (
        "tool_error http_error bad_answer mail_refused redirected not_found not_a_feed not_text "
        "forbidden unauthenticated conflict",
        Fix.CONNECTOR,
        "The other system turned the call down. Put right what it objects to, then retry.",
    ),
    (
        "unknown_outcome",
        Fix.RETRY,
        "Look in the other system to see whether it happened, then retry. It is not done twice.",
    ),
    ("expired", Fix.RETRY, "A retry puts the question in the inbox again."),
    ("cancelled", Fix.RETRY, "To finish what is left, retry."),
    (
        "crashed internal",
        Fix.RETRY,
        "The fault is in Sayso or its server. Retry, and if it recurs, tell the staff who host it.",
    ),
    ("needs_sample", Fix.START, "Preview it again with a stand-in for that step, or rehearse it."),
    (
        "turned_off",
        Fix.START,
        "Turn on the routine that this one uses, then start a new run.",
    ),
    (
        "erased no_conversation",
        Fix.START,
        "What it was about has been deleted. Start a new run for anything else that is left.",
    ),
    ("all_items_failed max_failures", Fix.ITEMS, "See why the items failed, then retry."),
    (
        "expression_failed missing_reference no_route no_key not_a_list script_failed wrong_input "
        "wrong_arguments bad_arguments invalid wrong_page endless_pages prompt_unwritable",
        Fix.ROUTINE,
        "The step does not fit the data that it got, so a retry is likely to fail the same way. "
        "Have the routine changed, then start a new run.",
    ),
    (
        "too_large too_many_items prompt_too_long",
        Fix.ROUTINE,
        "There was more than the step can take. Have the routine take less at a time, or raise "
        "its limit, then start a new run.",
    ),
]
REMEDIES = {code: (fix, text) for codes, fix, text in _REMEDIES for code in codes.split()}
_OTHERWISE = Fix.RETRY, "A retry goes on from here."
_ROUTINES_OWN_LIMIT = (
    Fix.ROUTINE,
    "The run reached the routine's own limit. A retry may spend as much again. For a larger "
    "limit, have the routine changed.",
)


class Link(NamedTuple):
    label: str
    url: str
    message: str = ""
    """With it, the link is a button that posts it."""


class Advice(NamedTuple):
    error: RunError
    text: str
    links: list[Link]
    """Only those that this member may open."""
    retry_helps: bool


def advice_for(grant: Grant, run: Run, error: RunError) -> Advice:
    fix, text = REMEDIES.get(error.code, _OTHERWISE)
    is_own_limit = fix == Fix.SPEND and "limits.max_cost" in error.message
    if is_own_limit:
        fix, text = _ROUTINES_OWN_LIMIT
    retry_helps = is_own_limit or fix not in (Fix.ROUTINE, Fix.START)
    return Advice(error, text, _links(grant, run, error, fix), retry_helps)


def _links(grant: Grant, run: Run, error: RunError, fix: Fix) -> list[Link]:
    if fix == Fix.ITEMS:
        query = urlencode({"show": "items", "of": path_of(error.step), "status": "failed"})
        return [Link("See the failed items", f"{run.path}?{query}#details")]
    if grant.role == Role.OPERATOR:
        return []
    step_id = path_of(error.step).partition(">")[0].split("/")
    steps = [step for step in walk(routine_of(run.revision_id).steps) if step.id in step_id]
    step = steps[-1] if steps and ">" not in error.step else None
    match fix:
        case Fix.MODELS if grant.is_owner:
            return [Link("Open Models", reverse("providers"))]
        case Fix.SPEND if grant.is_owner:
            return [Link("Raise the limit", reverse("spend") + "#limits")]
        case Fix.CONNECTOR if isinstance(step, ToolStep):
            name = step.tool.partition(".")[0]
            return [Link(f"Open the connector “{name}”", reverse("connector", args=[name]))]
        case Fix.CONNECTOR:
            return [Link("Open Connectors", reverse("connectors"))]
        case Fix.AGENT if step and (agent := getattr(step, "agent", None)):
            return [Link(f"Edit the agent “{agent}”", reverse("edit_agent", args=[agent]))]
        case Fix.AGENT:
            return [Link("Open Agents", reverse("agents"))]
        case Fix.ROUTINE | Fix.START if run.subject.deleted_at:
            return [Link("Open Routines", reverse("routines"))]
        case Fix.ROUTINE:
            where = f" at the step {error.step}" if error.step else ""
            request = f'The run {run.id} of the routine "{run.slug}" failed{where}. Find out why, '
            return [
                Link("Ask the builder to fix it", reverse("open_builder"), f"{request}and fix it."),
                Link("Edit the routine", reverse("edit_routine", args=[run.slug])),
            ]
        case Fix.START:
            return [Link("Open the routine", reverse("routine", args=[run.slug]))]
    return []
