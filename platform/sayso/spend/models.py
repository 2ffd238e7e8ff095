from django.db import models

from sayso.accounts.models import Account
from sayso.database import JsonText
from sayso.spend.money import nanos


class Budget(models.Model):
    """An account's limits, and running totals so that a reservation reads one row."""

    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
    daily = models.BigIntegerField(default=nanos(25))
    monthly = models.BigIntegerField(default=nanos(250))
    key_daily = models.BigIntegerField(default=nanos(5))
    balance = models.BigIntegerField(null=True, help_text="Null unless the account is prepaid.")

    day = models.CharField(max_length=10, default="", help_text="The day that the totals are of.")
    day_spent = models.BigIntegerField(default=0)
    month_spent = models.BigIntegerField(default=0)
    key_day_spent = models.BigIntegerField(default=0)
    reserved = models.BigIntegerField(default=0)
    key_reserved = models.BigIntegerField(default=0)
    summed_until = models.CharField(
        max_length=10, db_default="", help_text="The running totals cover the days before it."
    )


class LedgerLine(models.Model):
    """What one run spent on one day through one routine, agent and model.

    It outlives the run. The journal has each single call.
    """

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    run_id = models.UUIDField()
    day = models.CharField(max_length=10)
    routine = models.CharField(max_length=64)
    agent = models.CharField(max_length=64)
    model = models.CharField(max_length=300)
    by_key = models.BooleanField()

    calls = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.BigIntegerField()
    estimated = models.BigIntegerField(help_text="The part of the cost that no provider reported.")
    reserved = models.BigIntegerField()
    reserved_tokens = models.BigIntegerField(db_default=0, help_text="Against `daily_tokens`.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["run_id", "day", "routine", "agent", "model"], name="one_ledger_line"
            )
        ]
        indexes = [models.Index(fields=["account", "day", "agent"])]


class DayTotal(models.Model):
    """The sum of an account's lines of one day, so that a chart does not read one for each run."""

    SUMS = ("calls", "input_tokens", "output_tokens", "cost", "estimated")

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    day = models.CharField(max_length=10)
    calls = models.BigIntegerField()
    input_tokens = models.BigIntegerField()
    output_tokens = models.BigIntegerField()
    cost = models.BigIntegerField()
    estimated = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "day"], name="one_day_total")]


class RunningTotal(models.Model):
    """All that each routine, agent or model had spent by the end of a day."""

    GROUPS = ("routine", "agent", "model")

    account = models.ForeignKey(Account, models.CASCADE, related_name="+", db_index=False)
    by = models.CharField(max_length=16)
    day = models.CharField(max_length=10)
    sums = JsonText()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account", "by", "day"], name="one_running_total")
        ]
