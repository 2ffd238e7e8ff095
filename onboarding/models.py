from django.db import models

from sayso.accounts.models import Account, AccountRow


class SampleRecord(AccountRow):
    """One row that was added as sample data."""

    model = models.CharField(max_length=64, help_text="Its label, such as sales.Order.")
    row_id = models.UUIDField()
    digest = models.CharField(max_length=64, help_text="Of the row as it was added.")


class ChecklistDismissal(models.Model):
    account = models.OneToOneField(Account, models.CASCADE, primary_key=True, related_name="+")
