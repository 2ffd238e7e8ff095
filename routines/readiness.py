"""Whether a routine could run now. Nothing here contacts anybody."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from uuid import UUID

from agents.config import AGENT, config_of
from agents.providers.aliases import blockers_among, models_of
from connectors.directory import Directory
from routines.definitions import ROUTINE, inventory_of, routine_of
from routines.language import AgentStep, RouterStep, analyse, uses, walk
from sayso.errors import Problem
from sayso.reviews.catalog import Catalog
from sayso.reviews.memo import Kept
from sayso.reviews.models import Revision, Subject, reference


@dataclass(frozen=True)
class Needs:
    aliases: frozenset[str]
    tools: frozenset[str]
    has_foreign_keys: bool


_NEEDS: Kept[Hashable, Needs] = Kept(4096)


def needs_of(pins: Mapping[str, Revision], samples: Collection[str] = ()) -> Needs:
    """`samples` are the steps that a preview does not run."""
    key = tuple((ref, revision.id) for ref, revision in pins.items()), frozenset(samples)
    return _NEEDS.get(key, lambda: _needs(*key))


def _needs(pins: tuple[tuple[str, UUID], ...], samples: frozenset[str]) -> Needs:
    agents = {ref: config_of(id) for ref, id in pins if ref.startswith(f"{AGENT}:")}
    routines = [routine_of(id) for ref, id in pins if ref.startswith(f"{ROUTINE}:")]
    steps = [step for routine in routines for step in walk(routine.steps)]
    aliases = {
        step.model or agent.model
        for step in steps
        if isinstance(step, AgentStep | RouterStep) and step.id not in samples
        if (agent := agents.get(reference(AGENT, step.agent or "")))
    }
    delegates = {reference(AGENT, slug) for agent in agents.values() for slug in agent.delegates}
    aliases.update(agent.model for ref, agent in agents.items() if ref in delegates)
    tools = {name for routine in routines for name in uses(routine).tools}
    tools.update(name for agent in agents.values() for name in agent.tools)
    foreign = any(routine.foreign for routine in routines) or any(step.foreign for step in steps)
    return Needs(frozenset(aliases), frozenset(tools), foreign)


def blockers(catalog: Catalog, subject: Subject, pins: Mapping[str, Revision]) -> list[Problem]:
    """What stands in the way of a live run of these revisions, which are valid."""
    needs = needs_of(pins)
    found = catalog.missing_or_off(pins)
    if needs.aliases:
        found += blockers_among(catalog.once(models_of), needs.aliases)
    if needs.tools:
        found += catalog.once(Directory).blockers(needs.tools)
    if needs.has_foreign_keys and not found:
        found += analyse(routine_of(pins[subject.reference].id), inventory_of(catalog)).blockers
    return found
