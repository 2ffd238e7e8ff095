from typing import TYPE_CHECKING, Any

from django.apps import AppConfig

from sayso.sweeps import register_sweep

if TYPE_CHECKING:
    from sayso.accounts.grants import Grant


class SpendConfig(AppConfig):
    name = "sayso.spend"

    def ready(self) -> None:
        from sayso.accounts.services.accounts import account_created

        account_created.connect(self._open_budget)
        register_sweep("sayso.spend.running.sum_a_day")

    def _open_budget(self, grant: "Grant", **_: Any) -> None:
        self.get_model("Budget")._default_manager.create(account=grant.account)
