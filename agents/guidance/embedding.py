"""Embedding Q&A. It is a run, so it is metered, limited and resumed like any."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from agents.calls import Caller
from agents.guidance.models import Embedding, Version
from agents.guidance.retrieval import phrasings
from agents.guidance.shapes import QA
from agents.knowledge.embedding import ALIAS, embed, embedding_model, name_of
from agents.purse import Purse
from sayso.accounts.grants import system_grant
from sayso.errors import SaysoError
from sayso.reviews.models import Subject
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place
from sayso.runs.models import Run
from sayso.runs.services import start_run

if TYPE_CHECKING:
    from agents.guidance.vectors import Vectors

PROGRAM = "qa_embedding"
_AT_ONCE = 64
_AFTER_A_FAILURE = timedelta(minutes=10)


def start_embedding(agent: Subject, version_ids: Collection[int]) -> None:
    """In a transaction. It does nothing if such a run is under way, or has just failed."""
    if not version_ids or embedding_model(agent.account_id) is None:
        return
    lately = timezone.now() - _AFTER_A_FAILURE
    recent = Run.objects.filter(subject=agent, created_at__gt=lately, program=PROGRAM)
    if recent.exclude(status=Run.Status.SUCCEEDED).exists():
        return
    with suppress(SaysoError), transaction.atomic():  # The next turn tries again.
        start_run(
            system_grant(agent.account),
            agent,
            {agent.reference: agent.live or agent.latest},
            program=PROGRAM,
            mode=Run.Mode.LIVE if agent.live_id else Run.Mode.PREVIEW,
            input=None,
            options={"versions": list(version_ids)},
        )


async def embed_entries(execution: Execution) -> None:
    """What is stored already is passed over, which is also how it resumes."""
    from agents.similarity import as_bytes

    run = execution.run
    if (model := embedding_model(run.account_id)) is None:
        return
    name, caller = name_of(model), Caller(Purse(execution, "", ()), run.slug, model, ALIAS)

    def keep(rows: list[Embedding]) -> None:
        Embedding.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["version"],
            update_fields=["model", "numbers"],
        )
        step = f"entries from {rows[0].version_id}"
        execution.journal.record(Place(step, step), ALIAS, DONE, cost=caller.take_cost())

    lacking = Version.objects.filter(id__in=run.options["versions"]).exclude(embedding__model=name)
    waiting = list(lacking.values_list("id", "content"))
    while waiting:
        execution.check()
        texts: list[str] = []
        spans = {}
        while waiting and len(texts) < _AT_ONCE:
            id, content = waiting.pop()
            start = len(texts)
            texts += phrasings(QA.model_validate_json(content))
            spans[id] = slice(start, len(texts))
        vectors = await embed(caller, texts)
        rows = [
            Embedding(version_id=id, model=name, numbers=as_bytes(vectors[span]))
            for id, span in spans.items()
        ]
        await execution.transact(partial(keep, rows))


class NotEmbedded(Exception):
    pass


@lru_cache(maxsize=32)
def vectors_of(version_ids: Sequence[int], model: str) -> "Vectors":
    """Raises `NotEmbedded`, which is not cached, until every one of them is."""
    from agents.guidance.vectors import Vectors

    rows = Embedding.objects.filter(version__in=version_ids, model=model)
    if rows.count() < len(version_ids):
        raise NotEmbedded
    numbers = dict(rows.values_list("version_id", "numbers"))
    return Vectors([bytes(numbers[id]) for id in version_ids])
