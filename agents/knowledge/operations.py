import asyncio
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from pydantic import Field, model_validator

from agents.knowledge import editions, embedding, extraction
from agents.knowledge.formats import check_length
from agents.knowledge.models import Edition
from agents.knowledge.search import MAX_QUERY_LENGTH, Found, search_sources
from agents.knowledge.sources import SOURCE, about_of, draft_of, edition_of, editions_of
from sayso.accounts.grants import Grant
from sayso.accounts.scopes import Scope
from sayso.database import in_thread
from sayso.errors import Invalid
from sayso.registry.files import Download, uploaded
from sayso.registry.operation import Does, Surface, operation
from sayso.registry.paging import Page, PageRequest, paginate
from sayso.registry.shapes import Request, Result, Slug
from sayso.reviews.access import access_subject, subjects, without_texts
from sayso.reviews.models import Revision, Subject, reference
from sayso.reviews.operations import RevisionNumber
from sayso.reviews.services import drafts

_READING = (Surface.AGENTS, Surface.WORKBENCH, "sales/knowledge")
_AUTHORING = (Surface.AGENTS, "sales/knowledge")


class SourceId(Request):
    source_id: Slug


class SourceRevision(SourceId):
    revision: RevisionNumber | None = Field(None, description="By default, the draft.")


class SourcePart(SourceRevision):
    passage: int = Field(1, ge=1, lt=2**20, description="The first passage to show.")
    limit: int = Field(20, ge=1, le=1000)


class NewSource(SourceId):
    title: str = Field("", max_length=200, description="What answers cite it as.")
    description: str = Field("", max_length=2000, description="What an agent can find in it.")
    text: str | None = Field(None, description="Plain text or Markdown. Or give a file, or `url`.")
    filename: str = Field("", max_length=255, description="Its ending tells the file's format.")
    content_base64: str | None = Field(None, description="Text, PDF, DOCX, HTML, CSV or XLSX.")
    url: str | None = Field(None, max_length=2000, description="It is fetched once, now.")

    @model_validator(mode="after")
    def _one_content(self) -> Self:
        if [self.text, self.content_base64, self.url].count(None) != 2:
            raise ValueError("Give exactly one of text, content_base64 (with filename) and url")
        return self


class SourceUpdate(NewSource):
    base_revision: RevisionNumber = Field(description="The revision that you read and changed.")


class Search(Request):
    query: str = Field(min_length=1, max_length=MAX_QUERY_LENGTH)
    source_ids: list[Slug] = Field([], max_length=200, description="By default, all.")
    live: bool = Field(False, description="Search what is live, in place of the drafts.")
    limit: int = Field(10, ge=1, le=100)


class SourceSummary(Result):
    source_id: str
    title: str
    description: str
    revision: int = Field(description="The draft's.")
    live_revision: int | None

    @classmethod
    def of(cls, source: Subject, **more: object) -> Self:
        draft, live = source.latest, source.live and source.live.number
        return cls.from_row(
            draft, source_id=source.slug, revision=draft.number, live_revision=live, **more
        )


class SavedSource(SourceSummary):
    passages: int
    warnings: list[str] = Field(description="Such as pages that were left out.")


class SourceText(SavedSource):
    url: str | None
    embedded_passages: int
    text: str
    next_passage: int | None = Field(description="Where the text goes on, if it does.")


class Findings(Result):
    items: list[Found]


@dataclass(frozen=True)
class _Staged:
    edition: Edition
    draft: drafts.Draft


def _revision(grant: Grant, request: SourceRevision) -> tuple[Subject, Revision, Edition]:
    source = access_subject(grant, SOURCE, request.source_id)
    revision = drafts.access_revision(grant, source, request.revision)
    return source, revision, edition_of(grant.account.id, source.slug, revision.id)


async def _stage(grant: Grant, request: NewSource) -> _Staged:
    """All the slow work, so that a saved source is searchable at once."""
    if isinstance(request, SourceUpdate):
        await in_thread(access_subject, grant, SOURCE, request.source_id)
    if request.text is not None:
        check_length(len(request.text))
        found = extraction.Extracted(request.text)
    else:
        name, content = request.filename, uploaded(request.content_base64 or "")
        if request.url is not None:
            name, content = await extraction.fetch(request.url)
        found = await asyncio.to_thread(extraction.extract, name, content)
    return await in_thread(_indexed, grant, request, found)


