"""The console's lists of what an installation has millions of."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Max, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from sayso.accounts.models import Account
from sayso.registry.searching import STRETCH
from sayso.staff.site import Shown


def _latest(rows: QuerySet[Any]) -> Q | None:
    """None if that is all of them."""
    beyond = slice(STRETCH, STRETCH + 1)
    if rows.model._meta.auto_field:
        ids = list(rows.values_list("id", flat=True)[beyond])
        return Q(id__gt=ids[0]) if ids else None
    # Only an account's own rows are indexed by time, so the busiest account sets how far back.
    times = rows.filter(account=OuterRef("id")).values("created_at")[beyond]
    since = Account.objects.annotate(at=times).aggregate(since=Max("at"))["since"]
    return Q(account__in=Account.objects.all(), created_at__gte=since) if since else None


class _Reach(admin.SimpleListFilter):
    title = "how far back"
    parameter_name = "reach"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("all", "Everything")]

    def choices(self, changelist: Any) -> Any:
        latest, everything = super().choices(changelist)
        return [latest | {"display": f"The latest {STRETCH:,}"}, everything]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "all" or not (latest := _latest(queryset)):
            return queryset
        if request.method == "GET":
            wider = request.GET.copy()
            wider[self.parameter_name] = "all"
            told = 'This looks at the latest {} only. <a href="?{}">Look at everything</a>.'
            messages.info(request, format_html(told, f"{STRETCH:,}", wider.urlencode()))
        return queryset.filter(latest)


class LongList(Shown):
    """Counts and searches only the latest rows, unless asked for all."""

    ordering = ("-id",)
    sortable_by = ()

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [*self.list_filter, _Reach]

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        return lookup == _Reach.parameter_name or super().lookup_allowed(lookup, value, request)
