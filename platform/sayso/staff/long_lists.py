"""The console's lists of what an installation has millions of."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from sayso.registry.searching import STRETCH
from sayso.staff.site import Shown


class _Reach(admin.SimpleListFilter):
    title = "how far back"
    parameter_name = "reach"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("all", "Everything")]

    def choices(self, changelist: Any) -> Any:
        latest, everything = super().choices(changelist)
        return [latest | {"display": f"The latest {STRETCH:,}"}, everything]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == "all":
            return queryset
        if not (beyond := list(queryset.values_list("id", flat=True)[STRETCH : STRETCH + 1])):
            return queryset
        if request.method == "GET":
            wider = request.GET.copy()
            wider[self.parameter_name] = "all"
            told = 'This looks at the latest {} only. <a href="?{}">Look at everything</a>.'
            messages.info(request, format_html(told, f"{STRETCH:,}", wider.urlencode()))
        return queryset.filter(id__gt=beyond[0])


class LongList(Shown):
    """Counts and searches only the latest rows, unless asked for all."""

    ordering = ("-id",)
    sortable_by = ()

    def get_list_filter(self, request: HttpRequest) -> Any:
        return [*self.list_filter, _Reach]

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        return lookup == _Reach.parameter_name or super().lookup_allowed(lookup, value, request)
