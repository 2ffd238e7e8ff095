from django.apps import AppConfig


class SalesConfig(AppConfig):
    name = "sales"

    def ready(self) -> None:
        from connectors.kind import CONNECTOR_KINDS
        from sayso.dashboard.search import register_search

        register_search("clients", "sales.views.search.find_clients", "query")
        CONNECTOR_KINDS["sales"] = "sales.connector.SalesKind"
