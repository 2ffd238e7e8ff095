"""What a template asks an account, as a JSON Schema whose titles are the questions."""

from collections.abc import Mapping
from typing import Any, get_args

from onboarding.gallery.links import address_of, candidates
from onboarding.gallery.template import LinkSpec, Template
from onboarding.gallery.timing import INTERVALS, Day
from sayso.accounts.grants import Grant
from sayso.errors import Invalid
from sayso.schemas import check_value

_MAILBOX = "Its email address. A new one is taken to be at Gmail, unless you name its servers."
_MAIL_SERVERS = {"imap": "Incoming mail server (IMAP)", "smtp": "Outgoing mail server (SMTP)"}


def questions_for(grant: Grant, template: Template) -> dict[str, Any]:
    asked = {}
    for name, spec in template.links.items():
        asked[name] = _link_question(grant, spec)
        if spec.kind == "email":
            asked |= {
                f"{name}_{protocol}": _server_question(protocol) for protocol in _MAIL_SERVERS
            }
    inputs = template.inputs(grant.account.name)
    asked |= {name: inputs[name] for name in template.asks}
    if usual := template.schedule:
        asked["day"] = {"title": "When?", "enum": list(get_args(Day)), "default": usual.day}
        asked["time"] = {
            "title": "At what time?",
            "description": f"In your time zone, {grant.account.timezone}.",
            "type": "string",
            "format": "time-of-day",
            "pattern": "^([01]?[0-9]|2[0-3]):[0-5][0-9]$",
            "default": usual.time,
        }
    if template.how_often:
        often = {"enum": list(INTERVALS), "default": template.how_often}
        asked["how_often"] = {"title": "How often should it look?", **often}
    return {
        "type": "object",
        "properties": asked,
        "required": [name for name, question in asked.items() if "default" not in question],
        "additionalProperties": False,
    }


def complete_answers(grant: Grant, template: Template, given: Mapping[str, Any]) -> dict[str, Any]:
    schema = questions_for(grant, template)
    if problems := check_value(given, schema, "answers"):
        raise Invalid(f"Nothing was saved. {problems[0]}", problems)
    return {name: given.get(name, q.get("default")) for name, q in schema["properties"].items()}


def _link_question(grant: Grant, spec: LinkSpec) -> dict[str, Any]:
    known = [address_of(row) for row in candidates(grant, spec)]
    if spec.catalog_id:
        choices = known or [spec.catalog_id]
        return {"title": spec.question, "enum": choices, "default": choices[0]}
    is_mailbox = spec.kind == "email"
    question = {
        "title": spec.question,
        "description": spec.help or (_MAILBOX if is_mailbox else ""),
        "type": "string",
        "minLength": 1,
        "maxLength": 320 if is_mailbox else 2000,
        "format": "email" if is_mailbox else "uri",
        "examples": known,
    }
    return question | ({"default": known[0]} if is_mailbox and known else {})


def _server_question(protocol: str) -> dict[str, Any]:
    return {
        "title": _MAIL_SERVERS[protocol],
        "description": f"For a new mailbox that is not at Gmail. Such as {protocol}.example.com.",
        "type": "string",
        "format": "hostname",
        "pattern": "^[A-Za-z0-9.-]*$",
        "maxLength": 253,
        "default": "",
    }
