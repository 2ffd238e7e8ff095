from pydantic import Field

from agents.config import AGENT, AgentConfig, config_of
from agents.services import agents
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.registry.operation import Does, Surface, operation
from sayso.registry.paging import Page, PageRequest, rows_of_page
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects, without_texts
from sayso.reviews.catalog import load_revisions
from sayso.reviews.models import Subject
from sayso.reviews.services.drafts import delete_subject

_AUTHORING = (Surface.AGENTS, "sales/assistants")


class AgentId(Request):
    agent_id: Slug


class NewAgent(AgentConfig, AgentId):
    pass


class AgentUpdate(NewAgent):
    base_revision: int = Field(description="The revision that you read and changed.")


class AgentSummary(Result):
    agent_id: str
    title: str
    description: str
    model: str
    tools: list[str]
    revision: int = Field(description="The draft's.")
    live_revision: int | None

    @classmethod
    def of(cls, agent: Subject) -> "AgentSummary":
        return cls.from_row(
            config_of(agent.latest.id),
            agent_id=agent.slug,
            revision=agent.latest.number,
            live_revision=agent.live and agent.live.number,
        )

    @classmethod
    def all_of(cls, agents: list[Subject]) -> list["AgentSummary"]:
        load_revisions(agent.draft_id for agent in agents)
        return list(map(cls.of, agents))


class WholeAgent(Result):
    agent_id: str
    revision: int = Field(description="The draft's.")
    live_revision: int | None
    draft: AgentConfig
    live: AgentConfig | None


@operation(Scope.READ, "agents list", surfaces=(*_AUTHORING, Surface.WORKBENCH))
def list_agents(grant: Grant, request: PageRequest) -> Page[AgentSummary]:
    """List the agents, as their drafts describe them."""
    found = without_texts(subjects(grant, AGENT))
    agents, cursor = rows_of_page(found, request, ["slug"])
    return Page(items=AgentSummary.all_of(agents), next_cursor=cursor)


@operation(Scope.READ, "agents get", surfaces=_AUTHORING)
def get_agent(grant: Grant, request: AgentId) -> WholeAgent:
    """Read an agent's whole configuration, as drafted and as live."""
    agent = access_subject(grant, AGENT, request.agent_id)
    return WholeAgent(
        agent_id=agent.slug,
        revision=agent.latest.number,
        live_revision=agent.live.number if agent.live else None,
        draft=config_of(agent.latest.id),
        live=config_of(agent.live.id) if agent.live else None,
    )


@operation(
    Scope.AGENTS_WRITE,
    "agents create",
    Does.ADD,
    surfaces=_AUTHORING,
    examples=["support --instructions 'Answer questions about orders.'"],
)
def create_agent(grant: Grant, request: NewAgent) -> AgentSummary:
    """Save a new agent as a draft. Reuse an existing one where it will do."""
    return AgentSummary.of(agents.create_agent(grant, request.agent_id, request))


@operation(Scope.AGENTS_WRITE, "agents update", Does.ADD, surfaces=_AUTHORING)
def update_agent(grant: Grant, request: AgentUpdate) -> AgentSummary:
    """Replace an agent's whole draft. Live runs use the approved revision until a review."""
    saved = agents.update_agent(grant, request.agent_id, request.base_revision, request)
    return AgentSummary.of(saved)


@operation(Scope.AGENTS_WRITE, "agents delete", Does.REMOVE, surfaces=_AUTHORING)
def delete_agent(grant: Grant, request: AgentId) -> Result:
    """Delete an agent. Only an owner may delete a live one, and only if nothing live uses it."""
    delete_subject(grant, AGENT, request.agent_id)
    return Result()
