from django.apps import AppConfig


class ConnectorsConfig(AppConfig):
    name = "connectors"

    def ready(self) -> None:
        from sayso.dashboard.search import register_search

        register_search("connectors", "connectors.views.search.find_connectors", "query")
