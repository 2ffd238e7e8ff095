"""Settings and other small documents as labelled facts, for those who do not read YAML."""

from typing import Any

import yaml
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst

_SPELLED = {word.lower(): word for word in ("API", "IMAP", "OAuth", "OpenAPI", "SMTP", "URL")}
_NAMES = {
    "after_hours": "Hours with no reply",
    "agent_id": "Answered by",
    "allowed_origins": "Only on these sites",
    "needs_approval": "A person approves each",
}
# The page's heading already says these.
_SAID = ("artifact_key", "kind")


def label_of(name: str) -> str:
    words = name.replace(".", "_").split("_")
    return _NAMES.get(name) or capfirst(" ".join(_SPELLED.get(word, word) for word in words))


def outline(text: str) -> str:
    """`text` is a mapping that Sayso itself wrote as YAML. What is empty is left out."""
    document = yaml.safe_load(text)
    own = {name: value for name, value in document.items() if name not in (*_SAID, "settings")}
    return _html(own | document.get("settings", {}))


def _html(value: Any) -> str:
    match value:
        case dict():
            filled = {name: each for name, each in value.items() if each not in (None, "", [], {})}
            rows = ((label_of(str(name)), _html(each)) for name, each in filled.items())
            facts = format_html_join("", "<dt>{}</dt><dd>{}</dd>", rows)
            return format_html('<dl class="facts outline">{}</dl>', facts)
        case list():
            return format_html_join("", "<div>{}</div>", ([_html(each)] for each in value))
        case bool():
            return "Yes" if value else "No"
        case float() if value.is_integer():
            return str(int(value))
    return format_html('<span class="pre-wrap">{}</span>', value)
