from agents.config import AGENT, ASSISTANT, AgentConfig
from sayso.accounts.grants import Grant
from sayso.errors import Forbidden, Invalid
from sayso.reviews.catalog import Catalog
from sayso.reviews.models import Subject
from sayso.reviews.services import decisions, drafts


def add_assistant(grant: Grant) -> None:
    """Every account starts with it, live. It has no tools, so there is nothing to approve."""
    config = AgentConfig(
        title="Assistant",
        description="A general assistant with no tools.",
        instructions="Do the task that you are given, and reply with only its result.",
        memory=False,
    )
    decisions.publish(grant, drafts.save_first_draft(grant, AGENT, ASSISTANT, config.as_draft()))


def create_agent(grant: Grant, slug: str, config: AgentConfig) -> Subject:
    if not grant.reaches([slug]):
        raise Forbidden("This grant is for some agents only, so it cannot add another.")
    return drafts.save_first_draft(grant, AGENT, slug, _checked(grant, config))


def update_agent(grant: Grant, slug: str, base_revision: int, config: AgentConfig) -> Subject:
    return drafts.save_next_draft(grant, AGENT, slug, base_revision, _checked(grant, config))


def _checked(grant: Grant, config: AgentConfig) -> drafts.Draft:
    from agents.checks import check_agent

    if problems := check_agent(Catalog(grant, drafts=True), config):
        raise Invalid(f"The agent was not saved. {problems[0]}", problems)
    return config.as_draft()
