"""What a worker keeps ready for model calls: each account's aliases, and the SDKs."""

import threading
import time
from uuid import UUID

from agents.models import ModelProvider
from agents.providers.aliases import models_for
from agents.providers.connection import preload
from agents.providers.endpoint import CLAUDE_CODE
from agents.providers.model import Model
from sayso.errors import Failure
from sayso.runs.execution import Execution
from sayso.runs.interrupts import Halt

_models: dict[UUID, tuple[float, dict[str, Model]]] = {}
_loaded_kinds: set[str] = set()


def model_named(execution: Execution, alias: str) -> Model:
    """As the owner had it no earlier than when this worker took the run."""
    account_id = execution.run.account_id
    if account_id not in _models or _models[account_id][0] < execution.taken_at:
        _models[account_id] = time.monotonic(), models_for(account_id)
    if model := _models[account_id][1].get(alias):
        return model
    message = f'There is no model alias "{alias}". An owner can add it under Models.'
    raise execution.stop(Halt(Failure("unknown_alias", message)))


def load_sdks() -> None:
    """Import the SDKs of the providers in use before a run has to wait for one."""
    unloaded = ModelProvider.objects.exclude(kind__in=[*_loaded_kinds, CLAUDE_CODE])
    for kind in set(unloaded.values_list("kind", flat=True)):
        _loaded_kinds.add(kind)
        threading.Thread(target=preload, args=[kind], daemon=True).start()
