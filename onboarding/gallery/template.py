"""What a template's file says, and the routine that it makes from some answers."""

import string
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict

from onboarding.gallery.timing import Day, HowOften
from sales.tools import Area
from sayso.errors import NotFound, did_you_mean


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class LinkSpec(_Part):
    """A connector that the routine uses. Its name, after a `$`, stands for the connector's id."""

    question: str
    help: str = ""
    kind: Literal["email", "feed"] | None = None
    catalog_id: str = ""
    """In place of `kind`."""
    tries: str = ""
    """An event that is polled once at a new address, to see that it holds the right thing."""


class UsualTime(_Part):
    day: Day
    time: str


class Template(_Part):
    id: str
    title: str
    summary: str
    icon: str
    does: list[str]
    sales: list[Area] = []
    channel: str = ""
    """What a customers' channel is needed for, if one is."""
    links: dict[str, LinkSpec] = {}
    asks: list[str] = []
    """Inputs of the routine. An answer becomes the input's default, so it is only ever a value."""
    schedule: UsualTime | None = None
    trigger: dict[str, Any] | None = None
    how_often: HowOften | None = None
    """For a trigger that is polled, if the owner may choose."""
    routine: dict[str, Any]

    def inputs(self, business: str) -> dict[str, Any]:
        return dict(filled(self.routine.get("inputs", {}), {"business": business}))

    def document(self, name: str, business: str, answers: Mapping[str, Any]) -> dict[str, Any]:
        """`answers` has a connector's id for each link."""
        inputs = self.inputs(business)
        for asked in self.asks:
            inputs[asked]["default"] = answers[asked]
        heading = {"name": name, "title": self.title, "description": self.summary}
        body = filled(self.routine, {link: answers[link] for link in self.links})
        return dict(heading | body | ({"inputs": inputs} if inputs else {}))

    @property
    def uses_a_model(self) -> bool:
        return _calls_an_agent(self.routine["steps"])


def filled(value: Any, names: Mapping[str, str]) -> Any:
    """A copy with each `$name` replaced."""
    match value:
        case str():
            return string.Template(value).safe_substitute(names)
        case list():
            return [filled(each, names) for each in value]
        case dict():
            return {key: filled(each, names) for key, each in value.items()}
    return value


def _calls_an_agent(value: Any) -> bool:
    if isinstance(value, dict):
        return "agent" in value or any(map(_calls_an_agent, value.values()))
    return isinstance(value, list) and any(map(_calls_an_agent, value))


@cache
def templates() -> dict[str, Template]:
    """Those that need least come first."""
    found = [
        Template(id=path.stem, **yaml.load(path.read_bytes(), yaml.CSafeLoader))
        for path in Path(__file__).with_name("templates").glob("*.yaml")
    ]
    found.sort(key=lambda each: (len(each.links), each.uses_a_model, bool(each.channel), each.id))
    return {each.id: each for each in found}


def template_named(template_id: str) -> Template:
    if found := templates().get(template_id):
        return found
    hint = did_you_mean(template_id, templates()) or f"There are: {', '.join(templates())}."
    raise NotFound(f'There is no template "{template_id}". {hint}')
