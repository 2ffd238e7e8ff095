from dataclasses import replace
from datetime import UTC, datetime

import genai_prices
import pytest

from agents.models import ModelProvider
from agents.providers.aliases import alias_blockers, models_for
from agents.providers.faults import ProviderFault
from agents.providers.messages import Prompt, Usage, UserText
from sayso.accounts.grants import member_grant
from sayso.accounts.services.accounts import add_account
from sayso.errors import Conflict, Forbidden, Invalid, NotFound
from sayso.registry.invoke import invoke
from sayso.registry.operation import find_operation
from tests.agents.providers.conftest import KEY

pytestmark = pytest.mark.django_db
LOCAL = {"kind": "openai_compatible", "base_url": "http://localhost:11434/v1"}


class Owner:
    def __init__(self, email):
        self.grant = member_grant(add_account("Shop", email, "correct horse battery"))

    def call(self, name, **fields):
        return invoke(self.grant, find_operation(name), fields).model_dump()

    def provider(self, **fields):
        return self.call("save_model_provider", **{"provider_id": "main", **LOCAL, **fields})

    def alias(self, **fields):
        usual = {"alias": "default", "provider_id": "main", "model": "home-made"}
        return self.call("save_model_alias", **usual | fields)

    @property
    def model(self):
        return models_for(self.grant.account.id)["default"]

    def blockers(self, *aliases):
        return [str(problem) for problem in alias_blockers(self.grant.account.id, aliases)]


@pytest.fixture
def owner():
    return Owner("owner@example.com")


def test_a_key_is_stored_encrypted_and_never_shown(owner):
    saved = owner.provider(api_key=f" {KEY}\n")
    owner.alias()

    assert saved == {"provider_id": "main", **LOCAL, "has_key": True, "max_in_flight": 256}
    assert owner.call("list_model_providers")["items"] == [saved]
    assert KEY not in str(list(ModelProvider.objects.values())) + repr(owner.model)
    assert owner.model.endpoint.key() == KEY


def test_a_key_is_kept_until_the_address_changes(owner):
    owner.provider(api_key=KEY)

    assert owner.provider(max_in_flight=4)["has_key"]
    assert not owner.provider(base_url="http://localhost:8080/v1")["has_key"]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("base_url", ""),
        ("base_url", "localhost:11434"),
        ("base_url", "ftp://localhost"),
        ("base_url", "http://localhost:99999"),
        ("base_url", "http://user:password@localhost/v1"),
        ("base_url", "http://localhost/v1?key=secret"),
        ("api_key", "two words"),
        ("kind", "telepathy"),
    ],
)
def test_a_wrong_provider_is_refused_by_field_and_not_saved(owner, field, value):
    with pytest.raises(Invalid) as raised:
        owner.provider(**{field: value})

    assert [problem.path for problem in raised.value.problems] == [field]
    assert not ModelProvider.objects.exists()


def test_an_address_copied_from_an_example_request_is_trimmed(owner):
    chat = owner.provider(base_url="http://localhost:1/v1/chat/completions")
    messages = owner.provider(kind="anthropic", base_url="http://localhost:1/v1/")

    assert chat["base_url"] == "http://localhost:1/v1"
    assert messages["base_url"] == "http://localhost:1"


def test_the_owners_prices_are_charged_exactly(owner):
    owner.provider()
    saved = owner.alias(input_price=0.15, output_price=0.6)

    model = owner.model

    assert (saved["input_price"], saved["max_output_tokens"]) == (0.15, 4096)
    assert model.cost(Usage(1_000_000, 1000)) == 150_000_000 + 600_000
    assert owner.blockers("default") == []


def test_a_known_model_gets_its_published_prices_with_their_tiers(owner):
    owner.provider(kind="anthropic", base_url="", api_key=KEY)

    saved = owner.alias(model="claude-sonnet-4-5")

    cost = owner.model.cost
    assert (saved["input_price"], saved["price_source"]) == (3, "published")
    assert cost(Usage(cache_read_tokens=1000)) < cost(Usage(1000)) == 3_000_000
    assert cost(Usage(300_000)) == 2 * 300 * cost(Usage(1000))
    assert owner.model.ceiling(300_000) > cost(Usage(cache_write_tokens=300_000))


