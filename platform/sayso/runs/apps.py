from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "sayso.runs"

    def ready(self) -> None:
        from sayso.dashboard.search import register_search

        register_search("runs", "sayso.runs.views.search.find_runs")
