"""Agents as reviews see them."""

from collections.abc import Iterator, Mapping

from agents.config import AGENT, AgentConfig, config_of
from agents.memory.transfer import brought_files
from agents.providers.aliases import blockers_among, models_of
from connectors.directory import Directory
from sayso.accounts.scopes import Scope
from sayso.errors import Problem, did_you_mean
from sayso.reviews.catalog import Catalog
from sayso.reviews.kinds import Findings, Kind
from sayso.reviews.models import Revision, Subject, reference
from sayso.schemas import check_value

DEFAULT_ALIAS = "default"
_NAMED = {"skills": "skill", "knowledge": "source", "delegates": AGENT, "routines": "routine"}
_PARTS_OF_ARGUMENTS = ("properties", "$defs", "definitions")


class AgentKind(Kind):
    write_scope = Scope.AGENTS_WRITE

    def examine(self, catalog: Catalog, subject: Subject, revision: Revision) -> Findings:
        config = config_of(revision.id)
        directory = catalog.once(Directory)
        pins = catalog.closure([subject.reference])
        names = tools_in(pins)
        tools = [tool for name in names if (tool := directory.tool(name))]
        aliases = [config_of(pin.id).model for ref, pin in pins.items() if is_agent(ref)]
        return Findings(
            problems=check_agent(catalog, config),
            blockers=[
                *catalog.missing_or_off(pins),
                *blockers_among(catalog.once(models_of), aliases),
                *directory.blockers(names),
            ],
            warnings=brought_files(catalog, subject),
            facts={
                "model": config.model,
                "skills": config.skills,
                "knowledge": config.knowledge,
                "memory": "on" if config.memory else "off",
                "effects": sorted({tool.effect for tool in tools}),
                "tools": {tool.full_name: tool.effect for tool in tools},
                "delegates": _others(pins, AGENT, subject),
                "routines": _others(pins, "routine", subject),
                "daily_tokens": config.daily_tokens,
                "builder": config.builder,
            },
            basis=directory.basis(names),
        )


def _others(pins: Mapping[str, Revision], kind: str, subject: Subject) -> list[str]:
    """Those of a kind that the subject reaches, directly or not."""
    refs = (ref.partition(":") for ref in pins if ref != subject.reference)
    return sorted(slug for its_kind, _, slug in refs if its_kind == kind)


def is_agent(ref: str) -> bool:
    return ref.startswith(f"{AGENT}:")


def tools_in(pins: Mapping[str, Revision]) -> list[str]:
    """Every connector tool that any of these agents and routines names."""
    used = {ref for revision in pins.values() for ref in revision.uses}
    return sorted(ref.removeprefix("tool:") for ref in used if ref.startswith("tool:"))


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


def agent_in(catalog: Catalog, slug: str) -> AgentConfig | None:
    revision = catalog.revision(reference(AGENT, slug))
    return config_of(revision.id) if revision else None
