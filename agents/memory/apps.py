from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "agents.memory"
    label = "agent_memory"

    def ready(self) -> None:
        from agents.memory import receivers  # noqa: F401
