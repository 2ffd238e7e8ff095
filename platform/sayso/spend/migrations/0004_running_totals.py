import django.db.models.deletion
from django.db import migrations, models

import sayso.database


class Migration(migrations.Migration):
    """Every earlier day starts as not summed: it is read from its lines until a worker sums it."""

    dependencies = [
        ("spend", "0003_for_large_accounts"),
    ]

    operations = [
        migrations.AddField(
            model_name="budget",
            name="summed_until",
            field=models.CharField(
                db_default="",
                help_text="The running totals cover the days before it.",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="RunningTotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("by", models.CharField(max_length=16)),
                ("day", models.CharField(max_length=10)),
                ("sums", sayso.database.JsonText()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.account",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("account", "by", "day"), name="one_running_total"
                    )
                ],
            },
        ),
    ]
