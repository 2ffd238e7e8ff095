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
    "Read `get_account_authoring_inventory` first. Reuse what exists, and add the least.",
    "If one of `list_templates` fits, `use_template` drafts it and asks for its review.",
    "Call `validate_routine` until it is valid. It is free, and gives every problem at once.",
    "Show the person the whole YAML. Ask before you save, probe, preview or enable anything.",
    "After saving, call `get_routine_readiness`, then preview with `start_routine_dry_run`.",
    "End with `request_review`, and hand over its link. Only an owner can make anything live.",
    "Never ask for a secret or put one in an argument. The owner enters them in the dashboard.",
    "A live step acts with no further checkpoint. Use an `ask` step where a person must decide.",
)
_EXAMPLE = """\
name: sort-feedback
description: Rates each piece of feedback, and reports the unhappy ones.
inputs:
  messages: {type: array, items: {type: string}}
steps:
  - id: rate
    foreach:
      items: "{input.messages}"
      as: message
      max_items: 200
      steps:
        - id: judge
          agent: assistant
          task: "Is this customer unhappy? {message}"
          output: {type: object, properties: {unhappy: {type: boolean}}, required: [unhappy]}
        - value: {text: "{message}", unhappy: "{steps.judge.unhappy}"}
  - id: unhappy
    script: |
      [row["text"] for row in previous if row["unhappy"]]
  - condition:
      if: size(previous) > 0
      steps:
        - notify: {title: Unhappy customers, body: "{previous}"}
"""


class Reference(Result):
    page: str
    title: str
    url: str


class AuthoringContext(Result):
    rules: list[str]
    example: str
    limits: dict[str, float]
    references: list[Reference] = Field(description="Markdown pages, also served by `read_docs`.")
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
    page: str = Field(
        "routine-language", description="A page of the authoring context's references."
    )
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
    """Start here: the working rules, an example routine, the limits, and the reference pages."""
    return AuthoringContext(
        rules=list(_RULES),
        example=_EXAMPLE,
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
            for page in manual.list_pages()
        ],
        scopes=sorted(grant.scopes),
        timezone=grant.account.timezone,
    )


@operation(Scope.READ, "authoring inventory")
def get_account_authoring_inventory(grant: Grant, request: Request) -> AccountInventory:
    """List what routines can use: agents, model aliases, skills, knowledge and connectors."""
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
