"""What is worth an owner's look in an agent's artifacts. All of it is computed, with no model."""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta

from django.utils import timezone
from pydantic import Field

from agents.config import live_config
from agents.guidance.duplicates import answers_differ, near_duplicates
from agents.guidance.quotes import fallen
from agents.guidance.shapes import QA, Alert, Procedure, Shape, ToolRequirement, Workflow
from agents.guidance.transcripts import production
from connectors.directory import Directory
from sayso.accounts.grants import Grant
from sayso.registry.shapes import Result
from sayso.reviews.models import Subject

RECENT = timedelta(days=30)
_TOOL_NAME = re.compile(r"(?<![\w./@-])([a-z0-9][a-z0-9_-]{0,63})\.([a-z]\w{0,63})(?![\w@/]|\.\w)")


class Doubt(Result):
    code: str
    message: str
    artifact_keys: list[str] = Field([], description="Those that it is about.")


def is_connected(directory: Directory, agent: Subject, tool: str) -> bool:
    """Whether the live agent can call it now."""
    config = live_config(agent)
    return config is not None and tool in config.tools and not directory.blockers([tool])


def doubts_about(grant: Grant, agent: Subject, shapes: Mapping[str, Shape]) -> Iterator[Doubt]:
    """About these artifacts, as a set that the agent has or would have."""
    entries = {key: shape for key, shape in shapes.items() if isinstance(shape, QA)}
    yield from _repeats(entries)
    gone = fallen(grant, (each for shape in shapes.values() for each in shape.evidence))
    for key, shape in shapes.items():
        for source in sorted({each.ref for each in shape.evidence if each in gone}):
            message = f'The source "{source}" has changed, and no longer says what "{key}" quotes.'
            yield _doubt("source_changed", message, key)
    for key, entry in entries.items():
        if not entry.is_usable:
            yield _doubt("needs_owner_input", f'"{key}" is not used until it has an answer.', key)
    yield from _tools(grant, agent, shapes)
    yield from _form_values(shapes)


def unanswered(grant: Grant, agent: Subject) -> Iterator[Doubt]:
    recent = production(grant).filter(agent=agent, last_message_at__gt=timezone.now() - RECENT)
    if count := recent.filter(unanswered=True).count():
        counted = f"{count:,} conversation{'s' * (count > 1)}"
        message = f"A customer got no answer in {counted} of the last {RECENT.days} days."
        yield _doubt("unanswered_questions", message)


def _doubt(code: str, message: str, *keys: str) -> Doubt:
    return Doubt(code=code, message=message, artifact_keys=list(keys))


def _repeats(entries: Mapping[str, QA]) -> Iterator[Doubt]:
    for key, first in near_duplicates({k: each.question for k, each in entries.items()}).items():
        one, other = entries[first], entries[key]
        same = f'"{first}" and "{key}" ask the same question'
        if one.is_usable and other.is_usable and answers_differ(one.answer, other.answer):
            yield _doubt("conflicting_qa", f"{same}, and their answers conflict.", first, key)
        else:
            yield _doubt("duplicate_qa", f"{same}, so one is a duplicate.", first, key)


def _tools(grant: Grant, agent: Subject, shapes: Mapping[str, Shape]) -> Iterator[Doubt]:
    directory, config, code = Directory(grant), live_config(agent), "tool_not_connected"
    own = config.tools if config else []
    for problem in directory.blockers(own):
        yield _doubt(code, f"A tool of the agent is not connected. {problem.message}")
    bound = dict(agent.artifacts.exclude(tool="").values_list("key", "tool"))
    texts = {"": config.instructions if config else ""}
    for key, shape in shapes.items():
        if isinstance(shape, Procedure):
            texts[key] = "\n".join([shape.instructions, *shape.steps])
        elif isinstance(shape, ToolRequirement) and not (
            key in bound and is_connected(directory, agent, bound[key])
        ):
            yield _doubt(code, f'No tool is connected for "{key}" ({shape.status}).', key)
    for key, text in texts.items():
        for connector, tool in dict.fromkeys(_TOOL_NAME.findall(text)):
            name = f"{connector}.{tool}"
            # Without this, "example.com" would count as a tool.
            if name not in own and ("_" in tool or directory.tool(name)):
                where = f'"{key}" names' if key else "The instructions name"
                message = f'{where} the tool "{name}", which the agent does not have.'
                yield _doubt(code, message, *filter(None, [key]))


def _form_values(shapes: Mapping[str, Shape]) -> Iterator[Doubt]:
    asked = {
        (workflow, step.name)
        for key, shape in shapes.items()
        if isinstance(shape, Workflow)
        for step in shape.fields
        for workflow in (key, None)
    }
    for key, shape in shapes.items():
        test = shape.form_value if isinstance(shape, Alert) else None
        if test and (test.workflow, test.field) not in asked:
            message = f'"{key}" watches the field "{test.field}", which no such workflow asks.'
            yield _doubt("unknown_field", message, key)
