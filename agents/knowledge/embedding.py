"""Embedding an edition's passages. It is a run, so it is metered, limited and resumed like any."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.utils import timezone

from agents.calls import Caller
from agents.knowledge.editions import passages_of
from agents.knowledge.models import Edition, Vector
from agents.knowledge.search import is_embedded
from agents.providers.aliases import models_for
from agents.providers.embeddings import KINDS_WITH_EMBEDDINGS, EmbeddingCall
from agents.providers.model import Model
from agents.purse import Purse
from sayso.accounts.grants import Grant
from sayso.errors import Failure
from sayso.inbox.services import entries as inbox
from sayso.reviews.models import Revision
from sayso.runs.execution import Execution
from sayso.runs.journal import DONE, Place
from sayso.runs.models import Run
from sayso.runs.services import start_run

ALIAS = "embedding"
_AT_ONCE = 64
_AFTER_A_FAILURE = timedelta(minutes=10)


def embedding_model(account_id: UUID) -> Model | None:
    model = models_for(account_id).get(ALIAS)
    return model if model and model.kind in KINDS_WITH_EMBEDDINGS else None


def name_of(model: Model) -> str:
    """Vectors can be compared only if this is the same."""
    return f"{model.provider_id}/{model.name}"


async def embed(caller: Caller, texts: Sequence[str]) -> list[list[float]]:
    reply = await caller.make(partial(EmbeddingCall, caller.model, texts))
    return [each["embedding"] for each in reply.native or ()]


async def embed_query(
    purse: Purse, agent_id: str, model: Model, place: Place, query: str
) -> list[float]:
    """Its cost is journalled within the place, also if it fails."""
    caller = Caller(purse, agent_id, model, place.step)
    try:
        return (await embed(caller, [query]))[0]
    finally:
        purse.execution.journal.record(place.within(ALIAS), ALIAS, DONE, cost=caller.take_cost())


def start_embedding(grant: Grant, edition: Edition, revision: Revision, model: Model) -> None:
    """In a transaction. It does nothing if that is done, is under way, or has just failed."""
    edition = Edition.objects.select_for_update().get(id=edition.id)
    if is_embedded(edition, name := name_of(model)) or grant.account.stopped:
        return
    recent = Run.of(grant).exclude(ended_at__lt=timezone.now() - _AFTER_A_FAILURE)
    if edition.embedding_model != name:
        edition.embedding_model, edition.embedded = name, 0
    elif edition.embedding_run and recent.filter(id=edition.embedding_run).exists():
        return
    subject = revision.subject
    run = start_run(
        grant,
        subject,
        {subject.reference: revision},
        program=ALIAS,
        mode=Run.Mode.LIVE if subject.live_id == revision.id else Run.Mode.PREVIEW,
        input=None,
        options={"edition": edition.id},
    )
    edition.embedding_run = run.id
    edition.save(update_fields=["embedding_model", "embedded", "embedding_run"])


async def embed_edition(execution: Execution) -> None:
    """It goes on from the count in the edition, which is committed with each batch of vectors."""
    from agents.knowledge.vectors import row_for

    run = execution.run
    if (model := embedding_model(run.account_id)) is None:
        return
    ours = Edition.objects.filter(
        id=run.options["edition"], embedding_run=UUID(run.origin), embedding_model=name_of(model)
    )
    caller = Caller(Purse(execution, "", ()), "", model, ALIAS)

    def keep(start: int, rows: list[Vector]) -> None:
        if ours.filter(embedded=start).update(embedded=start + len(rows)):
            Vector.objects.filter(pk__in=[row.pk for row in rows]).delete()
            Vector.objects.bulk_create(rows)
        step = f"passages {start + 1} to {start + len(rows)}"
        execution.journal.record(Place(step, step), ALIAS, DONE, cost=caller.take_cost())

    while (edition := ours.first()) and edition.embedded < edition.passages:
        execution.check()
        batch = list(passages_of(edition, edition.embedded + 1)[:_AT_ONCE])
        vectors = await embed(
            caller, [f"{each.place}\n{each.text}".strip() or "-" for each in batch]
        )
        rows = [row_for(each.id, vector) for each, vector in zip(batch, vectors, strict=True)]
        await execution.transact(partial(keep, edition.embedded, rows))


def report_failure(run: Run, output: object, failure: Failure | None) -> None:
    about = f"{ALIAS}:{run.subject_id}"
    inbox.resolve(run.account_id, about)
    if failure:
        title = f'The source "{run.slug}" could not be embedded'
        body = f"{failure.message} Until it is, agents search it by words alone."
        inbox.post(run.account_id, inbox.Kind.RUN, title, body, about=about, url=run.subject.path)
