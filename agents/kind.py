"""Agents as reviews see them."""

from collections.abc import Mapping

from agents.checks import check_agent
from agents.config import AGENT, AgentConfig, config_of
from agents.memory.transfer import brought_files
from agents.providers.aliases import blockers_among, models_of
from connectors.directory import Directory
from sayso.accounts.scopes import Scope
from sayso.reviews.catalog import Catalog
from sayso.reviews.kinds import Findings, Kind
from sayso.reviews.models import Revision, Subject, reference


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


def agent_in(catalog: Catalog, slug: str) -> AgentConfig | None:
    revision = catalog.revision(reference(AGENT, slug))
    return config_of(revision.id) if revision else None
