from typing import Any

from django import forms
from django.contrib import admin

from sayso.dashboard import formats
from sayso.spend.models import Budget, LedgerLine
from sayso.spend.totals import Totals
from sayso.staff.long_lists import LongList
from sayso.staff.site import Shown, action, site


class CreditForm(forms.Form):
    amount = forms.FloatField(help_text="US dollars. The account cannot spend past its balance.")


def _account(budget: Budget) -> dict[str, Any]:
    return {"account_id": budget.account_id}


@admin.register(Budget, site=site)
class BalanceAdmin(Shown):
    list_display = ("account", "prepaid_balance", "today", "this_month")
    search_fields = ("account__name",)
    ordering = ("account__name",)
    actions = (
        action("Grant credit", "grant_credit", _account, CreditForm),
        action("End prepayment", "grant_credit", lambda row: _account(row) | {"amount": None}),
    )

    def describe(self, row: Budget) -> str:
        return f"{row.account}: {self.prepaid_balance(row)}"

    def prepaid_balance(self, budget: Budget) -> str:
        return "Not prepaid" if budget.balance is None else formats.nanos(budget.balance)

    def today(self, budget: Budget) -> str:
        spent = Totals.read(budget.account_id).day_spent
        return f"{formats.nanos(spent)} of {formats.nanos(budget.daily)}"

    def this_month(self, budget: Budget) -> str:
        spent = Totals.read(budget.account_id).month_spent
        return f"{formats.nanos(spent)} of {formats.nanos(budget.monthly)}"


@admin.register(LedgerLine, site=site)
class LedgerAdmin(LongList):
    list_display = ("day", "account", "routine", "agent", "model", "calls", "spent")
    details = ("run_id", "input_tokens", "output_tokens", "by_key")
    search_fields = ("account__name", "routine", "agent", "model")

    def spent(self, line: LedgerLine) -> str:
        return formats.nanos(line.cost)
