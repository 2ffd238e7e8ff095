from django.db import migrations

import sayso.database


class Migration(migrations.Migration):
    dependencies = [("guidance", "0002_for_large_accounts")]

    operations = [
        migrations.AddField(
            model_name="version",
            name="switches",
            field=sayso.database.JsonText(
                help_text="Its artifact's `enabled` and `tool`, for a rollback to bring back.",
                null=True,
            ),
        ),
    ]
