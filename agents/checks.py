"""Checking an agent's configuration against what the account has."""

from collections.abc import Iterator

from agents.config import AGENT, DEFAULT_ALIAS, AgentConfig
from agents.providers.aliases import models_of
from connectors.directory import Directory
from sayso.errors import Problem, did_you_mean
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import reference
from sayso.schemas import check_value

_NAMED = {"skills": "skill", "knowledge": "source", "delegates": AGENT, "routines": "routine"}
_PARTS_OF_ARGUMENTS = ("properties", "$defs", "definitions")


def check_agent(catalog: Catalog, config: AgentConfig) -> list[Problem]:
    """Whatever it names that does not exist."""
    problems = []
    aliases = {DEFAULT_ALIAS, *catalog.once(models_of)}
    if config.model not in aliases:
        hint = did_you_mean(config.model, aliases) or f"Use one of: {', '.join(sorted(aliases))}."
        problems.append(Problem("model", f'There is no model alias "{config.model}".', hint))
    directory = catalog.once(Directory)
    for index, name in enumerate(config.tools):
        if directory.tool(name) is None:
            nearest = did_you_mean(name, directory.names())
            problems.append(Problem(f"tools[{index}]", f'There is no tool "{name}".', nearest))
    problems += _check_fixed_arguments(config, directory)
    for field, kind in _NAMED.items():
        for index, slug in enumerate(getattr(config, field)):
            if catalog.revision(reference(kind, slug)) is None:
                nearest = did_you_mean(slug, catalog.slugs(kind))
                message = f'There is no {kind} "{slug}".'
                problems.append(Problem(f"{field}[{index}]", message, nearest))
    return problems


def _check_fixed_arguments(config: AgentConfig, directory: Directory) -> Iterator[Problem]:
    for name, fixed in config.fixed_arguments.items():
        path = f"fixed_arguments.{name}"
        if name not in config.tools:
            nearest = did_you_mean(name, config.tools)
            yield Problem(path, f'"{name}" is not among the agent\'s `tools`.', nearest)
        elif tool := directory.tool(name):
            # A misspelt name would leave the real argument to the model.
            known = tool.input_schema.get("properties", {})
            for argument in sorted(fixed.keys() - known.keys()):
                message = f'The tool has no argument "{argument}".'
                yield Problem(f"{path}.{argument}", message, did_you_mean(argument, known))
            parts = {key: tool.input_schema.get(key, {}) for key in _PARTS_OF_ARGUMENTS}
            yield from check_value(fixed, parts, path)
