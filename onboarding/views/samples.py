"""The buttons that add and remove the sample data."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import get_text_list
from django.views.decorators.http import require_POST

from onboarding.operations.samples import add_sample_data, remove_sample_data
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.pages import page
from sayso.registry.invoke import invoke


@require_POST
@page(Role.OWNER)
def add(request: HttpRequest, grant: Grant) -> HttpResponse:
    if added := invoke(grant, add_sample_data, {}).added:
        messages.success(request, f"Added sample data: {_in_words(added)}.")
    return redirect("clients")


@require_POST
@page(Role.OWNER)
def remove(request: HttpRequest, grant: Grant) -> HttpResponse:
    result = invoke(grant, remove_sample_data, {})
    messages.success(
        request, f"Removed sample data: {_in_words(result.removed) or 'none was left'}."
    )
    if result.kept:
        names = f" ({', '.join(result.kept_clients)})" if result.kept_clients else ""
        kept = f"{_in_words(result.kept)}{names}"
        messages.info(request, f"Kept as your own, because you changed or built on them: {kept}.")
    return redirect("home")


def _in_words(counts: dict[str, int]) -> str:
    parts = [f"{n} {name.removesuffix('s') if n == 1 else name}" for name, n in counts.items()]
    return str(get_text_list([*parts], "and"))