def _indexed(grant: Grant, request: NewSource, found: extraction.Extracted) -> _Staged:
    text = found.text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")
    if not (text := text.removeprefix("\ufeff").strip()):
        hint = " A page that needs JavaScript must be saved and uploaded." if request.url else ""
        raise Invalid(f"There is no text in it.{hint}")
    edition = editions.stage_text(grant.account.id, reference(SOURCE, request.source_id), text)
    title = request.title or PurePath(request.filename).stem or request.source_id
    about = request.model_dump(include={"description", "url", "filename"})
    return _Staged(edition, draft_of(edition, text, title=title, **about, warnings=found.warnings))


def _saved(grant: Grant, source: Subject, edition: Edition) -> SavedSource:
    Edition.objects.filter(id=edition.id).update(subject=source)
    if model := embedding.embedding_model(grant.account.id):
        embedding.start_embedding(grant, edition, source.latest, model)
    warnings = about_of(source.latest.id).get("warnings", [])
    return SavedSource.of(source, passages=edition.passages, warnings=warnings)


@operation(Scope.READ, "knowledge list", surfaces=_READING)
def list_knowledge_sources(grant: Grant, request: PageRequest) -> Page[SourceSummary]:
    """List the knowledge sources, as their drafts describe them."""
    found = without_texts(subjects(grant, SOURCE))
    return paginate(found, request, SourceSummary.of, ["slug"])


@operation(Scope.READ, "knowledge get", surfaces=_READING)
def get_knowledge_source(grant: Grant, request: SourcePart) -> SourceText:
    """Read a knowledge source's text, some passages at a time."""
    source, revision, edition = _revision(grant, request)
    rows = editions.passages_of(edition, request.passage)[: request.limit]
    about, following = about_of(revision.id), request.passage + request.limit
    return SourceText.of(
        source,
        passages=edition.passages,
        warnings=about.get("warnings", []),
        url=about.get("url"),
        embedded_passages=edition.embedded,
        text="".join(row.text for row in rows),
        next_passage=following if following <= edition.passages else None,
    )


@operation(
    Scope.READ, "knowledge search", surfaces=_READING, examples=["--query 'refund after 30 days'"]
)
def search_knowledge(grant: Grant, request: Search) -> Findings:
    """Find passages by their words, in any language. It calls no model, so it costs nothing."""
    named = [access_subject(grant, SOURCE, slug) for slug in request.source_ids]
    sources = named or subjects(grant, SOURCE)
    live = request.live or grant.run_id  # No draft reaches a run.
    pins = {s.slug: pin for s in sources if (pin := s.live_id if live else s.draft_id)}
    held = editions_of(grant.account.id, pins)
    return Findings(items=search_sources(pins, held, request.query, request.limit))


@operation(
    Scope.AGENTS_WRITE,
    "knowledge create",
    Does.ADD,
    file_field="content_base64",
    before=_stage,
    surfaces=_AUTHORING,
    examples=["returns.pdf --source-id returns"],
)
def create_knowledge_source(grant: Grant, request: NewSource, staged: _Staged) -> SavedSource:
    """Save a text, a file or a web page as a draft source. Agents name it in `knowledge`."""
    source = drafts.save_first_draft(grant, SOURCE, request.source_id, staged.draft)
    return _saved(grant, source, staged.edition)


@operation(
    Scope.AGENTS_WRITE,
    "knowledge update",
    Does.ADD,
    file_field="content_base64",
    before=_stage,
    surfaces=_AUTHORING,
)
def update_knowledge_source(grant: Grant, request: SourceUpdate, staged: _Staged) -> SavedSource:
    """Replace a source's whole draft. Live runs use the approved revision until a review."""
    slug, base = request.source_id, request.base_revision
    source = drafts.save_next_draft(grant, SOURCE, slug, base, staged.draft)
    return _saved(grant, source, staged.edition)


@operation(Scope.READ, "knowledge export")
def export_knowledge_source(grant: Grant, request: SourceRevision) -> Download:
    """Get a source's whole text as a Markdown file."""
    text = "".join(editions.text_of(_revision(grant, request)[2]))
    return Download.of(f"{request.source_id}.md", text.encode())


@operation(Scope.AGENTS_WRITE, "knowledge delete", Does.REMOVE, surfaces=_AUTHORING)
def delete_knowledge_source(grant: Grant, request: SourceId) -> Result:
    """Delete a source. Only an owner may delete a live one, and only if nothing live uses it."""
    drafts.delete_subject(grant, SOURCE, request.source_id)
    return Result()
