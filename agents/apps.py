from typing import TYPE_CHECKING, Any

from django.apps import AppConfig

if TYPE_CHECKING:
    from sayso.accounts.grants import Grant


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from sayso.accounts.services.accounts import account_created
        from sayso.dashboard.search import FIND_SUBJECTS, register_search
        from sayso.reviews.kinds import KINDS
        from sayso.sweeps import register_sweep

        register_search("agents", FIND_SUBJECTS, "q", kind="agent")
        KINDS["agent"] = "agents.kind.AgentKind"
        register_sweep("agents.gate.share_among_workers")
        register_sweep("agents.worker_models.load_sdks")
        account_created.connect(_add_assistant)


def _add_assistant(grant: "Grant", **_: Any) -> None:
    from agents.services.agents import add_assistant

    add_assistant(grant)
