from collections import Counter

from pydantic import Field

from agents.conversations.models import Conversation
from onboarding.samples.adding import add_samples
from onboarding.samples.records import Row
from onboarding.samples.removing import remove_samples
from sales.models import Client, Note, Order, Stage
from sayso.accounts.grants import Grant
from sayso.registry.operation import Does, SignedIn, operation
from sayso.registry.shapes import Request, Result

_NAMES: dict[type[Row], str] = {
    Client: "clients",
    Order: "orders",
    Conversation: "conversations",
    Note: "notes",
    Stage: "stages",
}


class AddedSamples(Result):
    added: dict[str, int] = Field(description="Empty if the account has sample data already.")


class RemovedSamples(Result):
    removed: dict[str, int]
    kept: dict[str, int] = Field(description="Changed or built on since, and now your own.")
    kept_clients: list[str]


def _by_name(counts: Counter[type[Row]]) -> dict[str, int]:
    return {name: counts[model] for model, name in _NAMES.items() if counts[model]}


@operation(SignedIn.OWNER, "samples add", Does.SET)
def add_sample_data(grant: Grant, request: Request) -> AddedSamples:
    """Add fictional clients, orders and conversations. Nothing is triggered or sent to them."""
    return AddedSamples(added=_by_name(add_samples(grant)))


@operation(SignedIn.OWNER, "samples remove", Does.REMOVE)
def remove_sample_data(grant: Grant, request: Request) -> RemovedSamples:
    """Remove the sample data, except for records that have been changed or built on since."""
    removal = remove_samples(grant)
    return RemovedSamples(
        removed=_by_name(removal.removed),
        kept=_by_name(Counter(map(type, removal.kept))),
        kept_clients=sorted(str(row) for row in removal.kept if isinstance(row, Client)),
    )
