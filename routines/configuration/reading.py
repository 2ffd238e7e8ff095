"""From a folder's files to what they define, as far as that can be told without the account."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import yaml
from pydantic_core import to_jsonable_python

from agents.config import AGENT, AgentConfig
from agents.skills.bundles import SKILL, as_text
from agents.skills.checks import examined
from routines.automation.definitions import ScheduleDefinition, TriggerDefinition
from routines.configuration import layout
from routines.definitions import ROUTINE
from routines.language.limits import MAX_TEXT_BYTES
from routines.language.yaml_reader import read_yaml
from routines.models import Automation, Schedule, Trigger
from sayso.errors import Conflict, Invalid, NotFound, Problem, TooLarge
from sayso.registry.invoke import validated

_AGENT_FILE = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)(.*)", re.DOTALL | re.MULTILINE)


class AutomationFile(NamedTuple):
    path: str
    routine: str
    key: str
    definition: ScheduleDefinition | TriggerDefinition

    @property
    def kind(self) -> type[Automation]:
        return Schedule if isinstance(self.definition, ScheduleDefinition) else Trigger


@dataclass
class Contents:
    routines: dict[str, str] = field(default_factory=dict)
    agents: dict[str, AgentConfig] = field(default_factory=dict)
    skills: dict[str, dict[str, bytes]] = field(default_factory=dict)
    automation: list[AutomationFile] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@contextmanager
def noting(problems: list[Problem], path: str) -> Iterator[None]:
    """Turn a refusal into problems of that file, and go on."""
    try:
        yield
    except (Invalid, TooLarge, Conflict, NotFound) as refusal:
        problems += [
            replace(each, path=f"{path}: {each.path}" if each.path else path)
            for each in refusal.problems or [Problem("", refusal.message)]
        ]


def read_folder(files: Mapping[str, bytes]) -> Contents:
    found = Contents()
    skills: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
    for path, content in sorted(files.items()):
        with noting(found.problems, path):
            if path == layout.MARKER:
                if _fields(_text(content)) != layout.FORMAT:
                    raise Invalid("This Sayso reads only `format: 1`.")
            elif (place := layout.place_of(path)) and place[0] == SKILL:
                skills[place[1]][place[2]] = content
            elif place:
                _read_file(found, path, *place, _text(content))
            elif path.partition("/")[0] in layout.FOLDERS and "/." not in path:
                raise Invalid.at("", "Nothing is read from this path.", layout.PATHS_IN_WORDS)
            else:
                found.ignored.append(path)
    for slug, its_files in skills.items():
        with noting(found.problems, f"skills/{slug}"):
            found.skills[slug] = examined(its_files, slug)
    return found


def _read_file(found: Contents, path: str, kind: str, slug: str, name: str, text: str) -> None:
    if kind == ROUTINE:
        found.routines[slug] = text
    elif kind == AGENT:
        found.agents[slug] = _agent(text)
    else:
        shape = ScheduleDefinition if kind == "schedule" else TriggerDefinition
        definition: Any = validated(shape, _fields(text))
        found.automation.append(AutomationFile(path, slug, layout.key_for(name), definition))


def _text(content: bytes) -> str:
    if len(content) > MAX_TEXT_BYTES:
        raise TooLarge(f"The file is larger than the limit of {MAX_TEXT_BYTES:,} bytes.")
    if (text := as_text(content)) is None:
        raise Invalid("The file is not UTF-8 text.")
    return text


def _fields(text: str) -> dict[str, Any]:
    document = read_yaml(text)
    if document.problems:
        raise Invalid(str(document.problems[0]), document.problems)
    if not isinstance(fields := document.root.value(), dict):
        raise Invalid("Write one `name: value` on each line.")
    return fields


def _agent(text: str) -> AgentConfig:
    # Git on Windows changes every line end, which must not make a new draft of each agent.
    if text.partition("\n")[0].endswith("\r"):
        text = text.replace("\r\n", "\n")
    if (parts := _AGENT_FILE.match(text)) is None:
        raise Invalid("Put the settings between two lines of ---, and then the instructions.")
    settings: Any = {}
    if parts[1].strip():
        _fields(f"\n{parts[1]}")  # Refuses what is past a limit, and names the line of a mistake.
        try:
            # An agent's text is written in PyYAML's dialect, so it is read back in that one.
            settings = to_jsonable_python(yaml.safe_load(parts[1]))
        except (yaml.YAMLError, ValueError):
            raise Invalid("The settings are not YAML. Put unusual values in quotes.") from None
    if not isinstance(settings, dict) or "instructions" in settings:
        raise Invalid("The settings are `name: value` lines, and the instructions follow them.")
    return validated(AgentConfig, settings | {"instructions": parts[2]})
