"""An account's aliases, as the engine and readiness checks see them. Nothing here is a request."""

from collections.abc import Iterable
from uuid import UUID

from agents.models import ModelAlias
from agents.providers.model import Model
from sayso.accounts.grants import Grant
from sayso.errors import Problem, did_you_mean
from sayso.prepared import Prepared

_ALIASES = Prepared(
    lambda account: ModelAlias.objects.filter(account_id=account).select_related("provider")
)


def models_for(account_id: UUID) -> dict[str, Model]:
    """Every alias of the account, in one query."""
    return {row.alias: _resolve(row) for row in _ALIASES(account_id)}


def models_of(grant: Grant) -> dict[str, Model]:
    return models_for(grant.account.id)


def alias_blockers(account_id: UUID, aliases: Iterable[str]) -> list[Problem]:
    """What must be put right before these aliases can be called."""
    return blockers_among(models_for(account_id), aliases)


def blockers_among(models: dict[str, Model], aliases: Iterable[str]) -> list[Problem]:
    problems: dict[Problem, None] = {}
    for alias in sorted(set(aliases)):
        path = f"models.{alias}"
        model = models.get(alias)
        if model is None:
            fix = "An owner can add a model provider and this alias under Models in the dashboard."
            hint = " ".join(filter(None, [did_you_mean(alias, models), fix]))
            problems[Problem(path, f'There is no model alias "{alias}".', hint)] = None
            continue
        if model.prices is None:
            message = f'The price of "{model.name}", the model of the alias "{alias}", is unknown.'
            hint = "An owner can enter its prices under Models; they are 0 for a free model."
            problems[Problem(path, message, hint)] = None
        if problem := model.endpoint.key_problem():
            message = f'The key of the model provider "{model.provider_id}" {problem}.'
            hint = "An owner can enter it under Models in the dashboard."
            problems[Problem(f"providers.{model.provider_id}", message, hint)] = None
    return list(problems)


def _resolve(row: ModelAlias) -> Model:
    return Model(
        alias=row.alias,
        name=row.model,
        max_output_tokens=row.max_output_tokens,
        prices=row.prices,
        endpoint=row.provider.endpoint,
        provider_identity=row.provider.pk,
        max_in_flight=row.provider.max_in_flight,
        text_only=row.text_only,
    )
