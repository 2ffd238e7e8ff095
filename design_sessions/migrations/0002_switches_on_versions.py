from typing import Any

from django.db import migrations


def move_switches(apps: Any, schema_editor: Any) -> None:
    items = apps.get_model("design_sessions", "Item").objects.exclude(application=None)
    versions = apps.get_model("guidance", "Version").objects.filter(switches__isnull=True)
    for replaced, *switches in items.values_list("replaces", "was_enabled", "was_bound"):
        versions.filter(id=replaced).update(switches=switches)


class Migration(migrations.Migration):
    dependencies = [("design_sessions", "0001_initial"), ("guidance", "0003_version_switches")]

    operations = [
        migrations.RunPython(move_switches, migrations.RunPython.noop),
        migrations.RemoveField(model_name="item", name="was_enabled"),
        migrations.RemoveField(model_name="item", name="was_bound"),
    ]
