from itertools import islice

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import sales.trigrams
from sales.contacts import searchable

_ADD = "INSERT INTO sales_orderindex (rowid, text) VALUES (new.id, new.text);"
_REMOVE = """INSERT INTO sales_orderindex (sales_orderindex, rowid, text)
    VALUES ('delete', old.id, old.text);"""
_INDEX = {
    "sqlite": [
        """CREATE VIRTUAL TABLE sales_orderindex USING fts5(text, order_id UNINDEXED,
        content=sales_ordertext, content_rowid=id, columnsize=0, tokenize='trigram case_sensitive 1')""",
        "INSERT INTO sales_orderindex (sales_orderindex) VALUES ('rebuild')",
        f"CREATE TRIGGER sales_order_added AFTER INSERT ON sales_ordertext BEGIN {_ADD} END",
        f"CREATE TRIGGER sales_order_removed AFTER DELETE ON sales_ordertext BEGIN {_REMOVE} END",
        f"""CREATE TRIGGER sales_order_changed AFTER UPDATE ON sales_ordertext
        WHEN old.text != new.text BEGIN {_REMOVE} {_ADD} END""",
    ],
    "postgresql": [
        "CREATE INDEX sales_order_trigrams ON sales_ordertext USING gin (text gin_trgm_ops)",
        "CREATE VIEW sales_orderindex AS SELECT id AS rowid, order_id, text FROM sales_ordertext",
    ],
}


def index_orders(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    order, text = apps.get_model("sales", "Order"), apps.get_model("sales", "OrderText")
    database = editor.connection.alias
    orders = order.objects.using(database).values_list("id", "title", "external_id").iterator()
    while some := list(islice(orders, 2000)):
        text.objects.using(database).bulk_create(
            text(order_id=id, text=searchable(f"{title} {external_id or ''}"))
            for id, title, external_id in some
        )
    for statement in _INDEX[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [
        ("sales", "0003_sample_clients"),
    ]

    operations = [
        migrations.CreateModel(
            name="OrderIndex",
            fields=[
                ("rowid", models.BigIntegerField(primary_key=True, serialize=False)),
                ("text", sales.trigrams.TrigramText()),
            ],
            options={
                "managed": False,
            },
        ),
        migrations.CreateModel(
            name="OrderText",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                (
                    "order",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="sales.order",
                    ),
                ),
            ],
        ),
        migrations.RunPython(index_orders),
    ]
