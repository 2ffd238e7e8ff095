"""`SKILL.md`, as the Agent Skills specification has it."""

import re
from dataclasses import dataclass

import yaml

from sayso.errors import Invalid, Problem
from sayso.yaml_text import with_front_matter

SKILL_MD = "SKILL.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.{0,20000}?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)
_USABLE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_PORTABLE_NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
_PORTABLE_DESCRIPTION = 1024
LONGEST_DESCRIPTION = 4000


@dataclass(frozen=True)
class SkillMd:
    name: str
    description: str
    instructions: str
    warnings: list[Problem]


def write_skill_md(name: str, description: str, instructions: str) -> str:
    return with_front_matter({"name": name, "description": description}, instructions)


def read_skill_md(text: str | None) -> SkillMd:
    """What breaks the specification but works here is a warning."""
    if text is None:
        raise Invalid.at(SKILL_MD, f"A skill needs a {SKILL_MD}, as UTF-8 text.")
    if (head := _FRONT_MATTER.match(text)) is None:
        hint = "Put `name` and `description` between two lines of ---."
        raise Invalid.at(SKILL_MD, f"{SKILL_MD} does not start with YAML front matter.", hint)
    try:
        # This loader reads every value as text, and builds no other kind of object.
        fields = yaml.load(head[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = f"The front matter is not YAML: {getattr(error, 'problem', 'it cannot be read')}."
        hint = "Put a value that holds a colon in quotes."
        problem = Problem(SKILL_MD, message, hint, mark and mark.line + 2)
        raise Invalid(str(problem), [problem]) from None
    fields = fields if isinstance(fields, dict) else {}
    name, description = fields.get("name"), fields.get("description")
    if not (isinstance(name, str) and _USABLE_NAME.fullmatch(name)):
        message = f"{SKILL_MD} needs a `name` of up to 64 lower-case letters, digits and hyphens."
        raise Invalid.at(SKILL_MD, message)
    if not (isinstance(description, str) and 0 < len(description.strip()) <= LONGEST_DESCRIPTION):
        message = f"{SKILL_MD} needs a `description` of up to {LONGEST_DESCRIPTION:,} characters."
        raise Invalid.at(SKILL_MD, message, "Say what the skill does and when to use it.")

    notes = []
    if not _PORTABLE_NAME.fullmatch(name):
        notes.append("Other products take only names with single hyphens between words.")
    if len(description) > _PORTABLE_DESCRIPTION:
        notes.append(f"Other products take a description of {_PORTABLE_DESCRIPTION:,} characters.")
    if fields.get("allowed-tools"):
        notes.append("`allowed-tools` grants nothing: a skill has the tools of its agent.")
    if isinstance(needs := fields.get("compatibility"), str) and needs:
        notes.append(f"It says that it needs: {needs[:500]}")
    warnings = [Problem(SKILL_MD, note) for note in notes]
    return SkillMd(name, description.strip(), text[head.end() :].strip(), warnings)
