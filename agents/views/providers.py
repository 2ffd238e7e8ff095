"""Model providers, their aliases, and the private addresses that staff allow for them."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents.config import DEFAULT_ALIAS
from agents.operations import providers as operations
from agents.providers.aliases import alias_blockers
from agents.providers.services import access_provider
from agents.views.provider_forms import AliasForm, NewProviderForm, ProviderEditForm
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Role
from sayso.dashboard.forms import posted, submit
from sayso.dashboard.pages import page
from sayso.outbound.operations import allow_address, list_allowed_addresses, remove_allowed_address
from sayso.registry.invoke import invoke

_ALL = {"limit": 1000}


@page(Role.OWNER)
def providers(request: HttpRequest, grant: Grant) -> HttpResponse:
    aliases = invoke(grant, operations.list_model_aliases, _ALL).items
    context = {
        "providers": invoke(grant, operations.list_model_providers, _ALL).items,
        "aliases": aliases,
        "blockers": alias_blockers(grant.account.id, [DEFAULT_ALIAS, *(a.alias for a in aliases)]),
        "addresses": invoke(grant, list_allowed_addresses, _ALL) if grant.is_staff else None,
    }
    return render(request, "agents/providers.html", context)


@page(Role.OWNER)
def new(request: HttpRequest, grant: Grant) -> HttpResponse:
    known = invoke(grant, operations.list_model_providers, _ALL).items
    form = NewProviderForm(posted(request), taken={each.provider_id for each in known})
    if saved := submit(form, grant, operations.save_model_provider):
        return redirect("provider", saved.provider_id)
    return render(request, "agents/provider_form.html", {"form": form})


@page(Role.OWNER)
def edit(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    shown = operations.Provider.of(access_provider(grant, slug))
    form = ProviderEditForm(posted(request), initial=shown.model_dump())
    if submit(form, grant, operations.save_model_provider, provider_id=slug):
        return redirect("provider", slug)
    return render(request, "agents/provider_form.html", {"form": form, "provider": shown})


@page(Role.OWNER)
def provider(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    """Tests the provider, and makes one of its models an alias."""
    shown = operations.Provider.of(access_provider(grant, slug))
    aliases = invoke(grant, operations.list_model_aliases, _ALL).items
    editing = next((each for each in aliases if each.alias == request.GET.get("alias")), None)
    initial: dict[str, Any] = {}
    if editing:
        # Published prices stay out of the form, so that saving does not freeze them.
        published = {"input_price", "output_price"} if editing.price_source != "owner" else None
        initial = editing.model_dump(exclude=published)
    elif all(each.alias != DEFAULT_ALIAS for each in aliases):
        initial = {"alias": DEFAULT_ALIAS}
    form = AliasForm(posted(request), initial=initial)
    if saved := submit(form, grant, operations.save_model_alias, provider_id=slug):
        if saved.price_source == "unknown":
            return redirect(f"{request.path}?alias={saved.alias}")
        messages.success(request, f"The alias “{saved.alias}” now uses {saved.model}.")
        return redirect("providers")
    answer = invoke(grant, operations.list_provider_models, {"provider_id": slug})
    form.offer(answer.models)
    context = {"provider": shown, "answer": answer, "form": form, "editing": editing}
    return render(request, "agents/provider.html", context)


@require_POST
@page(Role.OWNER)
def delete(request: HttpRequest, grant: Grant, slug: str) -> HttpResponse:
    invoke(grant, operations.delete_model_provider, {"provider_id": slug})
    messages.success(request, f"The provider “{slug}” and its key are deleted.")
    return redirect("providers")


@require_POST
@page(Role.OWNER)
def delete_alias(request: HttpRequest, grant: Grant) -> HttpResponse:
    invoke(grant, operations.delete_model_alias, {"alias": request.POST.get("alias")})
    return redirect("providers")


@require_POST
@page()
def allow(request: HttpRequest, grant: Grant) -> HttpResponse:
    slug = request.GET.get("provider")
    back = access_provider(grant, slug).slug if slug else None
    wanted = {"address": request.POST.get("address"), "note": f"For {back}" if back else ""}
    allowed = invoke(grant, allow_address, wanted)
    messages.success(request, f"Sayso may now reach {allowed.address}.")
    return redirect(reverse("provider", args=[back]) if back else "providers")


@require_POST
@page()
def disallow(request: HttpRequest, grant: Grant) -> HttpResponse:
    invoke(grant, remove_allowed_address, {"address": request.POST.get("address")})
    return redirect("providers")
