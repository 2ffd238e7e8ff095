"""Between stored revisions and the routine language."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from typing import TypeVar
from uuid import UUID

from agents.config import AGENT
from agents.kind import agent_in, tools_in
from agents.providers.aliases import models_of
from connectors.directory import Directory
from routines.language import AgentInfo, Inventory, Routine, ToolInfo, load_routine, uses
from sayso.reviews.catalog import Catalog, revision_by_id
from sayso.reviews.memo import kept
from sayso.reviews.models import Revision, reference
from sayso.reviews.services.drafts import Draft

ROUTINE = "routine"
T = TypeVar("T")


@kept(512)
def routine_of(revision_id: UUID) -> Routine:
    return load_routine(revision_by_id(revision_id).text)


def routines_in(pins: Mapping[str, Revision]) -> list[Routine]:
    return [routine_of(pin.id) for ref, pin in pins.items() if ref.startswith(f"{ROUTINE}:")]


def as_draft(routine: Routine, canonical_yaml: str) -> Draft:
    used = uses(routine)
    references = [
        *(reference(AGENT, agent) for agent in used.agents),
        *(reference(ROUTINE, child) for child in used.routines),
        *(reference("tool", tool) for tool in used.tools),
        *(reference("connector", tool.partition(".")[0]) for tool in used.tools),
    ]
    return Draft(canonical_yaml, references, routine.title, routine.description)


def inventory_of(catalog: Catalog) -> Inventory:
    """Each thing is read when it is first named, so a large account costs no more."""
    directory = catalog.once(Directory)

    def agent(slug: str) -> AgentInfo | None:
        if (config := agent_in(catalog, slug)) is None:
            return None
        reached = tools_in(catalog.closure([reference(AGENT, slug)]))
        effects = {found.effect.value for name in reached if (found := directory.tool(name))}
        return AgentInfo(
            config.model, config.tools, effects, bool(config.delegates or config.routines)
        )

    def routine(slug: str) -> Routine | None:
        revision = catalog.revision(reference(ROUTINE, slug))
        return routine_of(revision.id) if revision else None

    def tool(name: str) -> ToolInfo | None:
        if (found := directory.tool(name)) is None:
            return None
        return ToolInfo(found.input_schema, found.output_schema, found.effect.value, found.pages)

    models = partial(catalog.once, models_of)
    return Inventory(
        agents=_Lazy(agent, lambda: catalog.slugs(AGENT)),
        aliases=_Lazy(lambda alias: models().get(alias), models),
        routines=_Lazy(routine, lambda: catalog.slugs(ROUTINE)),
        tools=_Lazy(tool, directory.names),
    )


class _Lazy(Mapping[str, T]):
    def __init__(self, find: Callable[[str], T | None], names: Callable[[], Iterable[str]]) -> None:
        self._find = cache(find)
        self._names = cache(lambda: list(names()))

    def __getitem__(self, name: str) -> T:
        if (found := self._find(name)) is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())
