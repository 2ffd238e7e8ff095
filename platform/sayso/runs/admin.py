from django.contrib import admin

from sayso.dashboard import formats
from sayso.runs.models import Run
from sayso.staff.long_lists import LongList
from sayso.staff.site import action, site


@admin.register(Run, site=site)
class RunAdmin(LongList):
    list_display = ("slug", "account", "mode", "status", "spent", "created_at")
    details = ("id", "started_by", "agent_calls", "failed_items", "why_it_failed", "ended_at")
    list_filter = ("status", "mode")
    list_select_related = ("account",)
    ordering = ("-created_at",)
    search_fields = ("slug", "account__name")
    actions = (action("Cancel", "cancel_routine_run", lambda run: {"run_id": run.id}),)

    def describe(self, row: Run) -> str:
        return f'The {row.status} run {row.id} of "{row.slug}", in {row.account}'

    def spent(self, run: Run) -> str:
        return formats.nanos(run.cost)

    def why_it_failed(self, run: Run) -> str:
        return str(run.error["message"]) if run.error else ""