@pytest.mark.parametrize(
    ("base_url", "model", "prices"),
    [
        ("https://api.openai.com/v1", "text-embedding-3-small", (0.02, 0)),
        ("https://openrouter.ai/api/v1", "meta-llama/llama-3.3-70b-instruct:free", (0, 0)),
        ("http://localhost:11434/v1", "deepseek-r1:8b", (None, None)),
    ],
)
def test_embeddings_and_free_models_have_prices_and_a_local_copy_has_none(
    owner, base_url, model, prices
):
    owner.provider(base_url=base_url)

    saved = owner.alias(model=model)

    assert (saved["input_price"], saved["output_price"]) == prices


def test_a_price_that_goes_by_the_hour_is_that_of_the_dearest(owner):
    owner.provider(base_url=(url := "https://api.deepseek.com/v1"))
    hours = [datetime.now(UTC).replace(hour=hour) for hour in range(24)]
    call = {"usage": genai_prices.Usage(output_tokens=10**6), "model_ref": "deepseek-v4-pro"}
    costs = {
        genai_prices.calc_price(
            **call, provider_api_url=url, genai_request_timestamp=at
        ).total_price
        for at in hours
    }

    assert owner.alias(model="deepseek-v4-pro")["output_price"] == float(max(costs)) > min(costs)


def test_an_unknown_price_blocks_and_is_not_zero(owner):
    owner.provider()

    saved = owner.alias()

    assert (saved["input_price"], saved["price_source"]) == (None, "unknown")
    assert 'price of "home-made"' in owner.blockers("default")[0]
    with pytest.raises(ProviderFault, match="unknown"):
        owner.model.prepare(Prompt("", [UserText("hi")]))


def test_a_free_model_is_ready(owner):
    owner.provider()

    owner.alias(input_price=0, output_price=0)

    assert (owner.blockers("default"), owner.model.ceiling(1000)) == ([], 0)


def test_one_price_without_the_other_is_refused(owner):
    owner.provider()

    with pytest.raises(Invalid, match="output_price is missing"):
        owner.alias(input_price=1)


def test_a_missing_alias_and_a_missing_key_are_blockers(owner):
    owner.provider(kind="openai", base_url="")
    owner.alias(model="gpt-4o-mini")

    key, alias = owner.blockers("default", "defualt")

    assert 'key of the model provider "main" is missing' in key
    assert 'Did you mean "default"?' in alias


def test_a_provider_is_deleted_only_after_its_aliases(owner):
    owner.provider()
    owner.alias()

    with pytest.raises(Conflict, match="default"):
        owner.call("delete_model_provider", provider_id="main")
    owner.call("delete_model_alias", alias="default")
    owner.call("delete_model_provider", provider_id="main")

    assert owner.call("list_model_aliases")["items"] == []
    assert owner.call("list_model_providers")["items"] == []


def test_another_account_cannot_see_or_use_a_provider(owner):
    owner.provider(api_key=KEY)
    owner.alias()
    outsider = Owner("outsider@example.com")

    with pytest.raises(NotFound):
        outsider.alias()
    assert outsider.call("list_model_providers")["items"] == []
    assert models_for(outsider.grant.account.id) == {}


def test_an_owners_key_cannot_save_a_provider(owner):
    owner.grant = replace(owner.grant, signed_in=False)

    with pytest.raises(Forbidden):
        owner.provider()


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("provider_kind", ["openai", "anthropic", "openai_compatible"])
def test_listing_models_leads_an_owner_to_a_working_provider(
    owner, server, settings, provider_kind
):
    settings.ALLOW_PRIVATE = []
    owner.provider(kind=provider_kind, base_url=server.url, api_key="sk-wrong")
    blocked = owner.call("list_provider_models", provider_id="main")

    settings.ALLOW_PRIVATE = [blocked["blocked_address"]]
    refused = owner.call("list_provider_models", provider_id="main")
    owner.provider(kind=provider_kind, base_url=server.url, api_key=KEY)
    working = owner.call("list_provider_models", provider_id="main")

    assert blocked["blocked_address"] == server.address
    assert "was refused" in refused["problem"]
    assert working == {"models": ["mock"], "problem": None, "blocked_address": None}
