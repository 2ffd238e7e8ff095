"""What a client reads before it writes: the rules, the manual, and what the account has."""

from typing import Any

from django.conf import settings
from pydantic import Field

from agents.config import AGENT
from agents.operations.agents import AgentSummary
from agents.providers.aliases import models_for
from connectors.models import Connector
from connectors.operations.shapes import InventoriedConnector, TriggerSource
from routines.definitions import ROUTINE
from routines.language import limits
from routines.services.starting import MAX_PREVIEW_CALLS
from sayso import manual
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Surface, operation
from sayso.registry.shapes import Request, Result
from sayso.reviews.access import subjects, without_texts
from sayso.reviews.models import Subject

_LISTED = 200
_RULES = (
    "Reuse what `get_account_authoring_inventory` lists, and add the least. For a report, digest, "
    "triage, reminder or page watch, see `list_templates` first.",
    "Take a tool's fields from `search_connector_tools`, never from memory.",
    "Call `validate_routine` until it is valid. It is free, and gives every problem at once.",
    "Show the person the whole YAML. Ask before you save, probe, preview or enable anything.",
    "Save, stage any schedule or trigger, and preview with `start_routine_dry_run`.",
    "End with `request_review`: hand over its link and blockers. Only an owner makes it live.",
    "Never ask for a secret or put one in an argument. The owner enters them in the dashboard.",
    "A live step acts with no further checkpoint. Use an `ask` step where a person must decide.",
)
_REFERENCES = ("routine-language", "automation", "connectors", "agents", "sales", "runs", "limits")


class Reference(Result):
    page: str
    title: str
    url: str


class AuthoringContext(Result):
    rules: list[str]
    guide: str = Field(description="The routine language in brief.")
    example: str
    limits: dict[str, int | float]
    references: list[Reference] = Field(description="The pages that bear on routines.")
    scopes: list[str] = Field(description="What your grant allows.")
    timezone: str


class AliasSummary(Result):
    alias: str
    model: str
    max_output_tokens: int
    price_known: bool


class Named(Result):
    id: str
    description: str
    live: bool

    @classmethod
    def of(cls, subject: Subject) -> "Named":
        description = subject.latest.description or subject.latest.title
        return cls(id=subject.slug, description=description[:300], live=bool(subject.live_id))


class AccountInventory(Result):
    agents: list[AgentSummary]
    model_aliases: list[AliasSummary]
    routines: list[Named]
    skills: list[Named]
    knowledge: list[Named]
    connectors: list[InventoriedConnector]
    trigger_sources: list[TriggerSource]
    incomplete: list[str] = Field(description=f"Lists cut at {_LISTED}. Page through those.")


class PageName(Request):
    page: str = Field("routine-language", description="From `search_docs`, or a reference.")
    section: str | None = Field(None, description="A heading, to read only that part.")


class PageText(Reference):
    markdown: str


class DocsQuery(Request):
    query: str = Field(min_length=1, max_length=500)


class DocsHit(Result):
    page: str
    section: str
    excerpt: str


class DocsHits(Result):
    items: list[DocsHit]


@operation(Scope.READ, "authoring context")
def get_routine_authoring_context(grant: Grant, request: Request) -> AuthoringContext:
    """Start here: the working rules, the routine language in brief, an example and the limits."""
    guide, _, example = manual.read_page("routine-guide").text.partition("## Example\n\n```yaml\n")
    return AuthoringContext(
        rules=list(_RULES),
        guide=guide,
        example=example.removesuffix("```\n"),
        limits={
            "yaml_bytes": limits.MAX_TEXT_BYTES,
            "steps": limits.MAX_STEPS,
            "step_nesting": limits.MAX_STEP_DEPTH,
            "child_routine_nesting": limits.MAX_CHILD_DEPTH,
            "items": limits.MAX_ITEMS,
            "concurrency": limits.MAX_CONCURRENCY,
            "preview_agent_calls": MAX_PREVIEW_CALLS,
            "default_max_cost": limits.DEFAULT_MAX_COST,
            "request_bytes": settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
        },
        references=[
            Reference(page=page.name, title=page.title, url=page.markdown_url)
            for page in map(manual.read_page, _REFERENCES)
        ],
        scopes=sorted(grant.scopes),
        timezone=grant.account.timezone,
    )


@operation(Scope.READ, "authoring inventory")
def get_account_authoring_inventory(grant: Grant, request: Request) -> AccountInventory:
    """List routines, and what they can use: agents, models, skills, knowledge, tools, events."""
    kinds = {"agents": AGENT, "routines": ROUTINE, "skills": "skill", "knowledge": "source"}
    brief = without_texts(subjects(grant))
    found = {
        name: list(brief.filter(kind=kind).order_by("slug")[: _LISTED + 1])
        for name, kind in kinds.items()
    }
    connectors = list(Connector.of(grant).order_by("slug")[: _LISTED + 1])
    lists: dict[str, list[Any]] = {**found, "connectors": connectors}
    return AccountInventory(
        agents=AgentSummary.all_of(found["agents"][:_LISTED]),
        model_aliases=[
            AliasSummary.from_row(model, model=model.name, price_known=model.prices is not None)
            for model in models_for(grant.account.id).values()
        ],
        routines=list(map(Named.of, found["routines"][:_LISTED])),
        skills=list(map(Named.of, found["skills"][:_LISTED])),
        knowledge=list(map(Named.of, found["knowledge"][:_LISTED])),
        connectors=[InventoriedConnector.of(row) for row in connectors[:_LISTED]],
        trigger_sources=TriggerSource.all_of(connectors[:_LISTED]),
        incomplete=[name for name, some in lists.items() if len(some) > _LISTED],
    )


@operation(Scope.READ, "docs read", surfaces=tuple(Surface))
def read_docs(grant: Grant, request: PageName) -> PageText:
    """Read a page of Sayso's manual, or one section of it. The default is the routine language."""
    page = manual.read_page(request.page)
    text = page.section(request.section) if request.section else page.text
    return PageText(page=page.name, title=page.title, url=page.markdown_url, markdown=text)


@operation(
    Scope.READ, "docs search", surfaces=tuple(Surface), examples=["--query 'retry failed items'"]
)
def search_docs(grant: Grant, request: DocsQuery) -> DocsHits:
    """Search Sayso's manual. Read a hit in full with `read_docs`."""
    hits = manual.search(request.query)
    return DocsHits(
        items=[DocsHit(page=h.page.name, section=h.heading, excerpt=h.excerpt) for h in hits]
    )
